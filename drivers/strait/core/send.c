// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue: RDMA READs that fetch, and RDMA WRITEs and SENDs that reply.
 *
 * Commands queue here, and their work requests are built only when there is
 * room to post them. A transfer can stop after any work request and go on in a
 * later turn, so a full queue is back-pressure and nothing more.
 *
 * A queue pair completes in order, so one signalled completion retires all that
 * was posted before it. Each signalled request leaves a mark, the totals up to
 * it, for its completion to pick up. We ask for a signal only when something
 * waits for it; a lone small command therefore costs no second wake-up, and is
 * retired along with later ones.
 *
 * From the first work request of a command until it is retired, the adapter
 * owns its data and its reply buffer.
 */
#include <rdma/rw.h>
#include <scsi/scsi_proto.h>

#include "core.h"
#include "trace.h"

/* Slots that data may not take, so that urgent replies find room. */
#define URGENT_SLOTS 2
/* An urgent reply waits behind this much data at most. */
#define MAX_POSTED_BYTES SZ_1M
#define MAX_UNSIGNALLED_BYTES (MAX_POSTED_BYTES / 4)
#define MAX_UNSIGNALLED_CMDS 56

#define RW_SLOTS 32
/* Invalidate, register, transfer. */
#define WRS_PER_RW_SLOT 3

/* One piece of a transfer that goes through rdma_rw. */
struct strait_rw_slot {
	struct rdma_rw_ctx ctx;
	struct scatterlist sg[STRAIT_MAX_SGE];
	u32 nr_sg;
	enum dma_data_direction dir;
	u32 last_wr;
};

/* The chain of work requests that is being built for one post. */
struct batch {
	struct strait_channel *ch;
	struct ib_send_wr *start; /* a placeholder that the chain hangs on */
	struct ib_send_wr *last;
	struct strait_wr *unused; /* the next of the poller's work requests */
	struct strait_wr *end;
	u32 signal_every; /* work requests */
	u32 max_inline;
	bool want_signal;
	int err;
};

static bool has_passed(const struct strait_send_queue *sq, u32 wr)
{
	return (s32)(sq->tail.wrs - wr) >= 0;
}

static u32 free_slots(const struct strait_send_queue *sq)
{
	return sq->size - (sq->head.wrs - sq->tail.wrs);
}

static void signal_last(struct batch *b)
{
	struct strait_send_queue *sq = &b->ch->sq;

	if (b->last->send_flags & IB_SEND_SIGNALED)
		return;
	b->last->send_flags |= IB_SEND_SIGNALED;
	b->last->wr_cqe = &sq->signalled_cqe;
	sq->signalled = sq->head;
	sq->unsignalled_cmds = 0;
	kfifo_put(&sq->marks, sq->head);
}

static __always_inline void append(struct batch *b, struct ib_send_wr *wr,
				   u32 bytes)
{
	struct strait_send_queue *sq = &b->ch->sq;

	b->last->next = wr;
	b->last = wr;
	wr->wr_cqe = &sq->unsignalled_cqe;
	sq->head.wrs++;
	sq->head.bytes += bytes;

	/* Either limit keeps a full queue from having nothing to report. */
	if (unlikely(sq->head.wrs - sq->signalled.wrs >= b->signal_every ||
		     sq->head.bytes - sq->signalled.bytes >=
			     MAX_UNSIGNALLED_BYTES))
		signal_last(b);
}

static bool is_empty(const struct batch *b)
{
	return b->last == b->start;
}

/*
 * siw completes other requests ahead of an RDMA READ that is under way, which
 * would retire the READ before its data has come. It refuses a fenced READ.
 */
static noinline void keep_behind_reads(struct ib_send_wr *wr)
{
	for (; wr; wr = wr->next)
		if (wr->opcode != IB_WR_RDMA_READ &&
		    wr->opcode != IB_WR_RDMA_READ_WITH_INV)
			wr->send_flags |= IB_SEND_FENCE;
}

