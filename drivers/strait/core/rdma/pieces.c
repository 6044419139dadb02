// SPDX-License-Identifier: GPL-2.0
/*
 * Transfers that take more than one work request, or that go through rdma_rw. A
 * cursor steps through our buffers and the initiator's extents together.
 */
#include "batch.h"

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

static void add_mapped_piece(struct strait_batch *b,
			     struct strait_cursor *cursor, bool fetch)
{
	struct strait_wr *wr =
		new_wr(b, fetch ? IB_WR_RDMA_READ : IB_WR_RDMA_WRITE, 0);
	u32 limit = start_piece(cursor), bytes = 0;
	struct strait_qp *qp = b->qp;

	wr->rdma.remote_addr = cursor->extent->addr + cursor->extent_offset;
	wr->rdma.rkey = cursor->extent->key;
	do {
		struct ib_sge *sge = &wr->sge[wr->rdma.wr.num_sge++];

		sge->length = advance(cursor, limit - bytes);
		sge->addr = cursor->buf->dma + cursor->buf_offset - sge->length;
		sge->lkey = qp->sq.lkey;
		bytes += sge->length;
	} while (bytes < limit && wr->rdma.wr.num_sge < qp->sq.max_sge);

	append_wr(b, &wr->rdma.wr, bytes);
}

/*
 * Puts the next slot, whose context is ready, to use. Only its last request is
 * signalled: mlx5 would complete a signature registration twice.
 */
void strait_batch_add_rw_slot(struct strait_batch *b,
			      struct strait_rw_slot *slot, u32 bytes)
{
	struct strait_qp *qp = b->qp;
	struct ib_send_wr *wr, *next;

	wr = rdma_rw_ctx_wrs(&slot->ctx, qp->ibqp, qp->link.port_num, NULL,
			     NULL);
	for (; wr; wr = next) {
		next = wr->next;
		wr->send_flags &= ~IB_SEND_SIGNALED;
		append_unsignalled(b, wr, next ? 0 : bytes);
	}
	signal_last(b);
	slot->last_wr = qp->sq.head.wrs;
	qp->sq.rw_head++;
}

static void add_rw_piece(struct strait_batch *b, struct strait_cursor *cursor,
			 bool fetch)
{
	struct strait_qp *qp = b->qp;
	struct strait_rw_slot *slot = next_rw_slot(&qp->sq);
	u32 limit = start_piece(cursor), bytes = 0;
	u64 addr = cursor->extent->addr + cursor->extent_offset;
	int ret;

	sg_init_table(slot->sg, STRAIT_MAX_SGE);
	slot->nr_sg = 0;
	slot->dir = fetch ? DMA_FROM_DEVICE : DMA_TO_DEVICE;
	do {
		u32 part = advance(cursor, limit - bytes);

		sg_set_buf(&slot->sg[slot->nr_sg++],
			   cursor->buf->vaddr + cursor->buf_offset - part, part);
		bytes += part;
	} while (bytes < limit && slot->nr_sg < qp->sq.max_sge);
	sg_mark_end(&slot->sg[slot->nr_sg - 1]);

	ret = rdma_rw_ctx_init(&slot->ctx, qp->ibqp, qp->link.port_num,
			       slot->sg, slot->nr_sg, 0, addr,
			       cursor->extent->key, slot->dir);
	if (ret < 0)
		b->err = ret;
	else
		strait_batch_add_rw_slot(b, slot, bytes);
}

/*
 * Passes the data between the CPU and the adapter, a whole transfer at a time
 * since pieces need not end on a cache line.
 */
void strait_transfer_sync(struct strait_qp *qp,
			  struct strait_transfer *transfer, bool for_device)
{
	struct ib_device *ibdev = qp->link.ibdev;
	struct strait_buffer *buf = transfer->data;
	u32 left = transfer->synced, bytes;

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

/* The first extent goes with the data from @offset on. */
void strait_cursor_place(struct strait_transfer *transfer, u32 offset)
{
	struct strait_cursor *cursor = &transfer->cursor;

	for (cursor->buf = transfer->data; offset > cursor->buf->size;) {
		offset -= cursor->buf->size;
		cursor->buf = cursor->buf->next;
	}
	cursor->buf_offset = offset;
	cursor->extent = transfer->extents;
	cursor->extent_offset = 0;
}

/* Return: whether the whole transfer has been built. */
bool strait_batch_add_pieces(struct strait_batch *b,
			     struct strait_transfer *transfer)
{
	struct strait_cursor *cursor = &transfer->cursor;

	if (unlikely(transfer->protection))
		return strait_batch_add_signed(b, transfer);
	if (!cursor->buf)
		strait_cursor_place(transfer, 0);

	while (cursor->left) {
		if (b->err || !room_for_piece(&b->qp->sq))
			return false;
		if (b->qp->sq.via_rw)
			add_rw_piece(b, cursor, transfer->fetch);
		else
			add_mapped_piece(b, cursor, transfer->fetch);
	}
	return !b->err;
}
