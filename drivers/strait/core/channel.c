// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's life: one queue pair, from login to teardown.
 *
 *   OPEN      The poller gives it a turn whenever it is due; see round.c.
 *   DRAINING  Somebody closed it. The poller has cancelled what had not started
 *             and let go of the queue pair, which drain_work flushes.
 *   DRAINED   The adapter is done with our data. Commands that are in LIO or
 *             in a disk run to their end, however long that takes.
 *
 * After the last command the poller leaves the channel marked as scheduled, so
 * that no kick can queue it again, and free_work takes it apart.
 */
#include "cm.h"
#include "trace.h"

/* Commands beyond the depth: replied to, but not yet known to have been sent. */
#define SPARE_CMDS 64
/* Enough for one message at a time, and for replies that are being sent. */
#define LOBBY_CMDS 4
/* About what a driver takes for a queue pair, and perhaps for a new CQ. */
#define QUEUES_MEMORY SZ_2M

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
			strait_session_initiator(ch->session), &ch->link.peer,
			&cause);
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

	strait_qp_drain(ch);
	strait_channel_kick(ch, STRAIT_EVENT_DRAINED);
}

/* Undoes as much of acquire_resources() as was done. */
static void release_resources(struct strait_channel *ch)
{
	strait_qp_destroy(ch);
	strait_lio_finish_worker(ch);
	cancel_delayed_work_sync(&ch->feed.watch);
	if (ch->cq)
		strait_cq_put(ch->cq, ch->cq_entries);
	strait_send_destroy(ch);
	strait_recv_destroy(ch);
	strait_cmds_free(ch);
	if (ch->poller)
		strait_placement_remove(ch);
}

/* Allocates what the channel needs for its work, and shows it in sysfs. */
static int equip(struct strait_channel *ch,
		 const struct strait_capacity *capacity)
{
	u32 nr_cmds = capacity->depth + SPARE_CMDS;
	int err;

	ch->feed.seconds = capacity->data_seconds;
	ch->memory = strait_cmds_memory(ch, nr_cmds) +
		     strait_recv_memory(ch, capacity);
	err = strait_memory_check(ch->memory);
	if (!err)
		err = strait_cmds_alloc(ch, nr_cmds);
	if (!err)
		err = strait_recv_alloc(ch, capacity);
	return err ?: strait_sysfs_add_channel(ch);
}

int strait_channel_grow(struct strait_request *held,
			const struct strait_capacity *capacity)
{
	struct strait_cmd *cmd = to_strait_cmd(held);
	struct strait_channel *ch = cmd->ch;
	int err = equip(ch, capacity);

	if (err)
		return err;

	/* The lobby's receive may be too short for what follows. */
	cmd->receive = NULL;
	strait_channel_kick(ch, STRAIT_EVENT_GROWN);
	return 0;
}
EXPORT_SYMBOL_GPL(strait_channel_grow);

static int furnish(struct strait_channel *ch,
		   const struct strait_channel_params *params)
{
	int err;

	if (params->lobby_size) {
		err = strait_cmds_alloc(ch, LOBBY_CMDS);
		strait_cmds_adopt(ch);
		return err;
	}

	err = equip(ch, &params->capacity);
	if (!err)
		strait_channel_adopt_equipment(ch);
	return err;
}

static int acquire_resources(struct strait_channel *ch,
			     const struct strait_channel_params *params)
{
	int err = strait_memory_check(QUEUES_MEMORY);

	if (!err)
		err = strait_placement_add(ch);
	if (err)
		return err;

	ch->cmds = kcalloc_node(params->capacity.depth + SPARE_CMDS,
				sizeof(*ch->cmds), GFP_KERNEL, ch->poller->node);
	if (!ch->cmds)
		return -ENOMEM;

	err = strait_recv_init(ch, params);
	if (!err)
		err = strait_qp_create(ch, params);
	if (!err)
		err = furnish(ch, params);
	return err ?: strait_recv_post(ch);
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
	strait_stash_destroy(&ch->stash);
	release_resources(ch);
	ch->link.cm->destroy(ch->link.id);
	strait_session_remove_channel(ch);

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
	ch->link = params->offer->link;
	ch->ibdev = ch->link.ibdev;
	ch->reply_size = params->reply_size;
	/* Kicks pile up until the channel is whole. */
	atomic_set(&ch->events, STRAIT_EVENT_SCHEDULED);
	strait_queue_init(&ch->waiting);
	strait_queue_init(&ch->polled);
	init_completion(&ch->answered);
	init_completion(&ch->rq.last_wqe);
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
	struct ib_device *ibdev = params->offer->link.ibdev;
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
	/* For the handlers of whatever the queue pair still reports. */
	WRITE_ONCE(ch->closing, true);
	strait_sysfs_remove(&ch->kobj);
	release_resources(ch);
	strait_adapter_put(ch->adapter);
put_channel:
	kobject_put(&ch->kobj);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(strait_channel_create);
