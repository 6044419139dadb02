// SPDX-License-Identifier: GPL-2.0
/*
 * A poller's round, which does each step for all of its channels at once:
 *
 *  1. It takes back the commands that have ended, and queues their replies.
 *  2. It takes in events and completions, and starts what can start, all under
 *     one block-layer plug.
 *  3. It gives a turn to each channel that something has happened to: to post,
 *     or to go on with closing.
 */
#include <linux/blkdev.h>

#include "compat-block.h"
#include "internal.h"

/* After this many commands in a row, the next is likely to need a worker too. */
#define LIKELY_STREAK 8

static struct strait_channel *to_channel(struct strait_node *due_node)
{
	return container_of(due_node, struct strait_channel, due_node);
}

static void start_draining(struct strait_channel *ch)
{
	u32 i;

	strait_channel_set_state(ch, STRAIT_CHANNEL_DRAINING);
	strait_intake_drop_backlog(ch);
	for (i = 0; i < ch->cmds.count; i++)
		strait_cmd_cancel(ch->cmds.all[i]);
	strait_cmds_drop_cancelled(ch);
	strait_nexuses_stop(ch);
	strait_lio_channel_stop(&ch->lio);
	if (ch->protocol->closing)
		ch->protocol->closing(ch->conn);
	queue_work(strait_control_wq, &ch->drain_work);
}

static void handle_events(struct strait_channel *ch)
{
	int events = strait_wakeup_take(&ch->wakeup);

	strait_channel_mark_due(ch);
	if (events & STRAIT_EVENT_CLOSE)
		start_draining(ch);
	if (events & STRAIT_EVENT_DRAINED)
		strait_channel_set_state(ch, STRAIT_CHANNEL_DRAINED);
	if ((events & STRAIT_EVENT_GROWN) && strait_channel_is_open(ch)) {
		strait_channel_publish(ch);
		strait_recv_top_up(&ch->qp);
		strait_resize_review(ch);
	}
	if ((events & STRAIT_EVENT_RESIZED) && strait_channel_is_open(ch))
		strait_resize_finish(ch);
	if (events & STRAIT_EVENT_IDLE)
		WRITE_ONCE(ch->cmds.idle, true);
	if (events & STRAIT_EVENT_BARRIER)
		strait_barriers_collect(ch);
	if (events & STRAIT_EVENT_PROMPT)
		ch->intake.prompt_due = true;
	if (events & STRAIT_EVENT_PROBE)
		strait_send_probe(&ch->qp);
	if (events & STRAIT_EVENT_RECALL)
		strait_nexuses_trim(ch);
	if (strait_lane_needs_polling(&ch->lane))
		strait_cmds_poll_disks(ch);
}

static noinline void handle_kicks(struct strait_poller *poller)
{
	struct llist_node *list = llist_del_all(&poller->kicked);
	struct strait_channel *ch, *next;

	list = llist_reverse_order(list);
	llist_for_each_entry_safe(ch, next, list, wakeup.node)
		handle_events(ch);
}

/* On a channel that is not open, this only lets barriers find their commands. */
static void start_commands(struct strait_channel *ch, struct blk_plug *plug)
{
	if (unlikely(!list_empty(&ch->intake.backlog)))
		strait_intake_resume(ch);
	if (unlikely(!list_empty(&ch->barriers)))
		strait_barriers_cancel(ch);
	compat_plug_expect(plug, ch->start.nr_arrived);
	strait_cmds_start(ch);
}

static void take_in(struct strait_poller *poller)
{
	bool batch = READ_ONCE(strait_settings.batch);
	struct strait_node *node;
	struct blk_plug plug;

	poller->polled_at = ktime_get_ns();
	if (batch)
		blk_start_plug(&plug);
	if (unlikely(!llist_empty(&poller->kicked)))
		handle_kicks(poller);
	strait_cqs_run(poller);
	for (node = poller->due.first; node; node = node->next)
		start_commands(to_channel(node), &plug);
	if (batch)
		blk_finish_plug(&plug);
}

/*
 * On a channel whose commands all go to a worker, that may as well take the
 * CQ's notifications. Of the channels that share a CQ, the last to have a turn
 * decides.
 */
static noinline void choose_stand_in(struct strait_channel *ch, bool busy_poll)
{
	struct strait_cq *cq = ch->qp.cq;
	bool use_worker = ch->start.worker_streak >= LIKELY_STREAK && !busy_poll;

	strait_stand_in_set(&cq->wakeup,
			    use_worker ? ch->start.last_worker : NULL);
}

/*
 * Whether something waits for commands whose replies are posted to be freed. An
 * idle channel has too few to let those pile up.
 */
static bool awaits_report(const struct strait_channel *ch)
{
	return !list_empty(&ch->barriers) || !list_empty(&ch->intake.backlog) ||
	       ch->cmds.idle;
}

static void turn_open(struct strait_channel *ch)
{
	unsigned int busy_us = READ_ONCE(strait_settings.tuning.busy_poll_us);

	if (unlikely(ch->intake.prompt_due))
		strait_intake_prompt(ch);
	if (unlikely(ch->cmds.idle))
		strait_resize_review(ch);
	strait_send_flush(&ch->qp, awaits_report(ch));

	/* A silent reply frees its command without a completion to say so. */
	if (unlikely(!list_empty(&ch->intake.backlog)) && ch->cmds.free)
		strait_channel_kick(ch, 0);
	if (unlikely(ch->start.worker_streak ||
		     strait_wakeup_has_stand_in(&ch->qp.cq->wakeup)))
		choose_stand_in(ch, busy_us);
	if (unlikely(busy_us))
		strait_cq_keep_polling(ch->qp.cq, busy_us);
}

/* What follows a turn in any state. */
static __always_inline void end_turn(struct strait_channel *ch)
{
	if (unlikely(!list_empty(&ch->barriers)))
		strait_barriers_review(ch);
}

static noinline void turn_closing(struct strait_channel *ch)
{
	/* The event that starts the draining is on its way. */
	if (ch->state == STRAIT_CHANNEL_CLOSING)
		return;
	if (ch->state == STRAIT_CHANNEL_DRAINED)
		strait_send_abandon(&ch->qp);

	strait_hold_review(ch);
	if (!ch->cmds.nr_active)
		strait_channel_set_state(ch, STRAIT_CHANNEL_FINISHED);
	end_turn(ch);

	/* If it has been kicked meanwhile, it gets another turn first. */
	if (ch->state == STRAIT_CHANNEL_FINISHED &&
	    strait_wakeup_block(&ch->wakeup, 0))
		queue_work(strait_control_wq, &ch->free_work);
}

static void turn(struct strait_channel *ch)
{
	if (unlikely(ch->lio.due)) {
		strait_cq_yield(ch->qp.cq);
		ch->start.last_worker = strait_lio_wake_workers(&ch->lio);
	}
	if (unlikely(!strait_channel_is_open(ch)))
		return turn_closing(ch);
	turn_open(ch);
	end_turn(ch);
}

void strait_round(struct strait_poller *poller)
{
	struct strait_node *node;

	if (!llist_empty(&poller->done))
		strait_cmds_take_back(&poller->done);
	if (unlikely(!llist_empty(&poller->done_in_work)))
		strait_cmds_take_back(&poller->done_in_work);
	if (!llist_empty(&poller->notified) || !llist_empty(&poller->kicked))
		take_in(poller);

	node = poller->due.first;
	strait_queue_init(&poller->due);
	while (node) {
		struct strait_channel *ch = to_channel(node);

		node = node->next;
		ch->due = false;
		turn(ch);
	}
}
