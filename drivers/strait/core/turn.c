// SPDX-License-Identifier: GPL-2.0
/*
 * A channel's turn in its poller: take in what has arrived, start what can
 * start, and post what is ready. channel.c describes the states.
 */
#include <linux/blkdev.h>

#include "compat-kernel.h"
#include "core.h"
#include "trace.h"

#define POLL_BUDGET 128

/* Return: whether all that was in the CQ before the call has been seen. */
static bool poll_cq(struct strait_channel *ch)
{
	bool emptied = ib_process_cq_direct(ch->cq, POLL_BUDGET) < POLL_BUDGET;

	if (!emptied ||
	    ib_req_notify_cq(ch->cq,
			     IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		strait_channel_kick(ch, STRAIT_EVENT_CQ);
	return emptied;
}

static void start_commands(struct strait_channel *ch, int events)
{
	bool batch = READ_ONCE(strait_settings.batch);
	struct blk_plug plug;

	if (batch)
		blk_start_plug(&plug);
	if (unlikely(events & STRAIT_EVENT_FENCE))
		strait_fences_collect(ch);
	if ((events & STRAIT_EVENT_CQ) && poll_cq(ch) &&
	    unlikely(!list_empty(&ch->fences)))
		strait_fences_fix_horizons(ch);
	if (unlikely(!list_empty(&ch->rq.backlog)))
		strait_recv_resume(ch);
	if (unlikely(!list_empty(&ch->fences)))
		strait_fences_cancel(ch);
	if (batch)
		compat_plug_expect(&plug, ch->nr_arrived);
	strait_cmds_start(ch);
	if (batch)
		blk_finish_plug(&plug);

	if (ch->worker_due) {
		ch->worker_due = false;
		strait_lio_wake_worker(ch);
	}
}

static void run_open(struct strait_channel *ch, int events)
{
	if (unlikely(events & STRAIT_EVENT_GROWN))
		strait_channel_adopt_equipment(ch);
	if (events != STRAIT_EVENT_SCHEDULED || ch->waiting.first)
		start_commands(ch, events);
	if (unlikely((events & STRAIT_EVENT_PROMPT) || ch->prompt_due))
		strait_cmd_prompt(ch);
	strait_send_flush(ch);

	/* A silent reply frees its command without a completion to say so. */
	if (unlikely(!list_empty(&ch->rq.backlog)) && ch->free_cmds)
		strait_channel_kick(ch, STRAIT_EVENT_RETRY);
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
	INIT_LIST_HEAD(&ch->rq.backlog);
	for (i = 0; i < ch->nr_cmds; i++)
		strait_cmd_cancel(ch->cmds[i]);
	strait_cmds_drop_cancelled(ch);
	strait_stash_stop_waiting(&ch->stash);
	if (ch->protocol->closing)
		ch->protocol->closing(ch->conn);
	queue_work(strait_control_wq, &ch->drain_work);
}

static void run_closing(struct strait_channel *ch, int events)
{
	if (events & STRAIT_EVENT_FENCE)
		strait_fences_collect(ch);
	strait_fences_fix_horizons(ch);
	if (events & STRAIT_EVENT_DRAINED)
		set_state(ch, STRAIT_CHANNEL_DRAINED);
	if (ch->state == STRAIT_CHANNEL_DRAINED)
		strait_send_abandon(ch);
	strait_session_settle(ch);
}

/* One turn of the poller for a channel that was kicked. */
void strait_channel_run(struct strait_channel *ch)
{
	int events = atomic_xchg(&ch->events, 0);

	if (unlikely(events & STRAIT_EVENT_CLOSE))
		stop(ch);

	if (likely(ch->state == STRAIT_CHANNEL_OPEN))
		run_open(ch, events);
	else
		run_closing(ch, events);

	if (unlikely(!list_empty(&ch->fences)))
		strait_fences_review(ch);
	if (ch->stash.count)
		strait_stash_trim(&ch->stash);

	if (unlikely(ch->finished) &&
	    !(atomic_fetch_or(STRAIT_EVENT_SCHEDULED, &ch->events) &
	      STRAIT_EVENT_SCHEDULED))
		queue_work(strait_control_wq, &ch->free_work);
}
