// SPDX-License-Identifier: GPL-2.0
/*
 * Task management.
 *
 * LIO aborts the commands on its books, but knows nothing of those that have
 * not got there yet, nor of replies that are still on their way out. The
 * initiator reuses an aborted tag, and its memory, as soon as it has our
 * answer. So an abort or a reset also puts a fence in every channel of the
 * session. A fence cancels the covered commands that have not started, and
 * reads that have yet to send anything. It falls when the last covered command
 * is free, that is, when the adapter has reported its last byte as sent. The
 * answer waits for LIO and for all fences.
 */
#include "core.h"
#include "trace.h"

#define HORIZON_OPEN U64_MAX

/**
 * struct strait_fence - what one task-management function waits for in a channel
 * @link: in the channel's new_fences, and then in its fences
 * @tmf: the function, which owns this memory and lasts until the fence falls
 * @whole_lun: it covers every command for the LUN, not just @task_tag
 * @task_tag: the command that it covers
 * @horizon: messages from this serial on came later, and are not covered. In
 *	other channels it is open until their CQ has been swept.
 */
struct strait_fence {
	struct list_head link;
	struct strait_cmd *tmf;
	bool whole_lun;
	u64 task_tag;
	u64 horizon;
};

/* Drops LIO's or a fence's hold on a task-management function. Any context. */
void strait_tmf_put(struct strait_cmd *cmd)
{
	if (!atomic_dec_and_test(&cmd->pending))
		return;
	/* LIO knows nothing of a command that had yet to reach it. */
	if (cmd->found_victim && cmd->req.status == TMR_TASK_DOES_NOT_EXIST)
		cmd->req.status = TMR_FUNCTION_COMPLETE;
	kfree(cmd->fences);
	cmd->fences = NULL;
	strait_cmd_hand_back(cmd);
}

static int raise_fences(struct strait_cmd *cmd, bool whole_lun, u64 task_tag)
{
	struct list_head *channels = &cmd->ch->session->channels;
	struct strait_fence *fence;
	struct strait_channel *ch;
	size_t count = 0;

	lockdep_assert_held(&strait_sessions_lock);

	list_for_each_entry(ch, channels, session_link)
		count++;
	cmd->fences = kcalloc(count, sizeof(*fence), GFP_ATOMIC);
	if (!cmd->fences)
		return -ENOMEM;

	fence = cmd->fences;
	list_for_each_entry(ch, channels, session_link) {
		if (ch->finished)
			continue;
		fence->tmf = cmd;
		fence->whole_lun = whole_lun;
		fence->task_tag = task_tag;
		fence->horizon = ch == cmd->ch ? cmd->serial : HORIZON_OPEN;
		atomic_inc(&cmd->pending);
		list_add_tail(&fence++->link,
			      ch == cmd->ch ? &ch->fences : &ch->new_fences);
		strait_channel_kick(ch, STRAIT_EVENT_FENCE);
	}
	return 0;
}

void strait_request_manage(struct strait_request *req, u8 function, u64 task_tag)
{
	struct strait_cmd *cmd = to_strait_cmd(req);
	int err = 0;

	trace_strait_manage(cmd, function, task_tag);
	strait_count(cmd->ch, STRAIT_COUNT_TASK_MANAGEMENT, 1);
	cmd->kind = STRAIT_KIND_TMF;
	cmd->stage = STRAIT_STAGE_RUNNING;
	req->outcome = STRAIT_OUTCOME_TMF;
	req->status = TMR_FUNCTION_FAILED;
	cmd->found_victim = false;
	atomic_set(&cmd->pending, 1);

	/* LIO supports no other function that aborts. */
	if (function == TMR_ABORT_TASK || function == TMR_LUN_RESET) {
		spin_lock_irq(&strait_sessions_lock);
		err = raise_fences(cmd, function == TMR_LUN_RESET, task_tag);
		spin_unlock_irq(&strait_sessions_lock);
	}

	/*
	 * An initiator takes any answer to an abort as success, so one that
	 * could not be carried out must not be answered.
	 */
	if (err) {
		strait_channel_fail(cmd->ch, "no memory for task management");
		strait_tmf_put(cmd);
		return;
	}

	/* Earlier messages of this batch must not start behind LIO's back. */
	strait_fences_cancel(cmd->ch);
	strait_lio_submit_tmf(cmd, function, task_tag);
}
EXPORT_SYMBOL_GPL(strait_request_manage);

void strait_fences_collect(struct strait_channel *ch)
{
	spin_lock_irq(&strait_sessions_lock);
	list_splice_tail_init(&ch->new_fences, &ch->fences);
	spin_unlock_irq(&strait_sessions_lock);
}

/* Every message from before the collected fences has now got its serial. */
void strait_fences_fix_horizons(struct strait_channel *ch)
{
	struct strait_fence *fence;

	list_for_each_entry(fence, &ch->fences, link)
		fence->horizon = min(fence->horizon, ch->rq.next_serial);
}

static bool covers(const struct strait_fence *fence,
		   const struct strait_cmd *cmd)
{
	return cmd->stage != STRAIT_STAGE_FREE &&
	       cmd->kind == STRAIT_KIND_SCSI && cmd->serial < fence->horizon &&
	       cmd->req.lun == fence->tmf->req.lun &&
	       (fence->whole_lun || cmd->req.tag == fence->task_tag);
}

/* Runs before commands are started, for as long as a fence stands. */
void strait_fences_cancel(struct strait_channel *ch)
{
	struct strait_fence *fence;
	u32 i;

	list_for_each_entry(fence, &ch->fences, link) {
		for (i = 0; i < ch->nr_cmds; i++) {
			if (!covers(fence, ch->cmds[i]))
				continue;
			/* Unless its answer is on the way out already. */
			if (ch->cmds[i]->stage != STRAIT_STAGE_REPLYING ||
			    strait_send_withdraw(ch->cmds[i]))
				WRITE_ONCE(fence->tmf->found_victim, true);
			strait_cmd_cancel(ch->cmds[i]);
		}
	}
	strait_cmds_drop_cancelled(ch);
}

static bool must_stand(struct strait_channel *ch,
		       const struct strait_fence *fence)
{
	struct strait_receive *oldest;
	u32 i;

	oldest = list_first_entry_or_null(&ch->rq.backlog,
					  struct strait_receive, link);
	if (fence->horizon == HORIZON_OPEN ||
	    (oldest && oldest->serial < fence->horizon))
		return true;

	for (i = 0; i < ch->nr_cmds; i++)
		if (covers(fence, ch->cmds[i]))
			return true;
	return false;
}

/* Takes down the fences that have nothing left to wait for. */
void strait_fences_review(struct strait_channel *ch)
{
	struct strait_fence *fence, *next;

	list_for_each_entry_safe(fence, next, &ch->fences, link) {
		if (must_stand(ch, fence))
			continue;
		list_del(&fence->link);
		strait_tmf_put(fence->tmf);
	}
}
