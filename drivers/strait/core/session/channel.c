// SPDX-License-Identifier: GPL-2.0
/*
 * Putting a channel together, and taking it apart. state.c has what is between.
 *
 * A channel that has yet to negotiate its capacity starts with one receive, and
 * grows later. Whoever makes it grow only allocates; its poller then publishes
 * what is new, so that neither needs a lock. resize.c does the same for commands.
 */
#include "compat-kernel.h"
#include "internal.h"
#include "trace.h"

/* Commands beyond the depth: replied to, but not yet known to have been sent. */
#define SPARE_CMDS 64
/* About what a driver takes for a queue pair, and perhaps for a new CQ. */
#define QUEUES_MEMORY SZ_2M

static void release_channel(struct kobject *kobj)
{
	kfree(container_of(kobj, struct strait_channel, kobj));
}

static COMPAT_KOBJ_TYPE channel_type = {
	.release = release_channel,
	.sysfs_ops = &kobj_sysfs_ops,
};

static int add_dir(struct strait_channel *ch)
{
	int err = kobject_add(&ch->kobj, &ch->session->kobj, "channel%u",
			      ch->index);

	if (!err)
		err = sysfs_create_groups(&ch->kobj,
					  strait_session_dirs->channel);
	return err ?: sysfs_create_link(&ch->kobj, &ch->qp.cq->kobj, "cq");
}

static u32 messages_for(const struct strait_capacity *capacity)
{
	return capacity->depth + capacity->data_messages;
}

/* Gives a channel of an open session what it needs for SCSI commands. */
static int alloc_capacity(struct strait_channel *ch,
			  const struct strait_capacity *capacity)
{
	u32 nr_cmds = capacity->depth + SPARE_CMDS;
	u32 messages = messages_for(capacity);
	int err;

	ch->lio.se_sess = ch->session->se_sess;
	ch->data_out.max_kept = capacity->data_messages;
	ch->data_out.seconds = capacity->data_seconds;
	ch->fixed_memory =
		strait_nexuses_memory(nr_cmds) +
		strait_recv_memory(&ch->qp, messages, capacity->message_size);
	err = strait_memory_check(ch->fixed_memory +
					  strait_cmds_memory(ch, nr_cmds),
				  strait_is_reconnect(ch));
	if (err)
		return err;

	strait_cmds_reserve(ch, nr_cmds);
	err = strait_nexuses_alloc(ch, nr_cmds);
	if (!err)
		err = strait_recv_alloc(&ch->qp, messages,
					capacity->message_size);
	if (!err && capacity->protection)
		err = strait_signatures_alloc(&ch->qp);
	if (!err)
		err = add_dir(ch);
	if (!err)
		strait_port_pair_note_channel(ch);
	return err;
}

/* Puts what alloc_capacity() has made to use. In the poller, or before it looks. */
void strait_channel_publish(struct strait_channel *ch)
{
	ch->cmds.size = ch->cmds.nr_reserved;
	strait_recv_publish(&ch->qp);
}

int strait_channel_grow(struct strait_request *held,
			const struct strait_capacity *capacity)
{
	struct strait_cmd *cmd = to_cmd(held);
	struct strait_channel *ch = cmd->ch;
	int err = alloc_capacity(ch, capacity);

	if (err)
		return err;

	/* The login receive may be too short for what follows. */
	cmd->receive = NULL;
	strait_channel_kick(ch, STRAIT_EVENT_GROWN);
	return 0;
}
EXPORT_SYMBOL_GPL(strait_channel_grow);

static int set_up_cmds(struct strait_channel *ch,
		       const struct strait_channel_params *params)
{
	int err;

	ch->cmds.all = kcalloc_node(params->capacity.depth + SPARE_CMDS,
				    sizeof(*ch->cmds.all), GFP_KERNEL,
				    ch->qp.node);
	if (!ch->cmds.all)
		return -ENOMEM;

	err = strait_cmds_alloc(ch, STRAIT_IDLE_CMDS);
	strait_cmds_publish(ch);
	if (err || params->login_size)
		return err;

	err = alloc_capacity(ch, &params->capacity);
	if (!err)
		strait_channel_publish(ch);
	return err;
}

/* After an error, release_parts() is still due. */
static int set_up_parts(struct strait_channel *ch,
			const struct strait_channel_params *params,
			bool reconnect)
{
	struct strait_poller *poller = ch->placement.poller;
	struct strait_qp_params shape = {
		.messages = messages_for(&params->capacity),
		.head_size = params->head_size,
		.message_size = params->capacity.message_size,
		.login_size = params->login_size,
		.shared_receives = params->shared_receives,
		.shared_size = params->shared_size,
		.inline_size = params->inline_size,
		.max_send_wr = params->max_send_wr,
		.protection = params->capacity.protection,
		.reconnect = reconnect,
	};
	int err;

	/* Events pile up until the channel is whole. */
	strait_wakeup_init(&ch->wakeup, poller, &poller->kicked);
	strait_wakeup_block(&ch->wakeup, 0);
	ch->lio.poller = poller;
	ch->pool_user.pool = &ch->qp.adapter->pool;

	err = strait_qp_create(&ch->qp, poller, &shape);
	if (!err)
		err = set_up_cmds(ch, params);
	return err ?: strait_recv_post(&ch->qp);
}