static void post(struct batch *b)
{
	/* Receives first: the replies invite the initiator to use them. */
	if (!b->err)
		b->err = strait_recv_post(b->ch);
	if (is_empty(b))
		return;

	if (b->want_signal)
		signal_last(b);
	b->last->next = NULL;
	if (unlikely(b->ch->sq.needs_fence))
		keep_behind_reads(b->start->next);
	strait_count(b->ch, STRAIT_COUNT_SEND_POSTS, 1);
	if (!b->err)
		b->err = ib_post_send(b->ch->qp, b->start->next, NULL);
	b->last = b->start;
	b->unused = b->ch->poller->wrs;
	b->want_signal = false;
}

static __always_inline struct strait_wr *
new_wr(struct batch *b, enum ib_wr_opcode opcode, int num_sge)
{
	struct strait_wr *wr;

	if (unlikely(b->unused == b->end))
		post(b);

	wr = b->unused++;
	wr->rdma.wr.opcode = opcode;
	wr->rdma.wr.send_flags = 0;
	wr->rdma.wr.sg_list = wr->sge;
	wr->rdma.wr.num_sge = num_sge;
	return wr;
}

/* The next piece of a transfer lies within one of the initiator's extents. */
static u32 start_piece(struct strait_cursor *cursor)
{
	while (cursor->extent_offset == cursor->extent->length) {
		cursor->extent++;
		cursor->extent_offset = 0;
	}
	return min(cursor->left, cursor->extent->length - cursor->extent_offset);
}

/* Steps over up to @limit contiguous local bytes, which end at the cursor. */
static u32 advance(struct strait_cursor *cursor, u32 limit)
{
	u32 bytes;

	if (cursor->buf_offset == cursor->buf->size) {
		cursor->buf = cursor->buf->next;
		cursor->buf_offset = 0;
	}
	bytes = min(limit, cursor->buf->size - cursor->buf_offset);
	cursor->buf_offset += bytes;
	cursor->extent_offset += bytes;
	cursor->left -= bytes;
	return bytes;
}

static void add_mapped_piece(struct batch *b, struct strait_cursor *cursor,
			     bool fetch)
{
	struct strait_wr *wr =
		new_wr(b, fetch ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, 0);
	u32 limit = start_piece(cursor), bytes = 0;
	struct strait_channel *ch = b->ch;

	wr->rdma.remote_addr = cursor->extent->addr + cursor->extent_offset;
	wr->rdma.rkey = cursor->extent->key;
	do {
		struct ib_sge *sge = &wr->sge[wr->rdma.wr.num_sge++];

		sge->length = advance(cursor, limit - bytes);
		sge->addr = cursor->buf->dma + cursor->buf_offset - sge->length;
		sge->lkey = ch->sq.lkey;
		bytes += sge->length;
	} while (bytes < limit && wr->rdma.wr.num_sge < ch->sq.max_sge);

	append(b, &wr->rdma.wr, bytes);
}

static void add_rw_piece(struct batch *b, struct strait_cursor *cursor,
			 bool fetch)
{
	struct strait_channel *ch = b->ch;
	struct strait_rw_slot *slot =
		&ch->sq.rw_slots[ch->sq.rw_head % RW_SLOTS];
	u32 limit = start_piece(cursor), bytes = 0;
	u64 addr = cursor->extent->addr + cursor->extent_offset;
	struct ib_send_wr *wr, *next;
	int ret;

	sg_init_table(slot->sg, STRAIT_MAX_SGE);
	slot->nr_sg = 0;
	slot->dir = fetch ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
	do {
		u32 part = advance(cursor, limit - bytes);

		sg_set_buf(&slot->sg[slot->nr_sg++],
			   cursor->buf->vaddr + cursor->buf_offset - part, part);
		bytes += part;
	} while (bytes < limit && slot->nr_sg < ch->sq.max_sge);
	sg_mark_end(&slot->sg[slot->nr_sg - 1]);

	ret = rdma_rw_ctx_init(&slot->ctx, ch->qp, ch->link.port_num, slot->sg,
			       slot->nr_sg, 0, addr, cursor->extent->key,
			       slot->dir);
	if (ret < 0) {
		b->err = ret;
		return;
	}

	wr = rdma_rw_ctx_wrs(&slot->ctx, ch->qp, ch->link.port_num, NULL, NULL);
	for (; wr; wr = next) {
		next = wr->next;
		wr->send_flags &= ~IB_SEND_SIGNALED;
		append(b, wr, next ? 0 : bytes);
	}
	signal_last(b);
	slot->last_wr = ch->sq.head.wrs;
	ch->sq.rw_head++;
}

