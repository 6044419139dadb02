// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's life: one queue pair with its CQ, from login to teardown.
 *
 *   OPEN      The poller gives it a turn whenever it is kicked; see turn.c.
 *   DRAINING  Somebody closed it. The poller has cancelled what had not started
 *             and let go of the queue pair, which drain_work flushes.
 *   DRAINED   The adapter is done with our memory. Commands that are in LIO or
 *             in a disk run to their end, however long that takes.
 *
 * After the last command the poller leaves the channel marked as scheduled, so
 * that no kick can queue it again, and free_work takes it apart.
 */
#include <rdma/rdma_cm.h>

#include "core.h"
#include "trace.h"

/* Commands beyond the depth: replied to, but not yet known to have been sent. */
#define SPARE_CMDS 48
/* Enough for one message at a time, and for replies that are being sent. */
#define LOBBY_CMDS 4
/* Two work requests for every command, twice over; more would only be memory. */
#define MAX_SEND_QUEUE 510
#define MIN_SEND_QUEUE 8

void strait_channel_close(struct strait_channel *ch)
{
	if (strait_session_mark_closing(ch))
		strait_channel_kick(ch, STRAIT_EVENT_CLOSE);
}
EXPORT_SYMBOL_GPL(strait_channel_close);

void strait_channel_fail(struct strait_channel *ch, const char *fmt, ...)
{
	static DEFINE_RATELIMIT_STATE(limit, 5 * HZ, 50);
	struct va_format cause;
	va_list args;

	if (!strait_session_mark_closing(ch))
		return;

	va_start(args, fmt);
	cause.fmt = fmt;
	cause.va = &args;
	if (__ratelimit(&limit))
		pr_warn("%s session %llu channel %u (%s at %pISc): closing: %pV\n",
			ch->protocol->name, ch->session->id, ch->index,
			strait_session_initiator(ch->session),
			&ch->cm_id->route.addr.dst_addr, &cause);
	va_end(args);

	strait_channel_kick(ch, STRAIT_EVENT_CLOSE);
}
EXPORT_SYMBOL_GPL(strait_channel_fail);

void strait_channel_prompt(struct strait_channel *ch)
{
	strait_channel_kick(ch, STRAIT_EVENT_PROMPT);
}
EXPORT_SYMBOL_GPL(strait_channel_prompt);

void strait_channel_adopt_equipment(struct strait_channel *ch)
{
	strait_cmds_adopt(ch);
	strait_recv_adopt(ch);
}

static void drain(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, drain_work);

	/* The login's handler may still be on its way to rdma_accept(). */
	rdma_lock_handler(ch->cm_id);
	rdma_disconnect(ch->cm_id);
	rdma_unlock_handler(ch->cm_id);

	/* Polls the CQ from here; the handlers ignore a channel that is shut. */
	ib_drain_qp(ch->qp);
	strait_channel_kick(ch, STRAIT_EVENT_DRAINED);
}

static void cq_notified(struct ib_cq *cq, void *context)
{
	if (!strait_lio_take_notification(context))
		strait_channel_kick(context, STRAIT_EVENT_CQ);
}

