// SPDX-License-Identifier: GPL-2.0
/*
 * The send queue: RDMA READs that fetch, and RDMA WRITEs and SENDs that reply.
 *
 * Transfers queue here, and their work requests are built only when there is
 * room to post them. A transfer can stop after any work request and go on in a
 * later turn, so a full queue is back-pressure and nothing more.
 *
 * A transfer, its data and its reply buffer are this layer's from when it is
 * queued until retire.c gives it back.
 */
#include "batch.h"

#define MAX_UNSIGNALLED_REPLIES 56

static bool is_empty(const struct strait_batch *b)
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

void strait_batch_post(struct strait_batch *b)
{
	/* Receives first: the replies invite the initiator to use them. */
	if (!b->err && strait_recv_needs_post(b->qp))
		b->err = strait_recv_post(b->qp);
	if (is_empty(b))
		return;

	if (b->want_signal)
		signal_last(b);
	b->last->next = NULL;
	if (unlikely(b->qp->sq.needs_fence))
		keep_behind_reads(b->start->next);
	strait_count(b->qp->stats, STRAIT_COUNT_SEND_POSTS, 1);
	if (!b->err)
		b->err = ib_post_send(b->qp->ibqp, b->start->next, NULL);
	b->last = b->start;
	b->unused = b->qp->sq.space->wrs;
	b->want_signal = false;
}

/* Return: whether all has been built. One work request needs no cursor. */
static bool add_data(struct strait_batch *b, struct strait_transfer *transfer)
{
	const struct strait_extent *extent = transfer->extents;
	struct strait_send_queue *sq = &b->qp->sq;
	u32 bytes = transfer->cursor.left;
	struct strait_wr *wr;

	if (!bytes)
		return true;
	if (transfer->cursor.buf || bytes > transfer->data->size ||
	    bytes > extent->length || sq->via_rw || !room_for_piece(sq))
		return strait_batch_add_pieces(b, transfer);

	wr = new_wr(b, transfer->fetch ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, 1);
	wr->rdma.remote_addr = extent->addr;
	wr->rdma.rkey = extent->key;
	wr->sge[0] = (struct ib_sge){ transfer->data->dma, bytes, sq->lkey };
	append_wr(b, &wr->rdma.wr, bytes);
	transfer->cursor.left = 0;
	return true;
}

/* Return: whether there was anything to send. */
static bool add_reply(struct strait_batch *b, struct strait_transfer *transfer)
{
	struct strait_qp *qp = b->qp;
	u32 length = qp->ops->encode(qp, transfer);
	struct strait_wr *wr;

	if (unlikely(!length))
		return false;

	wr = new_wr(b, IB_WR_SEND, 1);
	if (transfer->invalidate) {
		wr->rdma.wr.opcode = IB_WR_SEND_WITH_INV;
		wr->rdma.wr.ex.invalidate_rkey = transfer->extents[0].key;
		strait_count(qp->stats, STRAIT_COUNT_INVALIDATIONS, 1);
	}
	wr->sge[0].length = length;
	wr->sge[0].lkey = qp->sq.lkey;
	transfer->reply_mapped = length > b->max_inline;
	if (transfer->reply_mapped) {
		wr->sge[0].addr = transfer->reply.dma;
		ib_dma_sync_single_for_device(qp->link.ibdev,
					      transfer->reply.dma,
					      transfer->reply.size,
					      DMA_TO_DEVICE);
	} else {
		/* The driver copies these bytes, so it takes a CPU address. */
		wr->sge[0].addr = (uintptr_t)transfer->reply.vaddr;
		wr->rdma.wr.send_flags = IB_SEND_INLINE;
	}

	qp->sq.unsignalled_replies++;
	append_wr(b, &wr->rdma.wr, length);
	if (transfer->signal ||
	    qp->sq.unsignalled_replies >= MAX_UNSIGNALLED_REPLIES)
		b->want_signal = true;
	return true;
}

/*
 * Fetches in a row share a completion, so that their commands start as one run.
 * The limit on unsignalled bytes keeps the first from waiting long.
 */
static void end_fetch(struct strait_batch *b, const struct strait_queue *rest)
{
	b->want_signal = rest->first && to_transfer(rest->first)->fetch;
	if (!b->want_signal)
		signal_last(b);
}

