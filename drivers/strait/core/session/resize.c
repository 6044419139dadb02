// SPDX-License-Identifier: GPL-2.0
/*
 * A channel has all of its commands only while it is busy, and a few while it is
 * idle. Messages that find none free wait in the backlog, so a channel serves
 * while it grows, and also if memory is short.
 *
 * The poller decides, and a work item allocates and frees. While @resizing is set,
 * the commands beyond the published ones are that work item's.
 *
 * Receives are not treated so. One that is posted cannot be taken back. And with
 * too few, commands would wait in the initiator's adapter, where the barrier of a
 * reset on another channel could not see them.
 */
#include "internal.h"

#define RETRY_INTERVAL HZ

static void resize(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, cmds.resize.work);

	if (ch->cmds.wanted < ch->cmds.nr_allocated) {
		/* For strait_channel_next_stuck(). */
		synchronize_rcu();
		strait_cmds_free(ch, ch->cmds.wanted);
	} else {
		/* The poller puts to use as many as this gets. */
		strait_cmds_alloc(ch, ch->cmds.wanted);
	}
	strait_channel_kick(ch, STRAIT_EVENT_RESIZED);
}

void strait_resize_init(struct strait_channel *ch)
{
	INIT_DELAYED_WORK(&ch->cmds.resize, resize);
	ch->cmds.idle = true;
}

static void start_resizing(struct strait_channel *ch, u32 wanted,
			   unsigned long delay)
{
	if (wanted < ch->cmds.count)
		strait_cmds_withdraw(ch, wanted);
	ch->cmds.wanted = wanted;
	ch->cmds.resizing = true;
	queue_delayed_work(strait_control_wq, &ch->cmds.resize, delay);
}

static bool has_become_busy(const struct strait_channel *ch)
{
	return !ch->cmds.free ||
	       ch->intake.next_serial - READ_ONCE(ch->watch.serial) >=
		       STRAIT_BUSY_MESSAGES;
}

static void review(struct strait_channel *ch, unsigned long growth_delay)
{
	struct strait_cmd_set *cmds = &ch->cmds;

	if (cmds->idle && has_become_busy(ch))
		WRITE_ONCE(cmds->idle, false);
	if (cmds->resizing)
		return;

	if (!cmds->idle && cmds->count < cmds->size)
		start_resizing(ch, cmds->size, growth_delay);
	else if (cmds->idle && cmds->count > STRAIT_IDLE_CMDS && !cmds->nr_active)
		start_resizing(ch, STRAIT_IDLE_CMDS, 0);
}

/* In the turns of an idle channel, and when what it may have has changed. */
void strait_resize_review(struct strait_channel *ch)
{
	review(ch, 0);
}

/* In the poller, after STRAIT_EVENT_RESIZED. */
void strait_resize_finish(struct strait_channel *ch)
{
	strait_cmds_publish(ch);
	ch->cmds.resizing = false;
	review(ch, ch->cmds.count < ch->cmds.wanted ? RETRY_INTERVAL : 0);
}