/*
 * Passes the data between the CPU and the adapter, a whole command at a time
 * since pieces need not end on a cache line.
 */
static void sync_data(struct strait_cmd *cmd, bool for_device)
{
	struct ib_device *ibdev = cmd->ch->ibdev;
	struct strait_buffer *buf = cmd->data;
	u32 left = cmd->synced, bytes;

	for (; left; left -= bytes, buf = buf->next) {
		bytes = min(left, buf->size);
		if (for_device)
			ib_dma_sync_single_for_device(ibdev, buf->dma, bytes,
						      DMA_BIDIRECTIONAL);
		else
			ib_dma_sync_single_for_cpu(ibdev, buf->dma, bytes,
						   DMA_BIDIRECTIONAL);
	}
}

static bool room_for_piece(const struct strait_send_queue *sq)
{
	if (sq->head.bytes - sq->tail.bytes >= MAX_POSTED_BYTES)
		return false;
	if (likely(!sq->rw_slots))
		return free_slots(sq) > URGENT_SLOTS;
	return free_slots(sq) >= URGENT_SLOTS + WRS_PER_RW_SLOT &&
	       sq->rw_head - sq->rw_tail < RW_SLOTS;
}

/* The first extent goes with the data from @offset on. */
static void place_cursor(struct strait_cmd *cmd, u32 offset)
{
	struct strait_cursor *cursor = &cmd->cursor;

	for (cursor->buf = cmd->data; offset > cursor->buf->size;) {
		offset -= cursor->buf->size;
		cursor->buf = cursor->buf->next;
	}
	cursor->buf_offset = offset;
	cursor->extent = cmd->extents;
	cursor->extent_offset = 0;
}

/* Return: whether the whole transfer has been built. */
static noinline bool add_pieces(struct batch *b, struct strait_cmd *cmd)
{
	bool fetch = cmd->stage == STRAIT_STAGE_FETCHING;
	struct strait_cursor *cursor = &cmd->cursor;

	if (!cursor->buf)
		place_cursor(cmd, 0);

	while (cursor->left) {
		if (b->err || !room_for_piece(&b->ch->sq))
			return false;
		if (b->ch->sq.rw_slots)
			add_rw_piece(b, cursor, fetch);
		else
			add_mapped_piece(b, cursor, fetch);
	}
	return !b->err;
}

/* As add_pieces(), without the cursor's cost if one work request will do. */
static bool add_transfer(struct batch *b, struct strait_cmd *cmd)
{
	const struct strait_extent *extent = cmd->extents;
	struct strait_send_queue *sq = &b->ch->sq;
	u32 bytes = cmd->cursor.left;
	struct strait_wr *wr;

	if (!bytes)
		return true;
	if (cmd->cursor.buf || bytes > cmd->data->size ||
	    bytes > extent->length || sq->rw_slots || !room_for_piece(sq))
		return add_pieces(b, cmd);

	wr = new_wr(b,
		    cmd->stage == STRAIT_STAGE_FETCHING ? IB_WR_RDMA_READ :
							  IB_WR_RDMA_WRITE,
		    1);
	wr->rdma.remote_addr = extent->addr;
	wr->rdma.rkey = extent->key;
	wr->sge[0] = (struct ib_sge){ cmd->data->dma, bytes, sq->lkey };
	append(b, &wr->rdma.wr, bytes);
	cmd->cursor.left = 0;
	return true;
}