static void qp_event(struct ib_event *event, void *context)
{
	struct strait_channel *ch = context;

	switch (event->event) {
	case IB_EVENT_COMM_EST:
		rdma_notify(ch->cm_id, event->event);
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

/*
 * Adapters overstate their queue sizes and do not state their inline size, so a
 * refusal is tried again with less.
 */
static int create_qp(struct strait_channel *ch,
		     const struct strait_channel_params *params, u32 size)
{
	struct ib_qp_init_attr attr;
	int err;

	for (;; size /= 2) {
		attr = (struct ib_qp_init_attr){
			.event_handler = qp_event,
			.qp_context = ch,
			.send_cq = ch->cq,
			.recv_cq = ch->cq,
			.sq_sig_type = IB_SIGNAL_REQ_WR,
			.qp_type = IB_QPT_RC,
			/* One more on each side, for ib_drain_qp(). */
			.cap.max_send_wr = size + 1,
			.cap.max_recv_wr = ch->rq.size + 1,
			.cap.max_recv_sge = 2,
			.cap.max_inline_data = params->inline_size,
		};
		strait_send_shape(ch, &attr.cap);
		err = rdma_create_qp(ch->cm_id, ch->adapter->pd, &attr);
		if (err) {
			attr.cap.max_inline_data = 0;
			err = rdma_create_qp(ch->cm_id, ch->adapter->pd, &attr);
		}
		if (!err)
			break;
		if (size / 2 < MIN_SEND_QUEUE)
			return err;
	}

	ch->qp = ch->cm_id->qp;
	return strait_send_init(ch, &attr.cap, size);
}

static int create_queues(struct strait_channel *ch,
			 const struct strait_channel_params *params)
{
	u32 limit = min_t(u32, ch->ibdev->attrs.max_qp_wr - 1, MAX_SEND_QUEUE);
	u32 size = min(max_t(u32, params->max_send_wr, MIN_SEND_QUEUE), limit);
	int vector = ch->poller->cpu % ch->ibdev->num_comp_vectors;
	struct ib_cq *cq;

	/* A flush completes every work request, signalled or not. */
	cq = ib_alloc_cq(ch->ibdev, ch, size + ch->rq.size + 2, vector,
			 IB_POLL_DIRECT);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	cq->comp_handler = cq_notified;
	ch->cq = cq;
	ib_req_notify_cq(cq, IB_CQ_NEXT_COMP);

	return create_qp(ch, params, size);
}

/* Undoes as much of acquire_resources() as was done. */
static void release_resources(struct strait_channel *ch)
{
	if (ch->qp)
		rdma_destroy_qp(ch->cm_id);
	if (ch->cq)
		ib_free_cq(ch->cq);
	cancel_work_sync(&ch->worker);
	cancel_delayed_work_sync(&ch->feed.watch);
	strait_send_destroy(ch);
	strait_recv_destroy(ch);
	strait_cmds_free(ch);
	if (ch->poller)
		strait_poller_put(ch->poller);
}

/* Allocates what the channel needs for its work, and shows it in sysfs. */
static int equip(struct strait_channel *ch,
		 const struct strait_capacity *capacity)
{
	int err = strait_cmds_alloc(ch, capacity->depth + SPARE_CMDS);

	ch->feed.seconds = capacity->data_seconds;
	if (!err)
		err = strait_recv_alloc(ch, capacity);
	return err ?: strait_sysfs_add_channel(ch);
}

int strait_channel_grow(struct strait_request *held,
			const struct strait_capacity *capacity)
{
	struct strait_cmd *cmd = to_strait_cmd(held);
	struct strait_channel *ch = cmd->ch;
	int err;

	if (WARN_ON_ONCE(capacity->depth > ch->limit.depth ||
			 capacity->data_messages > ch->limit.data_messages))
		return -EINVAL;
	err = equip(ch, capacity);
	if (err)
		return err;

	/* The lobby's receive may be too short for what follows. */
	cmd->receive = NULL;
	strait_channel_kick(ch, STRAIT_EVENT_GROWN);
	return 0;
}
EXPORT_SYMBOL_GPL(strait_channel_grow);

static int acquire_resources(struct strait_channel *ch,
			     const struct strait_channel_params *params)
{
	struct strait_poller *poller;
	int err;

	poller = strait_poller_get(ibdev_to_node(ch->ibdev));
	if (IS_ERR(poller))
		return PTR_ERR(poller);
	ch->poller = poller;

	ch->cmds = kcalloc_node(params->capacity.depth + SPARE_CMDS,
				sizeof(*ch->cmds), GFP_KERNEL,
				cpu_to_node(poller->cpu));
	if (!ch->cmds)
		return -ENOMEM;

	err = strait_recv_init(ch, params);
	if (!err)
		err = create_queues(ch, params);
	if (!err)
		err = params->lobby_size ? strait_cmds_alloc(ch, LOBBY_CMDS) :
					   equip(ch, &params->capacity);
	if (err)
		return err;

	if (params->lobby_size)
		strait_cmds_adopt(ch);
	else
		strait_channel_adopt_equipment(ch);
	return strait_recv_post(ch);
}

static void free_channel(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, free_work);
	struct strait_adapter *adapter = ch->adapter;

	flush_work(&ch->drain_work);
	strait_disks_free(ch);

	strait_sysfs_remove(&ch->kobj);
	strait_adapter_remove_channel(ch);
	strait_session_remove_channel(ch);
	strait_stash_destroy(&ch->stash);
	release_resources(ch);
	rdma_destroy_id(ch->cm_id);

	strait_adapter_put(adapter);
	ch->protocol->closed(ch->conn);
	kobject_put(&ch->kobj);
}

void strait_channels_sync(void)
{
	flush_workqueue(strait_control_wq);
}
EXPORT_SYMBOL_GPL(strait_channels_sync);

static void init_channel(struct strait_channel *ch,
			 struct strait_session *session,
			 const struct strait_channel_params *params)
{
	ch->protocol = session->protocol;
	ch->session = session;
	ch->index = atomic_fetch_inc(&session->next_channel);
	ch->conn = params->conn;
	ch->cm_id = params->cm_id;
	ch->ibdev = params->cm_id->device;
	ch->reply_size = params->reply_size;
	ch->limit = params->capacity;
	/* Kicks pile up until the channel is whole. */
	atomic_set(&ch->events, STRAIT_EVENT_SCHEDULED);
	strait_queue_init(&ch->waiting);
	INIT_LIST_HEAD(&ch->fences);
	strait_unsolicited_init(ch);
	INIT_LIST_HEAD(&ch->new_fences);
	INIT_WORK(&ch->worker, strait_lio_worker);
	INIT_WORK(&ch->drain_work, drain);
	INIT_WORK(&ch->free_work, free_channel);
	xa_init(&ch->disks);
	strait_sysfs_init_channel(ch);
}

struct strait_channel *
strait_channel_create(struct strait_session *session,
		      const struct strait_channel_params *params)
{
	struct ib_device *ibdev = params->cm_id->device;
	struct strait_channel *ch;
	int err;

	ch = kzalloc_node(sizeof(*ch), GFP_KERNEL, ibdev_to_node(ibdev));
	if (!ch)
		return ERR_PTR(-ENOMEM);
	init_channel(ch, session, params);

	ch->adapter = strait_adapter_get(ibdev);
	if (IS_ERR(ch->adapter)) {
		err = PTR_ERR(ch->adapter);
		goto put_channel;
	}
	err = acquire_resources(ch, params);
	if (err)
		goto release;

	strait_stash_init(&ch->stash, &ch->adapter->pool, ch);
	strait_session_add_channel(ch);
	strait_adapter_add_channel(ch);
	trace_strait_channel(ch);

	atomic_andnot(STRAIT_EVENT_SCHEDULED, &ch->events);
	strait_channel_kick(ch, STRAIT_EVENT_RETRY);
	return ch;

release:
	strait_sysfs_remove(&ch->kobj);
	release_resources(ch);
	strait_adapter_put(ch->adapter);
put_channel:
	kobject_put(&ch->kobj);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(strait_channel_create);