/* Return: whether @queue is now empty. */
static bool add_transfers(struct strait_batch *b, struct strait_queue *queue,
			  u32 reserve)
{
	struct strait_send_queue *sq = &b->qp->sq;

	while (queue->first) {
		struct strait_transfer *transfer = to_transfer(queue->first);
		bool fetch = transfer->fetch;

		if (!add_data(b, transfer) ||
		    unlikely(!fetch && free_slots(sq) <= reserve))
			return false;

		strait_queue_remove(queue, &queue->first);
		if (fetch)
			end_fetch(b, queue);
		else if (unlikely(!add_reply(b, transfer)))
			continue;

		transfer->last_wr = sq->head.wrs;
		strait_queue_append(&sq->posted, &transfer->node);
		if (unlikely(!READ_ONCE(strait_settings.batch)))
			strait_batch_post(b);
	}
	return true;
}

/* The initiator's adapter acknowledges it, and tells nobody. */
static void add_empty_write(struct strait_batch *b)
{
	struct strait_wr *wr = new_wr(b, IB_WR_RDMA_WRITE, 0);

	wr->rdma.remote_addr = 0;
	wr->rdma.rkey = 0;
	/* irdma takes the first entry whatever their number. */
	wr->sge[0] = (struct ib_sge){};
	append_wr(b, &wr->rdma.wr, 0);
}