static void release_parts(struct strait_channel *ch)
{
	strait_remove_dir(&ch->kobj);
	cancel_delayed_work_sync(&ch->data_out.timer);
	cancel_delayed_work_sync(&ch->watch.work);
	cancel_delayed_work_sync(&ch->cmds.resize);
	hrtimer_cancel(&ch->throttle.timer);
	/* Before the queue pair, whose CQ a worker may stand in for. */
	strait_nexuses_free(ch);
	strait_lio_channel_destroy(&ch->lio);
	strait_qp_destroy(&ch->qp);
	strait_cmds_reserve(ch, 0);
	strait_cmds_free(ch, 0);
	kfree(ch->cmds.all);
	strait_placement_remove(&ch->placement);
}

static void drain(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, drain_work);

	strait_qp_drain(&ch->qp);
	strait_channel_kick(ch, STRAIT_EVENT_DRAINED);
}

static void free_channel(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, free_work);

	flush_work(&ch->drain_work);
	strait_adapter_remove_qp(&ch->qp);
	strait_luns_leave(ch);
	release_parts(ch);
	kobject_get(&ch->kobj); /* for link_released() */
	strait_qp_end_link(&ch->qp);
	strait_session_remove_channel(ch);

	strait_adapter_put(ch->qp.adapter);
	ch->protocol->closed(ch->conn);
	kobject_put(&ch->kobj);
}

void strait_channels_sync(void)
{
	flush_workqueue(strait_control_wq);
}
EXPORT_SYMBOL_GPL(strait_channels_sync);

static void probe_others(struct strait_qp *qp)
{
	strait_session_probe(channel_of(qp)->session);
}

static void link_released(struct strait_qp *qp)
{
	kobject_put(&channel_of(qp)->kobj);
}

static const struct strait_qp_ops qp_ops = {
	.received = strait_intake_received,
	.encode = strait_reply_encode,
	.done = strait_transfers_done,
	.broken = strait_channel_broken,
	.timed_out = probe_others,
	.released = link_released,
};

/* All that cannot fail, and needs no undoing. */
static void init_channel(struct strait_channel *ch,
			 struct strait_session *session,
			 const struct strait_channel_params *params)
{
	ch->protocol = session->protocol;
	ch->conn = params->conn;
	ch->session = session;
	ch->index = atomic_fetch_inc(&session->next_channel);
	ch->cmds.reply_size = params->reply_size;
	INIT_LIST_HEAD(&ch->intake.backlog);
	strait_queue_init(&ch->start.nexuses);
	strait_data_out_init(ch);
	strait_resize_init(ch);
	strait_throttle_init(ch);
	strait_watch_init(ch);
	INIT_LIST_HEAD(&ch->barriers);
	INIT_LIST_HEAD(&ch->new_barriers);
	INIT_WORK(&ch->drain_work, drain);
	INIT_WORK(&ch->free_work, free_channel);
	kobject_init(&ch->kobj, &channel_type);

	strait_lane_init(&ch->lane);
	strait_lio_channel_init(&ch->lio);
	ch->lio.stores = &strait_express_stores;
	ch->lio.tmf_done = strait_tmf_put;
	ch->qp.ops = &qp_ops;
	ch->qp.stats = &ch->stats;
	ch->qp.link = params->offer->link;
	ch->pool_user.owner = session->id;
	ch->pool_user.wakeup = &ch->wakeup;
	ch->pool_user.recall_event = STRAIT_EVENT_RECALL;
	ch->pool_user.stats = &ch->stats;
	ch->placement.session = session;
	ch->placement.host = &ch->qp.link.peer;
}

struct strait_channel *
strait_channel_create(struct strait_session *session,
		      const struct strait_channel_params *params)
{
	struct ib_device *ibdev = params->offer->link.ibdev;
	int node = ibdev_to_node(ibdev), err;
	struct strait_channel *ch;
	bool reconnect;

	ch = kzalloc_node(sizeof(*ch), GFP_KERNEL, node);
	if (!ch)
		return ERR_PTR(-ENOMEM);
	init_channel(ch, session, params);

	reconnect = strait_is_reconnect(ch);
	ch->qp.adapter = strait_adapter_get(ibdev, reconnect);
	err = PTR_ERR_OR_ZERO(ch->qp.adapter);
	if (err)
		goto put_channel;
	err = strait_memory_check(QUEUES_MEMORY, reconnect);
	if (!err)
		err = strait_placement_add(&ch->placement, node);
	if (err)
		goto put_adapter;
	trace_strait_channel(ch);
	err = set_up_parts(ch, params, reconnect);
	if (err)
		goto release;

	strait_session_add_channel(ch);
	strait_adapter_add_qp(&ch->qp);
	strait_watch_start(ch);
	strait_wakeup_unblock(&ch->wakeup);
	return ch;

release:
	/* For the handlers of whatever the queue pair still reports. */
	strait_channel_close(ch);
	release_parts(ch);
put_adapter:
	strait_adapter_put(ch->qp.adapter);
put_channel:
	kobject_put(&ch->kobj);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(strait_channel_create);

void strait_channel_accept(struct strait_channel *ch,
			   const struct strait_offer *offer,
			   const void *private_data, u8 length)
{
	strait_qp_accept(&ch->qp, offer, private_data, length);
}
EXPORT_SYMBOL_GPL(strait_channel_accept);
