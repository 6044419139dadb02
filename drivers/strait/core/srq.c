// SPDX-License-Identifier: GPL-2.0
/*
 * An adapter's shared receive queue, for the channels that ask for it.
 *
 * A message is decoded and its receive posted again at once, so commands that
 * are stuck in a disk hold none, and nobody's abort waits for one. Between its
 * completion and that post, a receive belongs to the channel's poller.
 */
#include "core.h"

static void post_again(struct strait_channel *ch, struct strait_receive *receive)
{
	int err = ib_post_srq_recv(ch->rq.shared->ibsrq, &receive->wr, NULL);

	strait_count(ch, STRAIT_COUNT_RECEIVE_POSTS, 1);
	if (err)
		strait_channel_fail(ch, "cannot post a shared receive (%pe)",
				    ERR_PTR(err));
}

/* Takes a receive that the channel has borrowed. */
void strait_srq_give_back(struct strait_channel *ch,
			  struct strait_receive *receive)
{
	ch->rq.nr_borrowed--;
	strait_receive_give_up(receive, ch->ibdev);
	post_again(ch, receive);
}

/* The same, after the protocol has had its message. A command must be free. */
void strait_srq_deliver(struct strait_channel *ch,
			struct strait_receive *receive)
{
	strait_cmd_receive(ch, receive, false);
	strait_srq_give_back(ch, receive);
}

/* With a queue of its own, the adapter would enforce both of these limits. */
static bool is_within_limits(struct strait_channel *ch, u32 length)
{
	if (length > ch->rq.message_size)
		strait_channel_fail(ch,
				    "a message has exceeded the agreed %u bytes",
				    ch->rq.message_size);
	else if (ch->rq.nr_borrowed > ch->rq.size)
		strait_channel_fail(ch,
				    "it has sent more than it has credit for");
	else
		return true;
	return false;
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_receive *receive =
		container_of(wc->wr_cqe, struct strait_receive, cqe);
	struct strait_channel *ch = wc->qp->qp_context;

	if (unlikely(!strait_receive_accept(ch, receive, wc)))
		return post_again(ch, receive);

	ch->rq.nr_borrowed++;
	if (unlikely(!is_within_limits(ch, receive->length)))
		strait_srq_give_back(ch, receive);
	else if (likely(list_empty(&ch->rq.backlog) && ch->free_cmds))
		strait_srq_deliver(ch, receive);
	else
		list_add_tail(&receive->link, &ch->rq.backlog);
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
		const struct strait_channel_params *params, u32 count)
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
		strait_receive_give_up(receive, adapter->ibdev);
		err = ib_post_srq_recv(srq->ibsrq, &receive->wr, NULL);
		cond_resched();
	}
	return err;
}

static struct strait_srq *create(struct strait_adapter *adapter,
				 const struct strait_channel_params *params)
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
							 params->shared_size));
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

/* On an adapter that has no such queues, the channel gets its own receives. */
int strait_srq_join(struct strait_channel *ch,
		    const struct strait_channel_params *params)
{
	struct strait_adapter *adapter = ch->adapter;
	struct strait_srq *srq;

	if (!ch->ibdev->ops.create_srq || ch->ibdev->attrs.max_srq_sge < 2)
		return 0;

	mutex_lock(&adapter->queues_mutex);
	srq = adapter->srq ?: create(adapter, params);
	if (!IS_ERR(srq)) {
		adapter->srq = srq;
		srq->users++;
		ch->rq.shared = srq;
		ch->rq.message_size = params->capacity.message_size;
	}
	mutex_unlock(&adapter->queues_mutex);
	return PTR_ERR_OR_ZERO(srq);
}

/* The channel's queue pair is gone. */
void strait_srq_leave(struct strait_channel *ch)
{
	struct strait_adapter *adapter = ch->adapter;

	mutex_lock(&adapter->queues_mutex);
	if (!--adapter->srq->users) {
		destroy(adapter->srq, adapter->ibdev);
		adapter->srq = NULL;
	}
	mutex_unlock(&adapter->queues_mutex);
}
