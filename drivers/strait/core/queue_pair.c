// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's queue pair: its size, its connection, and its end.
 *
 * ib_drain_qp() is of no use here. It would poll the CQ from the calling thread,
 * and so run the completions of other channels outside their poller.
 */
#include "cm.h"

/* Soft-RoCE in Linux 6.1 never reports the last shared receive. */
#define LAST_WQE_PATIENCE (2 * HZ)

static void qp_event(struct ib_event *event, void *context)
{
	struct strait_channel *ch = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		ch->link.cm->established(ch->link.id);
		break;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		complete(&ch->rq.last_wqe);
		/* With no receives to flush, this may be the only sign. */
		strait_channel_close(ch);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		strait_channel_fail(ch, "%s", ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

static int try_create(struct strait_channel *ch, u32 size, u32 inline_size)
{
	struct ib_qp_init_attr attr = {
		.event_handler = qp_event,
		.qp_context = ch,
		.send_cq = ch->cq->ibcq,
		.recv_cq = ch->cq->ibcq,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		/* One more, for strait_qp_drain(). */
		.cap.max_send_wr = size + 1,
		.cap.max_inline_data = inline_size,
	};
	struct ib_qp *qp;

	if (ch->rq.shared) {
		attr.srq = ch->rq.shared->ibsrq;
	} else {
		attr.cap.max_recv_wr = ch->rq.size;
		attr.cap.max_recv_sge = 2;
	}
	strait_send_shape(ch, &attr.cap);

	qp = ch->link.cm->create_qp(ch, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	ch->qp = qp;
	return strait_send_init(ch, &attr.cap, size);
}

/* After an error, strait_qp_destroy() is still due. */
int strait_qp_create(struct strait_channel *ch,
		     const struct strait_channel_params *params)
{
	u32 size = max_t(u32, params->max_send_wr, STRAIT_MIN_SEND_QUEUE);
	u32 shared = ch->rq.shared ? ch->rq.shared->nr_slots : 0;
	struct strait_cq *cq;
	int err;

	size = min3(size, READ_ONCE(strait_settings.max_send_queue),
		    (u32)ch->ibdev->attrs.max_qp_wr - 1);
	/* A flush completes every work request, signalled or not. */
	ch->cq_entries = size + 1 + (shared ? 0 : ch->rq.size);
	cq = strait_cq_get(ch->adapter, ch->poller, ch->cq_entries, shared);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	ch->cq = cq;

	/* Adapters overstate their queues, and do not state their inline size. */
	for (;; size /= 2) {
		err = try_create(ch, size, params->inline_size);
		if (!ch->qp)
			err = try_create(ch, size, 0);
		if (ch->qp || size / 2 < STRAIT_MIN_SEND_QUEUE)
			return err;
	}
}

void strait_channel_accept(struct strait_channel *ch,
			   const struct strait_offer *offer,
			   const void *private_data, u8 length)
{
	const struct ib_device_attr *attrs = &ch->ibdev->attrs;
	struct strait_offer terms = {
		.private_data = private_data,
		.private_data_len = length,
		.initiator_depth = min_t(u32, offer->initiator_depth,
					 attrs->max_qp_init_rd_atom),
		.responder_resources = min_t(u32, offer->responder_resources,
					     attrs->max_qp_rd_atom),
	};
	int err = ch->link.cm->accept(ch, &terms);

	if (err)
		strait_channel_fail(ch, "cannot accept the connection (%pe)",
				    ERR_PTR(err));
	complete(&ch->answered);
}
EXPORT_SYMBOL_GPL(strait_channel_accept);

void strait_offer_reject(const struct strait_offer *offer,
			 const void *private_data, u8 length)
{
	offer->link.cm->reject(offer->link.id, private_data, length);
}
EXPORT_SYMBOL_GPL(strait_offer_reject);

static void drained(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&container_of(wc->wr_cqe, struct strait_send_queue, drained_cqe)
			  ->drained);
}

/*
 * Ends the connection, once the poller has stopped posting, and waits until the
 * adapter is done with the send queue. One that has died moves no more data, and
 * may refuse the last work request or never report it.
 */
void strait_qp_drain(struct strait_channel *ch)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };
	struct ib_rdma_wr last = {
		.wr.wr_cqe = &ch->sq.drained_cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
	};

	wait_for_completion(&ch->answered);
	/* Should this fail, the last work request still ends after the others. */
	ib_modify_qp(ch->qp, &attr, IB_QP_STATE);
	ch->link.cm->disconnect(ch->link.id);

	ch->sq.drained_cqe.done = drained;
	init_completion(&ch->sq.drained);
	if (ib_post_send(ch->qp, &last.wr, NULL))
		return;
	while (!wait_for_completion_timeout(&ch->sq.drained, HZ))
		if (READ_ONCE(ch->adapter->dead))
			return;
}

/* Afterwards no completion leads to the channel. Sleeps. */
void strait_qp_destroy(struct strait_channel *ch)
{
	if (!ch->qp)
		return;

	/* Destroying it may discard completions, and their receives with them. */
	if (ch->rq.shared && ch->state == STRAIT_CHANNEL_DRAINED) {
		wait_for_completion_timeout(&ch->rq.last_wqe, LAST_WQE_PATIENCE);
		strait_cq_await_sweep(ch->cq);
	}
	ch->link.cm->destroy_qp(ch);
	strait_cq_await_sweep(ch->cq);
}
