/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The chain of work requests that is built for one post to a send queue.
 *
 * A queue pair completes in order, so one signalled completion retires all that
 * was posted before it. Each signalled request leaves a mark, the totals up to
 * it, for its completion to pick up. We ask for a signal only when something
 * waits for it; a lone small transfer therefore costs no second wake-up, and is
 * retired along with later ones.
 */
#ifndef STRAIT_RDMA_BATCH_H
#define STRAIT_RDMA_BATCH_H

#include <rdma/rw.h>

#include "internal.h"

#define STRAIT_MAX_SGE 4
#define STRAIT_POST_BATCH 64

/* Slots that data may not take, so that urgent replies find room. */
#define URGENT_SLOTS 2
#define MAX_UNSIGNALLED_BYTES (STRAIT_MIN_WINDOW / 4)

#define RW_SLOTS 32
/* Invalidate, register, transfer. */
#define WRS_PER_RW_SLOT 3
/* The tuples of a piece are far less than a chunk, but may straddle two. */
#define TUPLE_ENTRIES 2
/* mlx5 flushes a signature registration as four requests, and may add its error. */
#define EXTRA_CQES_PER_SIGNATURE 4

struct strait_wr {
	struct ib_rdma_wr rdma;
	struct ib_sge sge[STRAIT_MAX_SGE];
};

/* A post copies its work requests, so one set serves all of a CQ's users. */
struct strait_post_space {
	struct strait_wr wrs[STRAIT_POST_BATCH];
	struct ib_send_wr start; /* a placeholder that the chain hangs on */
};

/* One piece of a transfer that goes through rdma_rw. */
struct strait_rw_slot {
	struct rdma_rw_ctx ctx;
	struct scatterlist sg[STRAIT_MAX_SGE];
	u32 nr_sg;
	enum dma_data_direction dir;
	u32 last_wr;

	/* NULL unless it has T10-PI. */
	struct strait_protection *protection;
	u64 lba;
	struct scatterlist tuples_sg[TUPLE_ENTRIES];
	u32 nr_tuples_sg;
};

struct strait_batch {
	struct strait_qp *qp;
	struct ib_send_wr *start;
	struct ib_send_wr *last;
	struct strait_wr *unused;
	struct strait_wr *end;
	u32 signal_every; /* work requests */
	u32 max_inline;
	bool want_signal;
	int err;
};

/* pieces.c */
void strait_cursor_place(struct strait_transfer *transfer, u32 offset);
bool strait_batch_add_pieces(struct strait_batch *b,
			     struct strait_transfer *transfer);
void strait_batch_add_rw_slot(struct strait_batch *b,
			      struct strait_rw_slot *slot, u32 bytes);
void strait_transfer_sync(struct strait_qp *qp,
			  struct strait_transfer *transfer, bool for_device);

/* retire.c */
void strait_send_completed(struct ib_cq *cq, struct ib_wc *wc);
void strait_send_failed(struct ib_cq *cq, struct ib_wc *wc);

/* send.c */
void strait_batch_post(struct strait_batch *b);
int strait_send_alloc_slots(struct strait_qp *qp);

/* signature.c */
bool strait_batch_add_signed(struct strait_batch *b,
			     struct strait_transfer *transfer);
void strait_signature_retire(struct strait_qp *qp, struct strait_rw_slot *slot);

static inline struct strait_transfer *to_transfer(struct strait_node *node)
{
	return container_of(node, struct strait_transfer, node);
}

static inline u32 free_slots(const struct strait_send_queue *sq)
{
	return sq->size - (sq->head.wrs - sq->tail.wrs);
}

static inline bool window_is_open(const struct strait_send_queue *sq)
{
	return sq->head.bytes - sq->tail.bytes < sq->window.bytes;
}

static inline bool room_for_rw_slot(const struct strait_send_queue *sq)
{
	return free_slots(sq) >= URGENT_SLOTS + WRS_PER_RW_SLOT &&
	       sq->rw_head - sq->rw_tail < RW_SLOTS;
}

static inline bool room_for_piece(const struct strait_send_queue *sq)
{
	if (!window_is_open(sq))
		return false;
	return likely(!sq->via_rw) ? free_slots(sq) > URGENT_SLOTS :
				     room_for_rw_slot(sq);
}

static inline struct strait_rw_slot *next_rw_slot(struct strait_send_queue *sq)
{
	return &sq->rw_slots[sq->rw_head % RW_SLOTS];
}

/* About microseconds, and it wraps. */
static inline u32 window_clock(void)
{
	return ktime_get_ns() >> 10;
}

static inline void signal_last(struct strait_batch *b)
{
	struct strait_send_queue *sq = &b->qp->sq;
	struct strait_send_signal signal = { .mark = sq->head };
	u32 under_way = sq->head.bytes - sq->tail.bytes;

	if (b->last->send_flags & IB_SEND_SIGNALED)
		return;
	b->last->send_flags |= IB_SEND_SIGNALED;
	b->last->wr_cqe = &sq->signalled_cqe;
	sq->signalled = sq->head;
	sq->unsignalled_replies = 0;

	/* Small I/O never fills the window, and need not read the clock. */
	if (under_way >= MAX_UNSIGNALLED_BYTES) {
		signal.under_way = under_way;
		signal.posted_at = window_clock();
	}
	kfifo_put(&sq->signals, signal);
}

static __always_inline struct strait_wr *
new_wr(struct strait_batch *b, enum ib_wr_opcode opcode, int num_sge)
{
	struct strait_wr *wr;

	if (unlikely(b->unused == b->end))
		strait_batch_post(b);

	wr = b->unused++;
	wr->rdma.wr.opcode = opcode;
	wr->rdma.wr.send_flags = 0;
	wr->rdma.wr.sg_list = wr->sge;
	wr->rdma.wr.num_sge = num_sge;
	return wr;
}

static __always_inline void append_unsignalled(struct strait_batch *b,
					       struct ib_send_wr *wr, u32 bytes)
{
	struct strait_send_queue *sq = &b->qp->sq;

	b->last->next = wr;
	b->last = wr;
	wr->wr_cqe = &sq->unsignalled_cqe;
	sq->head.wrs++;
	sq->head.bytes += bytes;
}

static __always_inline void append_wr(struct strait_batch *b,
				      struct ib_send_wr *wr, u32 bytes)
{
	struct strait_send_queue *sq = &b->qp->sq;

	append_unsignalled(b, wr, bytes);

	/* Either limit keeps a full queue from having nothing to report. */
	if (unlikely(sq->head.wrs - sq->signalled.wrs >= b->signal_every ||
		     sq->head.bytes - sq->signalled.bytes >=
			     MAX_UNSIGNALLED_BYTES))
		signal_last(b);
}

#endif /* STRAIT_RDMA_BATCH_H */
