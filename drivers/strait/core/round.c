// SPDX-License-Identifier: GPL-2.0
/*
 * A poller's round. It takes in what has arrived for any of its channels, starts
 * what can start under one block-layer plug, and then gives each channel that
 * something has happened to a turn at posting. channel.c describes the states.
 */
#include <linux/blkdev.h>

#include "compat-kernel.h"
#include "core.h"
#include "trace.h"

static void take_back_commands(struct llist_head *list)
{
	struct llist_node *node = llist_del_all(list);

	for (node = llist_reverse_order(node); node;) {
		struct strait_cmd *cmd, *next = NULL;
		struct strait_channel *ch;

		cmd = llist_entry(node, struct strait_cmd, node);
		ch = cmd->ch;
		node = node->next;
		if (node)
			next = llist_entry(node, struct strait_cmd, node);

		strait_cmd_returned(cmd, next);
		if (ch->due)
			continue;
		strait_channel_mark_due(ch);
		/* They may be waiting for this command's buffer. */
		if (unlikely(ch->waiting.first))
			strait_channel_kick(ch, STRAIT_EVENT_RETRY);
	}
}

static void set_state(struct strait_channel *ch, enum strait_channel_state to)
{
	WRITE_ONCE(ch->state, to);
	trace_strait_channel(ch);
}

static void stop(struct strait_channel *ch)
{
	u32 i;

	set_state(ch, STRAIT_CHANNEL_DRAINING);
	strait_lio_withdraw_worker(ch);
	strait_recv_drop_backlog(ch);
	for (i = 0; i < ch->nr_cmds; i++)
		strait_cmd_cancel(ch->cmds[i]);
	strait_cmds_drop_cancelled(ch);
	strait_stash_stop_waiting(&ch->stash);
	if (ch->protocol->closing)
		ch->protocol->closing(ch->conn);
	queue_work(strait_control_wq, &ch->drain_work);
}

static void handle_events(struct strait_channel *ch)
{
	int events = atomic_xchg(&ch->events, 0);

	strait_channel_mark_due(ch);
	if (events & STRAIT_EVENT_CLOSE)
		stop(ch);
	if (events & STRAIT_EVENT_DRAINED)
		set_state(ch, STRAIT_CHANNEL_DRAINED);
	if ((events & STRAIT_EVENT_GROWN) && ch->state == STRAIT_CHANNEL_OPEN) {
		strait_channel_adopt_equipment(ch);
		strait_recv_top_up(ch);
	}
	if (events & STRAIT_EVENT_FENCE) {
		strait_fences_collect(ch);
		strait_cq_sweep(ch->cq);
		strait_fences_fix_horizons(ch);
	}
	if (events & STRAIT_EVENT_PROMPT)
		ch->prompt_due = true;
	if (events & STRAIT_EVENT_PROBE)
		strait_send_probe(ch);
	if (events & STRAIT_EVENT_POLL_DISKS)
		strait_disks_poll(ch);
}

static noinline void handle_kicks(struct strait_poller *poller)
{
	struct llist_node *list = llist_del_all(&poller->kicked);
	struct strait_channel *ch, *next;

	list = llist_reverse_order(list);
	llist_for_each_entry_safe(ch, next, list, kicked_link)
		handle_events(ch);
}

static void start_commands(struct strait_channel *ch, struct blk_plug *plug)
{
	if (unlikely(!list_empty(&ch->rq.backlog)))
		strait_recv_resume(ch);
	if (unlikely(!list_empty(&ch->fences)))
		strait_fences_cancel(ch);
	compat_plug_expect(plug, ch->nr_arrived);
	strait_cmds_start(ch);
}

static void take_in(struct strait_poller *poller)
{
	bool batch = READ_ONCE(strait_settings.batch);
	struct strait_cq *cq, *next;
	struct strait_channel *ch;
	struct blk_plug plug;

	if (batch)
		blk_start_plug(&plug);
	if (unlikely(!llist_empty(&poller->kicked)))
		handle_kicks(poller);
	llist_for_each_entry_safe(cq, next, llist_del_all(&poller->notified),
				  notified_link)
		strait_cq_run(cq);
	for (ch = poller->due; ch; ch = ch->next_due)
		if (likely(ch->state == STRAIT_CHANNEL_OPEN))
			start_commands(ch, &plug);
	if (batch)
		blk_finish_plug(&plug);
}

static void turn_open(struct strait_channel *ch)
{
	unsigned int busy_us = READ_ONCE(strait_settings.tuning.busy_poll_us);

	if (unlikely(ch->prompt_due))
		strait_cmd_prompt(ch);
	strait_send_flush(ch);

	/* A silent reply frees its command without a completion to say so. */
	if (unlikely(!list_empty(&ch->rq.backlog)) && ch->free_cmds)
		strait_channel_kick(ch, STRAIT_EVENT_RETRY);
	if (unlikely(ch->lio_streak || rcu_access_pointer(ch->cq->stand_in)))
		strait_lio_offer_worker(ch);
	if (unlikely(busy_us))
		strait_cq_keep_polling(ch->cq, busy_us);
}

static void turn_closing(struct strait_channel *ch)
{
	if (ch->state == STRAIT_CHANNEL_DRAINED)
		strait_send_abandon(ch);
	strait_session_settle(ch);
}

static void turn(struct strait_channel *ch)
{
	if (unlikely(ch->worker_due))
		strait_lio_wake_worker(ch);
	if (likely(ch->state == STRAIT_CHANNEL_OPEN))
		turn_open(ch);
	else
		turn_closing(ch);

	if (unlikely(!list_empty(&ch->fences)))
		strait_fences_review(ch);
	if (ch->stash.count)
		strait_stash_trim(&ch->stash);

	if (unlikely(ch->finished) &&
	    !(atomic_fetch_or(STRAIT_EVENT_SCHEDULED, &ch->events) &
	      STRAIT_EVENT_SCHEDULED))
		queue_work(strait_control_wq, &ch->free_work);
}

void strait_poller_round(struct strait_poller *poller)
{
	struct strait_channel *ch, *next;

	if (!llist_empty(&poller->done))
		take_back_commands(&poller->done);
	if (unlikely(!llist_empty(&poller->from_lio)))
		take_back_commands(&poller->from_lio);
	if (!llist_empty(&poller->notified) || !llist_empty(&poller->kicked))
		take_in(poller);

	ch = poller->due;
	poller->due = NULL;
	poller->due_end = &poller->due;
	for (; ch; ch = next) {
		next = ch->next_due;
		ch->due = false;
		turn(ch);
	}
}
