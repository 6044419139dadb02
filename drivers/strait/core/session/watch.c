// SPDX-License-Identifier: GPL-2.0
/*
 * Looks at a channel now and then, for what no event tells: a LUN that is stuck,
 * a load that has ended, and an initiator that has died while it was idle.
 *
 * This runs beside the poller and only reads. A command's stage is read first, so
 * what goes with it is at least as new.
 */
#include "internal.h"

#define WATCH_INTERVAL (5 * HZ)
#define REPORT_INTERVAL (60 * HZ)

/* Return: for how many seconds it has run, or 0 if that is not long enough. */
static unsigned long stuck_for(const struct strait_cmd *cmd)
{
	unsigned long seconds;

	/* Pairs with set_running(). */
	if (smp_load_acquire(&cmd->stage) != STRAIT_STAGE_RUNNING ||
	    READ_ONCE(cmd->kind) != STRAIT_KIND_SCSI)
		return 0;

	seconds = max_t(long, jiffies - READ_ONCE(cmd->started), 0) / HZ;
	return seconds >= READ_ONCE(strait_settings.stuck_seconds) ? seconds : 0;
}

/**
 * strait_channel_next_stuck() - go through the LUNs that are stuck, lowest first
 * @ch: the channel
 * @stuck: zeroed for the first, and then as the last call has left it
 *
 * Return: whether there is another.
 */
bool strait_channel_next_stuck(const struct strait_channel *ch,
			       struct strait_stuck_lun *stuck)
{
	struct strait_stuck_lun next = {};
	u32 i, count;

	rcu_read_lock();
	/* Pairs with strait_cmds_publish(). */
	count = smp_load_acquire(&ch->cmds.count);
	for (i = 0; i < count; i++) {
		unsigned long seconds = stuck_for(ch->cmds.all[i]);
		u64 lun = READ_ONCE(ch->cmds.all[i]->task.req.lun);

		if (!seconds || (stuck->seconds && lun <= stuck->lun))
			continue;
		if (!next.seconds || lun < next.lun ||
		    (lun == next.lun && seconds > next.seconds))
			next = (struct strait_stuck_lun){ lun, seconds };
	}
	rcu_read_unlock();
	*stuck = next;
	return next.seconds;
}

static bool is_report_due(struct strait_session *session)
{
	static DEFINE_RATELIMIT_STATE(limit, REPORT_INTERVAL, 10);
	bool due;

	spin_lock_irq(&strait_sessions_lock);
	due = time_after_eq(jiffies, session->next_report);
	if (due)
		session->next_report = jiffies + REPORT_INTERVAL;
	spin_unlock_irq(&strait_sessions_lock);
	return due && __ratelimit(&limit);
}

static void report_stuck_lun(struct strait_channel *ch)
{
	struct strait_stuck_lun stuck = {}, oldest = {};
	struct strait_session *session = ch->session;
	const char *disk;

	while (strait_channel_next_stuck(ch, &stuck))
		if (stuck.seconds > oldest.seconds)
			oldest = stuck;
	if (!oldest.seconds || !is_report_due(session))
		return;

	rcu_read_lock();
	disk = strait_lio_backstore_name(session->se_sess, oldest.lun) ?:
		       "no longer mapped";
	pr_warn("%s session %llu (%s): LUN %llu (%*pE) is stuck: its oldest command has run for %lu s\n",
		ch->protocol->name, session->id, session->initiator, oldest.lun,
		(int)strlen(disk), disk, oldest.seconds);
	rcu_read_unlock();
}

static void note_messages(struct strait_channel *ch)
{
	u64 serial = READ_ONCE(ch->intake.next_serial);
	struct strait_watch *watch = &ch->watch;

	if (serial != watch->serial)
		watch->last_heard = jiffies;
	if (serial - watch->serial >= STRAIT_BUSY_MESSAGES ||
	    READ_ONCE(ch->cmds.idle))
		watch->last_busy = jiffies;
	WRITE_ONCE(watch->serial, serial);
}

static void shrink_if_idle(struct strait_channel *ch)
{
	unsigned int seconds = READ_ONCE(strait_settings.idle_shrink_seconds);

	if (seconds && time_after(jiffies, ch->watch.last_busy + seconds * HZ))
		strait_channel_kick(ch, STRAIT_EVENT_IDLE);
}

static void probe_if_idle(struct strait_channel *ch)
{
	unsigned int seconds = READ_ONCE(strait_settings.idle_probe_seconds);
	struct strait_watch *watch = &ch->watch;

	if (!seconds || time_before(jiffies, watch->last_heard + seconds * HZ))
		return;

	watch->last_heard = jiffies;
	/* On iWARP, the side that has connected must be the first to send. */
	if (watch->serial ||
	    !rdma_protocol_iwarp(ch->qp.link.ibdev, ch->qp.link.port_num))
		strait_channel_kick(ch, STRAIT_EVENT_PROBE);
}

void strait_watch_start(struct strait_channel *ch)
{
	queue_delayed_work(strait_control_wq, &ch->watch.work,
			   round_jiffies_relative(WATCH_INTERVAL));
}

static void look(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, watch.work.work);

	report_stuck_lun(ch);
	note_messages(ch);
	shrink_if_idle(ch);
	if (!ch->protocol->pings && strait_channel_is_open(ch))
		probe_if_idle(ch);
	strait_watch_start(ch);
}

void strait_watch_init(struct strait_channel *ch)
{
	INIT_DELAYED_WORK(&ch->watch.work, look);
	ch->watch.last_heard = jiffies;
	ch->watch.last_busy = jiffies;
}