/* Return: whether there was anything to send. */
static bool add_reply(struct batch *b, struct strait_cmd *cmd)
{
	struct strait_channel *ch = b->ch;
	u32 length = ch->protocol->reply(&cmd->req, cmd->reply.vaddr);
	struct strait_wr *wr;

	trace_strait_respond(cmd, length);
	if (likely(cmd->receive))
		strait_recv_release(ch, cmd->receive);
	if (unlikely(!length))
		return false;

	wr = new_wr(b, IB_WR_SEND, 1);
	if (cmd->req.invalidate) {
		wr->rdma.wr.opcode = IB_WR_SEND_WITH_INV;
		wr->rdma.wr.ex.invalidate_rkey = cmd->req.extents[0].key;
		strait_count(ch, STRAIT_COUNT_INVALIDATIONS, 1);
	}
	wr->sge[0].length = length;
	wr->sge[0].lkey = ch->sq.lkey;
	cmd->reply_mapped = length > b->max_inline;
	if (cmd->reply_mapped) {
		wr->sge[0].addr = cmd->reply.dma;
		ib_dma_sync_single_for_device(ch->ibdev, cmd->reply.dma,
					      cmd->reply.size, DMA_TO_DEVICE);
	} else {
		/* The driver copies these bytes, so it takes a CPU address. */
		wr->sge[0].addr = (uintptr_t)cmd->reply.vaddr;
		wr->rdma.wr.send_flags = IB_SEND_INLINE;
	}

	ch->sq.unsignalled_cmds++;
	append(b, &wr->rdma.wr, length);
	if (cmd->pooled || cmd->kind == STRAIT_KIND_OTHER ||
	    ch->sq.unsignalled_cmds >= MAX_UNSIGNALLED_CMDS)
		b->want_signal = true;
	return true;
}

/* Return: whether @queue is now empty. */
static bool add_commands(struct batch *b, struct strait_queue *queue,
			 u32 reserve)
{
	struct strait_send_queue *sq = &b->ch->sq;
	struct strait_cmd *cmd;

	while ((cmd = queue->first)) {
		bool fetch = cmd->stage == STRAIT_STAGE_FETCHING;

		if (!add_transfer(b, cmd) ||
		    unlikely(!fetch && free_slots(sq) <= reserve))
			return false;

		strait_queue_remove(queue, &queue->first);
		if (fetch) {
			signal_last(b);
		} else if (unlikely(!add_reply(b, cmd))) {
			strait_cmd_free(cmd);
			continue;
		}

		cmd->last_wr = sq->head.wrs;
		strait_queue_append(&sq->posted, cmd);
		if (unlikely(!READ_ONCE(strait_settings.batch)))
			post(b);
	}
	return true;
}

/* The initiator's adapter acknowledges it, and tells nobody. */
static void add_empty_write(struct batch *b)
{
	struct strait_wr *wr = new_wr(b, IB_WR_RDMA_WRITE, 0);

	wr->rdma.remote_addr = 0;
	wr->rdma.rkey = 0;
	append(b, &wr->rdma.wr, 0);
}

/* Has the adapter report all that is posted, by an empty write if need be. */
static void ask_for_report(struct batch *b)
{
	struct strait_send_queue *sq = &b->ch->sq;

	if (sq->signalled.wrs == sq->head.wrs)
		return;

	if (is_empty(b)) {
		/* If it is full, a completion is due, and brings us back. */
		if (!free_slots(sq))
			return;
		add_empty_write(b);
	}
	b->want_signal = true;
}

/* Whether something waits for commands to be retired. */
static bool is_awaited(const struct strait_channel *ch)
{
	return !list_empty(&ch->fences) || !list_empty(&ch->rq.backlog);
}

static __always_inline void start_batch(struct batch *b,
					struct strait_channel *ch)
{
	bool unsignalled = READ_ONCE(strait_settings.unsignalled_sends);
	bool send_inline = READ_ONCE(strait_settings.inline_sends);

	b->ch = ch;
	b->start = &ch->poller->chain;
	b->last = b->start;
	b->unused = ch->poller->wrs;
	b->end = b->unused + STRAIT_POST_BATCH;
	b->signal_every = unsignalled ? ch->sq.size / 4 : 1;
	b->max_inline = send_inline ? ch->sq.max_inline : 0;
	b->want_signal = false;
	b->err = 0;
}

static __always_inline void finish_batch(struct batch *b)
{
	post(b);
	if (unlikely(b->err))
		strait_channel_fail(b->ch, "cannot post to the adapter (%pe)",
				    ERR_PTR(b->err));
}

/* Posts as much as there is room for. Ends every run of an open channel. */
void strait_send_flush(struct strait_channel *ch)
{
	struct strait_send_queue *sq = &ch->sq;
	struct batch b;

	/* After a failed post the cursors are ahead of the wire. */
	if (unlikely(READ_ONCE(ch->closing)))
		return;

	if (!sq->queued.first && !sq->urgent.first && !is_awaited(ch))
		return;

	start_batch(&b, ch);
	if (unlikely(sq->urgent.first))
		add_commands(&b, &sq->urgent, 0);
	if (!add_commands(&b, &sq->queued, URGENT_SLOTS)) {
		strait_count(ch, STRAIT_COUNT_SEND_WAITS, 1);
		b.want_signal = true;
	}
	if (unlikely(is_awaited(ch)))
		ask_for_report(&b);

	finish_batch(&b);
}

