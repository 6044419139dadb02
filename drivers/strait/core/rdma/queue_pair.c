// SPDX-License-Identifier: GPL-2.0
/*
 * A queue pair: its size, its connection, and its end.
 *
 * ib_drain_qp() is of no use here. It would poll the CQ from the calling thread,
 * and so run the completions of other queue pairs outside their poller.
 */
#include "batch.h"

/* Soft-RoCE in Linux 6.1 never reports the last shared receive. */
#define LAST_WQE_TIMEOUT (2 * HZ)

/* The connection has ended in the normal way. Any context. */
void strait_qp_close(struct strait_qp *qp)
{
	qp->ops->broken(qp, NULL);
}

/* The same, if the connection manager has nothing more to tell the initiator. */
void strait_qp_disconnected(struct strait_qp *qp)
{
	WRITE_ONCE(qp->connected, false);
	strait_qp_close(qp);
}

/* As strait_qp_close(), for a fault that belongs in the log. */
void strait_qp_fail(struct strait_qp *qp, const char *fmt, ...)
{
	struct va_format cause;
	va_list args;

	va_start(args, fmt);
	cause.fmt = fmt;
	cause.va = &args;
	qp->ops->broken(qp, &cause);
	va_end(args);
}

static void qp_event(struct ib_event *event, void *context)
{
	struct strait_qp *qp = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		qp->link.cm->established(qp->link.id);
		break;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		complete(&qp->rq.last_wqe);
		/* With no receives to flush, this may be the only sign. */
		strait_qp_close(qp);
		break;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		strait_qp_fail(qp, "%s", ib_event_msg(event->event));
		break;
	default:
		break;
	}
}

static int try_create(struct strait_qp *qp, u32 size, u32 inline_size,
		      bool protection)
{
	struct ib_qp_init_attr attr = {
		.event_handler = qp_event,
		.qp_context = qp,
		.send_cq = qp->cq->ibcq,
		.recv_cq = qp->cq->ibcq,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
		.create_flags = protection ? IB_QP_CREATE_INTEGRITY_EN : 0,
		/* One more in each queue, for strait_qp_drain(). */
		.cap.max_send_wr = size + 1,
		.cap.max_inline_data = inline_size,
	};
	struct ib_qp *ibqp;

	if (qp->rq.shared) {
		attr.srq = qp->rq.shared->ibsrq;
	} else {
		attr.cap.max_recv_wr = qp->rq.size + 1;
		attr.cap.max_recv_sge = 2;
	}
	strait_send_shape(qp, &attr.cap);

	ibqp = qp->link.cm->create_qp(qp, &attr);
	if (IS_ERR(ibqp))
		return PTR_ERR(ibqp);
	qp->ibqp = ibqp;
	/* Not asking would not do, since it may offer more than was asked for. */
	if (!qp->adapter->may_inline)
		attr.cap.max_inline_data = 0;
	return strait_send_init(qp, &attr.cap, size);
}

static int create_in_adapter(struct strait_qp *qp, struct strait_poller *poller,
			     const struct strait_qp_params *params)
{
	u32 size = max_t(u32, params->max_send_wr, STRAIT_MIN_SEND_QUEUE);
	u32 shared = qp->rq.shared ? qp->rq.shared->nr_slots : 0;
	struct strait_cq *cq;
	int err;

	size = min3(size, READ_ONCE(strait_settings.max_send_queue),
		    (u32)qp->link.ibdev->attrs.max_qp_wr - 1);
	/* A flush completes every work request, signalled or not. */
	qp->cq_entries = size + 1 + (shared ? 0 : qp->rq.size + 1);
	if (params->protection)
		qp->cq_entries += RW_SLOTS * EXTRA_CQES_PER_SIGNATURE;
	cq = strait_cq_get(qp->adapter, poller, qp->cq_entries, shared);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	qp->cq = cq;

	/* Adapters overstate their queues, and do not state their inline size. */
	for (;; size /= 2) {
		err = try_create(qp, size, params->inline_size,
				 params->protection);
		if (!qp->ibqp)
			err = try_create(qp, size, 0, params->protection);
		if (qp->ibqp || size / 2 < STRAIT_MIN_SEND_QUEUE)
			return err;
	}
}

