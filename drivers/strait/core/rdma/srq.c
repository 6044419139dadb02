// SPDX-License-Identifier: GPL-2.0
/*
 * An adapter's shared receive queue, for the queue pairs that ask for it.
 *
 * A message is decoded and its receive posted again at once, so commands that
 * are stuck in a disk hold none, and nobody's abort waits for one. Between its
 * completion and that post, a receive belongs to the queue pair's poller.
 */
#include "internal.h"

static void post_again(struct strait_qp *qp, struct strait_receive *receive)
{
	int err = ib_post_srq_recv(qp->rq.shared->ibsrq, &receive->wr, NULL);

	strait_count(qp->stats, STRAIT_COUNT_RECEIVE_POSTS, 1);
	if (err)
		strait_qp_fail(qp, "cannot post a shared receive (%pe)",
			       ERR_PTR(err));
}

/* Takes back a receive whose message has been read, and posts it. */
void strait_srq_release(struct strait_qp *qp, struct strait_receive *receive)
{
	qp->rq.nr_held--;
	strait_receive_sync_for_device(receive, qp->link.ibdev);
	post_again(qp, receive);
}

/* With a queue of its own, the adapter would enforce both of these limits. */
static bool is_within_limits(struct strait_qp *qp, u32 length)
{
	if (length > qp->rq.message_size)
		strait_qp_fail(qp, "a message has exceeded the agreed %u bytes",
			       qp->rq.message_size);
	else if (qp->rq.nr_held > qp->rq.size)
		strait_qp_fail(qp, "it has sent more than it has credit for");
	else
		return true;
	return false;
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_receive *receive =
		container_of(wc->wr_cqe, struct strait_receive, cqe);
	struct strait_qp *qp = wc->qp->qp_context;

	if (unlikely(!strait_receive_accept(qp, receive, wc)))
		return post_again(qp, receive);

	qp->rq.nr_held++;
	if (unlikely(!is_within_limits(qp, receive->length)))
		strait_srq_release(qp, receive);
	else
		qp->ops->received(qp, receive);
}

static void destroy(struct strait_srq *srq, struct ib_device *ibdev)
{
	u32 i;

	if (!IS_ERR_OR_NULL(srq->ibsrq))
		ib_destroy_srq(srq->ibsrq);
	for (i = 0; i < srq->nr_slots; i++)
		strait_receive_free(&srq->slots[i], ibdev);
	kvfree(srq->slots);
	kfree(srq);
}

static int fill(struct strait_srq *srq, struct strait_adapter *adapter,
		const struct strait_qp_params *params, u32 count)
{
	int node = ibdev_to_node(adapter->ibdev), err = 0;

	srq->slots = kvzalloc_node(array_size(count, sizeof(*srq->slots)),
				   GFP_KERNEL, node);
	if (!srq->slots)
		return -ENOMEM;

	while (srq->nr_slots < count && !err) {
		struct strait_receive *receive = &srq->slots[srq->nr_slots++];

		receive->cqe.done = received;
		err = strait_receive_alloc(receive, adapter, params->head_size,
					   params->shared_size, node);
		if (err)
			break;
		strait_receive_sync_for_device(receive, adapter->ibdev);
		err = ib_post_srq_recv(srq->ibsrq, &receive->wr, NULL);
		cond_resched();
	}
	return err;
}

static struct strait_srq *create(struct strait_adapter *adapter,
				 const struct strait_qp_params *params)
{
	const struct ib_device_attr *attrs = &adapter->ibdev->attrs;
	/* A CQ has to hold all of them, and send queues too. */
	u32 count = min3(params->shared_receives, (u32)attrs->max_srq_wr,
			 (u32)attrs->max_cqe / 2);
	struct ib_srq_init_attr attr = {
		.attr.max_wr = count,
		.attr.max_sge = 2,
		.srq_type = IB_SRQT_BASIC,
	};
	struct strait_srq *srq;
	int err;

	err = strait_memory_check(strait_receives_memory(count, params->head_size,
							 params->shared_size),
				  params->reconnect);
	if (err)
		return ERR_PTR(err);
	srq = kzalloc(sizeof(*srq), GFP_KERNEL);
	if (!srq)
		return ERR_PTR(-ENOMEM);

	srq->ibsrq = ib_create_srq(adapter->pd, &attr);
	err = PTR_ERR_OR_ZERO(srq->ibsrq) ?: fill(srq, adapter, params, count);
	if (err) {
		destroy(srq, adapter->ibdev);
		return ERR_PTR(err);
	}
	return srq;
}

/* On an adapter that has no such queues, the queue pair gets its own receives. */
int strait_srq_join(struct strait_qp *qp, const struct strait_qp_params *params)
{
	struct strait_adapter *adapter = qp->adapter;
	struct strait_srq *srq;

	if (!qp->link.ibdev->ops.create_srq ||
	    qp->link.ibdev->attrs.max_srq_sge < 2)
		return 0;

	mutex_lock(&adapter->queues_mutex);
	srq = adapter->srq ?: create(adapter, params);
	if (!IS_ERR(srq)) {
		adapter->srq = srq;
		srq->users++;
		qp->rq.shared = srq;
		qp->rq.message_size = params->message_size;
	}
	mutex_unlock(&adapter->queues_mutex);
	return PTR_ERR_OR_ZERO(srq);
}

/* The queue pair is gone from the adapter. */
void strait_srq_leave(struct strait_qp *qp)
{
	struct strait_adapter *adapter = qp->adapter;

	mutex_lock(&adapter->queues_mutex);
	if (!--adapter->srq->users) {
		destroy(adapter->srq, adapter->ibdev);
		adapter->srq = NULL;
	}
	mutex_unlock(&adapter->queues_mutex);
}