/* Sends something, so that the channel fails if nobody is at its other end. */
void strait_send_probe(struct strait_channel *ch)
{
	struct batch b;

	if (!completion_done(&ch->answered) || READ_ONCE(ch->closing) ||
	    !free_slots(&ch->sq))
		return;

	start_batch(&b, ch);
	add_empty_write(&b);
	b.want_signal = true;
	finish_batch(&b);
}

static __always_inline void enqueue(struct strait_cmd *cmd,
				    struct strait_queue *queue, u32 bytes)
{
	cmd->cursor.buf = NULL;
	cmd->cursor.left = bytes;
	cmd->synced = bytes;
	strait_queue_append(queue, cmd);
	if (cmd->ch->sq.needs_sync)
		sync_data(cmd, true);
}

/*
 * Reads @bytes, not 0, from the extents to @offset in the command's data. Ends
 * in strait_cmd_fetched().
 */
void strait_send_fetch(struct strait_cmd *cmd, u32 offset, u32 bytes)
{
	trace_strait_fetch(cmd, bytes);
	enqueue(cmd, &cmd->ch->sq.queued, offset + bytes);
	if (offset) {
		place_cursor(cmd, offset);
		cmd->cursor.left = bytes;
	}
}

/*
 * Sends the data, if any, and the reply; ends in strait_cmd_free(). An aborted
 * command has neither, and must not keep its abort waiting behind others' data.
 */
void strait_send_reply(struct strait_cmd *cmd)
{
	struct strait_send_queue *sq = &cmd->ch->sq;
	bool in_turn = cmd->req.outcome == STRAIT_OUTCOME_STATUS;

	enqueue(cmd, in_turn ? &sq->queued : &sq->urgent, cmd->data_in_length);
}

/**
 * strait_send_withdraw() - make a read end silently whose data is still queued
 * @cmd: a command that is REPLYING
 *
 * An abort then need not wait for all the data that is ahead of its victim.
 *
 * Return: false if it is no such read, or if some of its data has been posted.
 */
bool strait_send_withdraw(struct strait_cmd *cmd)
{
	struct strait_send_queue *sq = &cmd->ch->sq;
	struct strait_cmd **at = &sq->queued.first;

	/* Sense, in either form, could be a unit attention, which must not get lost. */
	if (!cmd->data_in_length || cmd->cursor.left != cmd->data_in_length ||
	    cmd->req.status != SAM_STAT_GOOD || cmd->req.cdb[0] == REQUEST_SENSE)
		return false;

	while (*at != cmd)
		at = &(*at)->next;
	strait_queue_remove(&sq->queued, at);
	if (sq->needs_sync)
		sync_data(cmd, false);

	strait_count(cmd->ch, STRAIT_COUNT_ABORTED, 1);
	cmd->req.outcome = STRAIT_OUTCOME_SILENT;
	cmd->data_in_length = 0;
	enqueue(cmd, &sq->urgent, 0);
	return true;
}

static void retire(struct strait_channel *ch)
{
	struct strait_send_queue *sq = &ch->sq;
	struct strait_cmd *cmd;

	for (; sq->rw_tail != sq->rw_head; sq->rw_tail++) {
		struct strait_rw_slot *slot =
			&sq->rw_slots[sq->rw_tail % RW_SLOTS];

		if (!has_passed(sq, slot->last_wr))
			break;
		rdma_rw_ctx_destroy(&slot->ctx, ch->qp, ch->link.port_num,
				    slot->sg, slot->nr_sg, slot->dir);
	}

	while ((cmd = sq->posted.first) && has_passed(sq, cmd->last_wr)) {
		strait_queue_remove(&sq->posted, &sq->posted.first);
		if (sq->needs_sync)
			sync_data(cmd, false);
		if (cmd->stage == STRAIT_STAGE_FETCHING) {
			strait_cmd_fetched(cmd);
			continue;
		}
		if (cmd->reply_mapped)
			ib_dma_sync_single_for_cpu(ch->ibdev, cmd->reply.dma,
						   cmd->reply.size,
						   DMA_TO_DEVICE);
		strait_cmd_free(cmd);
	}
}