/* Its receives have yet to be posted. After an error it must still be destroyed. */
int strait_qp_create(struct strait_qp *qp, struct strait_poller *poller,
		     const struct strait_qp_params *params)
{
	qp->node = poller->node;
	init_completion(&qp->answered);
	init_completion(&qp->rq.last_wqe);
	return strait_recv_init(qp, params) ?:
		       create_in_adapter(qp, poller, params);
}

/* From the handler of the connect request. */
void strait_qp_accept(struct strait_qp *qp, const struct strait_offer *offer,
		      const void *private_data, u8 length)
{
	const struct ib_device_attr *attrs = &qp->link.ibdev->attrs;
	struct strait_offer terms = {
		.private_data = private_data,
		.private_data_len = length,
		.initiator_depth = min_t(u32, offer->initiator_depth,
					 attrs->max_qp_init_rd_atom),
		.responder_resources = min_t(u32, offer->responder_resources,
					     attrs->max_qp_rd_atom),
	};
	int err = qp->link.cm->accept(qp, &terms);

	if (err)
		strait_qp_fail(qp, "cannot accept the connection (%pe)",
			       ERR_PTR(err));
	complete(&qp->answered);
}

void strait_offer_reject(const struct strait_offer *offer,
			 const void *private_data, u8 length)
{
	offer->link.cm->reject(offer->link.id, private_data, length);
}
EXPORT_SYMBOL_GPL(strait_offer_reject);

static void drained(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&container_of(wc->wr_cqe, struct strait_qp, drained_cqe)->drained);
}

static bool enter_error_state(struct strait_qp *qp)
{
	struct ib_qp_attr attr = { .qp_state = IB_QPS_ERR };

	return !ib_modify_qp(qp->ibqp, &attr, IB_QP_STATE);
}

/* Return: how many the adapter has taken. One that has died may take none. */
static unsigned int post_last_requests(struct strait_qp *qp)
{
	struct ib_recv_wr receive = { .wr_cqe = &qp->drained_cqe };
	struct ib_rdma_wr send = {
		.wr.wr_cqe = &qp->drained_cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
		.wr.send_flags = IB_SEND_SIGNALED,
	};
	unsigned int posted;

	qp->drained_cqe.done = drained;
	init_completion(&qp->drained);
	posted = !ib_post_send(qp->ibqp, &send.wr, NULL);
	/* irdma's flushed receives would outlast their queue pair in the CQ. */
	if (!qp->rq.shared)
		posted += !ib_post_recv(qp->ibqp, &receive, NULL);
	return posted;
}

/*
 * Ends the connection, once the poller has stopped posting, and waits until the
 * adapter is done with both queues. One that has died moves no more data, and may
 * never report them. irdma does not say that it has died, but then refuses the
 * error state and is removed.
 */
void strait_qp_drain(struct strait_qp *qp)
{
	unsigned int awaited;
	bool flushes;

	wait_for_completion(&qp->answered);
	qp->drain_started = true;
	flushes = enter_error_state(qp);
	qp->link.cm->disconnect(qp->link.id);

	for (awaited = post_last_requests(qp); awaited;) {
		if (wait_for_completion_timeout(&qp->drained, HZ)) {
			awaited--;
			continue;
		}
		flushes = flushes || enter_error_state(qp);
		if (READ_ONCE(qp->adapter->dead) ||
		    (!flushes && READ_ONCE(qp->adapter->leaving)))
			return;
		/* bnxt_re does not notify a flush that comes just before the arming. */
		strait_cq_flush(qp->cq);
	}
}

static void destroy_in_adapter(struct strait_qp *qp)
{
	/* Destroying it may discard completions, and their receives with them. */
	if (qp->rq.shared && qp->drain_started) {
		wait_for_completion_timeout(&qp->rq.last_wqe, LAST_WQE_TIMEOUT);
		strait_cq_flush(qp->cq);
	}
	qp->link.cm->destroy_qp(qp);
	strait_cq_flush(qp->cq);
}

/* For a stopped queue pair. Afterwards no completion leads to it. */
void strait_qp_destroy(struct strait_qp *qp)
{
	if (qp->ibqp)
		destroy_in_adapter(qp);
	if (qp->cq)
		strait_cq_put(qp->cq, qp->cq_entries);
	strait_send_destroy(qp);
	strait_recv_destroy(qp);
}