/* Has the adapter report all that is posted, by an empty write if need be. */
static void ask_for_report(struct strait_batch *b)
{
	struct strait_send_queue *sq = &b->qp->sq;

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

static __always_inline void start_batch(struct strait_batch *b,
					struct strait_qp *qp)
{
	bool unsignalled = READ_ONCE(strait_settings.unsignalled_sends);
	bool send_inline = READ_ONCE(strait_settings.inline_sends);

	b->qp = qp;
	b->start = &qp->sq.space->start;
	b->last = b->start;
	b->unused = qp->sq.space->wrs;
	b->end = b->unused + STRAIT_POST_BATCH;
	b->signal_every = unsignalled ? qp->sq.size / 4 : 1;
	b->max_inline = send_inline ? qp->sq.max_inline : 0;
	b->want_signal = false;
	b->err = 0;
}

static __always_inline void finish_batch(struct strait_batch *b)
{
	strait_batch_post(b);
	if (unlikely(b->err))
		strait_qp_fail(b->qp, "cannot post to the adapter (%pe)",
			       ERR_PTR(b->err));
}

/* See strait_send_flush(). */
void strait_send_post(struct strait_qp *qp, bool report)
{
	struct strait_send_queue *sq = &qp->sq;
	struct strait_batch b;

	/* After a failed post the cursors are ahead of the wire. */
	if (unlikely(READ_ONCE(qp->stopped)))
		return;

	start_batch(&b, qp);
	if (unlikely(sq->urgent.first))
		add_transfers(&b, &sq->urgent, 0);
	if (!add_transfers(&b, &sq->queued, URGENT_SLOTS)) {
		strait_count(qp->stats, STRAIT_COUNT_SEND_WAITS, 1);
		b.want_signal = true;
	}
	if (unlikely(report))
		ask_for_report(&b);

	finish_batch(&b);
}

/* Sends something, so that the queue pair breaks if nobody is at its other end. */
void strait_send_probe(struct strait_qp *qp)
{
	struct strait_batch b;

	if (!completion_done(&qp->answered) || READ_ONCE(qp->stopped) ||
	    !free_slots(&qp->sq))
		return;

	start_batch(&b, qp);
	add_empty_write(&b);
	b.want_signal = true;
	finish_batch(&b);
}

static __always_inline void enqueue(struct strait_qp *qp,
				    struct strait_queue *queue,
				    struct strait_transfer *transfer,
				    bool fetch, u32 bytes)
{
	transfer->fetch = fetch;
	transfer->reply_mapped = false;
	transfer->cursor.buf = NULL;
	transfer->cursor.left = bytes;
	transfer->synced = bytes;
	strait_queue_append(queue, &transfer->node);
	if (qp->sq.needs_sync)
		strait_transfer_sync(qp, transfer, true);
}

/* Reads @bytes, not 0, from the transfer's extents to @offset in @data. */
void strait_send_fetch(struct strait_qp *qp, struct strait_transfer *transfer,
		       struct strait_buffer *data, u32 offset, u32 bytes)
{
	transfer->data = data;
	enqueue(qp, &qp->sq.queued, transfer, true, offset + bytes);
	if (offset) {
		strait_cursor_place(transfer, offset);
		transfer->cursor.left = bytes;
	}
}

/* Writes @bytes of @data, if any, to the transfer's extents, and then replies. */
void strait_send_reply(struct strait_qp *qp, struct strait_transfer *transfer,
		       struct strait_buffer *data, u32 bytes)
{
	transfer->data = data;
	enqueue(qp, &qp->sq.queued, transfer, false, bytes);
}

/* Moves all of a command's blocks and tuples, to or from its one extent. */
void strait_send_protected(struct strait_qp *qp,
			   struct strait_transfer *transfer,
			   struct strait_buffer *data,
			   struct strait_protection *prot)
{
	transfer->data = data;
	transfer->protection = prot;
	/* rdma_rw maps the memory anew, so there is nothing to sync. */
	enqueue(qp, &qp->sq.queued, transfer, true, 0);
	transfer->cursor.buf = data;
	transfer->cursor.left = strait_protected_bytes(prot);
}

/* Replies without data, ahead of the data that is queued. */
void strait_send_urgent(struct strait_qp *qp, struct strait_transfer *transfer)
{
	enqueue(qp, &qp->sq.urgent, transfer, false, 0);
}

/**
 * strait_send_withdraw() - take back a reply whose data is still queued
 * @qp: the queue pair
 * @transfer: a reply that this layer has
 *
 * Return: false if it has no data, or if some of that has been posted.
 */
bool strait_send_withdraw(struct strait_qp *qp, struct strait_transfer *transfer)
{
	struct strait_node **at = &qp->sq.queued.first;

	if (!transfer->synced || transfer->cursor.left != transfer->synced)
		return false;

	while (*at != &transfer->node)
		at = &(*at)->next;
	strait_queue_remove(&qp->sq.queued, at);
	if (qp->sq.needs_sync)
		strait_transfer_sync(qp, transfer, false);
	return true;
}

/* Adds what transfers need to a queue pair's requested capabilities. */
void strait_send_shape(struct strait_qp *qp, struct ib_qp_cap *cap)
{
	const struct ib_device_attr *attrs = &qp->link.ibdev->attrs;

	qp->sq.max_sge = min_t(u32, attrs->max_send_sge, STRAIT_MAX_SGE);
	qp->sq.max_sge = clamp_t(u32, attrs->max_sge_rd, 1, qp->sq.max_sge);
	cap->max_send_sge = qp->sq.max_sge;

	/* iWARP must register the sink of an RDMA READ. */
	if (READ_ONCE(strait_settings.rdma_rw) ||
	    rdma_protocol_iwarp(qp->link.ibdev, qp->link.port_num))
		cap->max_rdma_ctxs = RW_SLOTS;
}

int strait_send_alloc_slots(struct strait_qp *qp)
{
	qp->sq.rw_slots =
		kcalloc(RW_SLOTS, sizeof(*qp->sq.rw_slots), GFP_KERNEL);
	return qp->sq.rw_slots ? 0 : -ENOMEM;
}

/* @cap is what the adapter granted. */
int strait_send_init(struct strait_qp *qp, const struct ib_qp_cap *cap, u32 size)
{
	struct strait_send_queue *sq = &qp->sq;

	strait_queue_init(&sq->urgent);
	strait_queue_init(&sq->queued);
	strait_queue_init(&sq->posted);
	strait_window_init(&sq->window);
	sq->size = size;
	sq->space = qp->cq->post_space;
	sq->max_inline = cap->max_inline_data;
	sq->lkey = qp->adapter->pd->local_dma_lkey;
	sq->via_rw = cap->max_rdma_ctxs;
	sq->needs_sync = !sq->via_rw && !ib_uses_virt_dma(qp->link.ibdev);
	sq->needs_fence = qp->link.ibdev->ops.driver_id == RDMA_DRIVER_SIW;
	sq->signalled_cqe.done = strait_send_completed;
	sq->unsignalled_cqe.done = strait_send_failed;

	if (sq->via_rw && strait_send_alloc_slots(qp))
		return -ENOMEM;
	return kfifo_alloc(&sq->signals, size, GFP_KERNEL);
}

void strait_send_destroy(struct strait_qp *qp)
{
	kfifo_free(&qp->sq.signals);
	kfree(qp->sq.rw_slots);
}