static void pretend_posted(struct strait_send_queue *sq,
			   struct strait_queue *queue)
{
	struct strait_cmd *cmd;

	while ((cmd = queue->first)) {
		strait_queue_remove(queue, &queue->first);
		cmd->last_wr = sq->head.wrs;
		strait_queue_append(&sq->posted, cmd);
	}
}

/* Ends every command here, once the queue pair has been drained. */
void strait_send_abandon(struct strait_channel *ch)
{
	struct strait_send_queue *sq = &ch->sq;

	sq->tail = sq->head;
	/* A fetch that ends comes back as a reply, hence the loop. */
	do {
		pretend_posted(sq, &sq->urgent);
		pretend_posted(sq, &sq->queued);
		retire(ch);
	} while (sq->urgent.first || sq->queued.first);
}

static void check_status(struct strait_channel *ch, const struct ib_wc *wc)
{
	if (wc->status == IB_WC_RETRY_EXC_ERR)
		strait_session_probe(ch->session);
	if (READ_ONCE(ch->closing))
		return;

	if (wc->status == IB_WC_WR_FLUSH_ERR)
		strait_channel_close(ch);
	else if (wc->status != IB_WC_SUCCESS)
		strait_channel_fail(ch, "a transfer or reply failed (%s)",
				    ib_wc_status_msg(wc->status));
}

static void send_failed(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_channel *ch = container_of(wc->wr_cqe,
						 struct strait_channel,
						 sq.unsignalled_cqe);

	check_status(ch, wc);
}

static void send_completed(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_channel *ch = container_of(wc->wr_cqe,
						 struct strait_channel,
						 sq.signalled_cqe);

	if (unlikely(wc->status != IB_WC_SUCCESS))
		return check_status(ch, wc);
	if (unlikely(READ_ONCE(ch->closing)))
		return;

	strait_channel_mark_due(ch);
	if (kfifo_get(&ch->sq.marks, &ch->sq.tail))
		retire(ch);
}

/* Adds what transfers need to a queue pair's requested capabilities. */
void strait_send_shape(struct strait_channel *ch, struct ib_qp_cap *cap)
{
	const struct ib_device_attr *attrs = &ch->ibdev->attrs;

	ch->sq.max_sge = min_t(u32, attrs->max_send_sge, STRAIT_MAX_SGE);
	ch->sq.max_sge = clamp_t(u32, attrs->max_sge_rd, 1, ch->sq.max_sge);
	cap->max_send_sge = ch->sq.max_sge;

	/* iWARP must register the sink of an RDMA READ. */
	if (READ_ONCE(strait_settings.rdma_rw) ||
	    rdma_protocol_iwarp(ch->ibdev, ch->link.port_num))
		cap->max_rdma_ctxs = RW_SLOTS;
}

/* @cap is what the adapter granted. */
int strait_send_init(struct strait_channel *ch, const struct ib_qp_cap *cap,
		     u32 size)
{
	struct strait_send_queue *sq = &ch->sq;

	strait_queue_init(&sq->urgent);
	strait_queue_init(&sq->queued);
	strait_queue_init(&sq->posted);
	sq->size = size;
	sq->max_inline = cap->max_inline_data;
	sq->lkey = ch->adapter->pd->local_dma_lkey;
	sq->needs_sync = !cap->max_rdma_ctxs && !ib_uses_virt_dma(ch->ibdev);
	sq->needs_fence = rdma_protocol_iwarp(ch->ibdev, ch->link.port_num);
	sq->signalled_cqe.done = send_completed;
	sq->unsignalled_cqe.done = send_failed;

	if (cap->max_rdma_ctxs) {
		sq->rw_slots =
			kcalloc(RW_SLOTS, sizeof(*sq->rw_slots), GFP_KERNEL);
		if (!sq->rw_slots)
			return -ENOMEM;
	}
	return kfifo_alloc(&sq->marks, size, GFP_KERNEL);
}

void strait_send_destroy(struct strait_channel *ch)
{
	kfifo_free(&ch->sq.marks);
	kfree(ch->sq.rw_slots);
}
