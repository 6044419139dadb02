// SPDX-License-Identifier: GPL-2.0
/* Send completions: giving transfers back once the adapter is done with them. */
#include "batch.h"

static bool has_passed(const struct strait_send_queue *sq, u32 wr)
{
	return (s32)(sq->tail.wrs - wr) >= 0;
}

static void retire_rw_slots(struct strait_qp *qp)
{
	struct strait_send_queue *sq = &qp->sq;

	for (; sq->rw_tail != sq->rw_head; sq->rw_tail++) {
		struct strait_rw_slot *slot =
			&sq->rw_slots[sq->rw_tail % RW_SLOTS];

		if (!has_passed(sq, slot->last_wr))
			break;
		if (slot->protection)
			strait_signature_retire(qp, slot);
		else
			rdma_rw_ctx_destroy(&slot->ctx, qp->ibqp,
					    qp->link.port_num, slot->sg,
					    slot->nr_sg, slot->dir);
	}
}

static noinline void sync_for_cpu(struct strait_qp *qp, struct strait_node *node)
{
	for (; node; node = node->next) {
		struct strait_transfer *transfer = to_transfer(node);

		if (qp->sq.needs_sync)
			strait_transfer_sync(qp, transfer, false);
		if (transfer->reply_mapped)
			ib_dma_sync_single_for_cpu(qp->link.ibdev,
						   transfer->reply.dma,
						   transfer->reply.size,
						   DMA_TO_DEVICE);
	}
}

static void retire(struct strait_qp *qp)
{
	struct strait_send_queue *sq = &qp->sq;
	struct strait_node *done = sq->posted.first, **end = &done;

	retire_rw_slots(qp);

	while (*end && has_passed(sq, to_transfer(*end)->last_wr))
		end = &(*end)->next;
	sq->posted.first = *end;
	if (!sq->posted.first)
		strait_queue_init(&sq->posted);
	*end = NULL;

	if (!ib_uses_virt_dma(qp->link.ibdev))
		sync_for_cpu(qp, done);
	qp->ops->done(qp, done);
}

static void treat_as_posted(struct strait_send_queue *sq,
			    struct strait_queue *queue)
{
	struct strait_node *node;

	while ((node = queue->first)) {
		strait_queue_remove(queue, &queue->first);
		to_transfer(node)->last_wr = sq->head.wrs;
		strait_queue_append(&sq->posted, node);
	}
}

/* Gives back every transfer, posted or not, after strait_qp_drain(). */
void strait_send_abandon(struct strait_qp *qp)
{
	struct strait_send_queue *sq = &qp->sq;

	sq->tail = sq->head;
	/* A fetch that is given back comes again as a reply, hence the loop. */
	do {
		treat_as_posted(sq, &sq->urgent);
		treat_as_posted(sq, &sq->queued);
		retire(qp);
	} while (sq->urgent.first || sq->queued.first);
}

static void check_status(struct strait_qp *qp, const struct ib_wc *wc)
{
	if (wc->status == IB_WC_RETRY_EXC_ERR)
		qp->ops->timed_out(qp);
	if (READ_ONCE(qp->stopped))
		return;

	if (wc->status == IB_WC_WR_FLUSH_ERR)
		strait_qp_close(qp);
	else if (wc->status != IB_WC_SUCCESS)
		strait_qp_fail(qp, "a transfer or reply failed (%s)",
			       ib_wc_status_msg(wc->status));
}

/* A work request that is not signalled completes only if it fails. */
void strait_send_failed(struct ib_cq *cq, struct ib_wc *wc)
{
	check_status(container_of(wc->wr_cqe, struct strait_qp,
				  sq.unsignalled_cqe),
		     wc);
}

void strait_send_completed(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_qp *qp =
		container_of(wc->wr_cqe, struct strait_qp, sq.signalled_cqe);
	struct strait_send_signal signal;

	if (unlikely(wc->status != IB_WC_SUCCESS))
		return check_status(qp, wc);
	if (unlikely(READ_ONCE(qp->stopped)) ||
	    !kfifo_get(&qp->sq.signals, &signal))
		return;

	qp->sq.tail = signal.mark;
	if (signal.under_way)
		strait_window_measure(&qp->sq.window, signal.under_way,
				      window_clock() - signal.posted_at);
	retire(qp);
}
