// SPDX-License-Identifier: GPL-2.0
/*
 * Task management.
 *
 * LIO aborts the commands that it can see, but knows nothing of those that have
 * not got there yet, nor of replies that are still on their way out. The
 * initiator reuses an aborted tag, and its memory, as soon as it has our answer.
 * So an abort or a reset also puts a barrier into every channel of the session.
 *
 * A barrier cancels the covered commands that have not started, and reads that
 * have yet to send anything. It is removed when the last covered command is
 * free, that is, when the adapter has reported its last byte as sent. The answer
 * waits for LIO and for all barriers.
 */
#include "internal.h"
#include "trace.h"

#define SERIAL_UNKNOWN U64_MAX

/**
 * struct strait_barrier - what one task-management function waits for in a channel
 * @link: in the channel's new_barriers, and then in its barriers
 * @cmd: the function, which owns this memory and outlasts the barrier
 * @whole_lun: it covers every command for the LUN, not just @task_tag
 * @task_tag: the command that it covers
 * @end_serial: messages from this serial on came later, and are not covered. In
 *	other channels it is unknown until their CQ has been polled.
 */
struct strait_barrier {
	struct list_head link;
	struct strait_cmd *cmd;
	bool whole_lun;
	u64 task_tag;
	u64 end_serial;
};

/* Drops LIO's or a barrier's hold on a task-management function. Any context. */
void strait_tmf_put(struct strait_task *task)
{
	struct strait_cmd *cmd = to_cmd(&task->req);

	if (!atomic_dec_and_test(&cmd->tmf.pending))
		return;
	/* LIO knows nothing of a command that had yet to reach it. */
	if (cmd->tmf.found_task &&
	    cmd->task.req.status == TMR_TASK_DOES_NOT_EXIST)
		cmd->task.req.status = TMR_FUNCTION_COMPLETE;
	kfree(cmd->tmf.barriers);
	cmd->tmf.barriers = NULL;
	strait_task_hand_back(task);
}

static int add_barriers(struct strait_cmd *cmd, bool whole_lun, u64 task_tag)
{
	struct list_head *channels = &cmd->ch->session->channels;
	struct strait_barrier *barrier;
	struct strait_channel *ch;
	size_t count = 0;

	lockdep_assert_held(&strait_sessions_lock);

	list_for_each_entry(ch, channels, session_link)
		count++;
	cmd->tmf.barriers = kcalloc(count, sizeof(*barrier), GFP_ATOMIC);
	if (!cmd->tmf.barriers)
		return -ENOMEM;

	barrier = cmd->tmf.barriers;
	list_for_each_entry(ch, channels, session_link) {
		if (ch->state == STRAIT_CHANNEL_FINISHED)
			continue;
		barrier->cmd = cmd;
		barrier->whole_lun = whole_lun;
		barrier->task_tag = task_tag;
		barrier->end_serial = ch == cmd->ch ? cmd->serial :
						      SERIAL_UNKNOWN;
		atomic_inc(&cmd->tmf.pending);
		list_add_tail(&barrier++->link,
			      ch == cmd->ch ? &ch->barriers : &ch->new_barriers);
		strait_channel_kick(ch, STRAIT_EVENT_BARRIER);
	}
	return 0;
}

void strait_request_manage(struct strait_request *req, u8 function, u64 task_tag)
{
	struct strait_cmd *cmd = to_cmd(req);
	int err = 0;

	trace_strait_manage(cmd, function, task_tag);
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TASK_MANAGEMENT, 1);
	strait_nexus_attach(cmd, false);
	cmd->kind = STRAIT_KIND_TMF;
	cmd->stage = STRAIT_STAGE_RUNNING;
	req->outcome = STRAIT_OUTCOME_TMF;
	req->status = TMR_FUNCTION_FAILED;
	cmd->tmf.found_task = false;
	atomic_set(&cmd->tmf.pending, 1);

	/* LIO supports no other function that aborts. */
	if (function == TMR_ABORT_TASK || function == TMR_LUN_RESET) {
		spin_lock_irq(&strait_sessions_lock);
		err = add_barriers(cmd, function == TMR_LUN_RESET, task_tag);
		spin_unlock_irq(&strait_sessions_lock);
	}

	/*
	 * An initiator takes any answer to an abort as success, so one that
	 * could not be carried out must not be answered.
	 */
	if (err) {
		strait_channel_fail(cmd->ch, "no memory for task management");
		strait_tmf_put(&cmd->task);
		return;
	}

	/* Earlier messages of this batch must not start behind LIO's back. */
	strait_barriers_cancel(cmd->ch);
	strait_lio_submit_tmf(&cmd->task, function, task_tag);
}
EXPORT_SYMBOL_GPL(strait_request_manage);

/* Takes in the barriers that other channels have put into this one. */
void strait_barriers_collect(struct strait_channel *ch)
{
	struct strait_barrier *barrier;

	spin_lock_irq(&strait_sessions_lock);
	list_splice_tail_init(&ch->new_barriers, &ch->barriers);
	spin_unlock_irq(&strait_sessions_lock);

	/* Afterwards every message from before them has its serial. */
	strait_cq_poll_all(ch->qp.cq);
	list_for_each_entry(barrier, &ch->barriers, link)
		barrier->end_serial =
			min(barrier->end_serial, ch->intake.next_serial);
}

static bool covers(const struct strait_barrier *barrier,
		   const struct strait_cmd *cmd)
{
	return cmd->stage != STRAIT_STAGE_FREE &&
	       cmd->kind == STRAIT_KIND_SCSI &&
	       cmd->serial < barrier->end_serial &&
	       cmd->task.req.lun == barrier->cmd->task.req.lun &&
	       (barrier->whole_lun || cmd->task.req.tag == barrier->task_tag);
}

/* Runs before commands are started, for as long as a barrier stands. */
void strait_barriers_cancel(struct strait_channel *ch)
{
	struct strait_barrier *barrier;
	u32 i;

	list_for_each_entry(barrier, &ch->barriers, link) {
		for (i = 0; i < ch->cmds.count; i++) {
			if (!covers(barrier, ch->cmds.all[i]))
				continue;
			/* Unless its answer is on the way out already. */
			if (ch->cmds.all[i]->stage != STRAIT_STAGE_REPLYING ||
			    strait_reply_withdraw(ch->cmds.all[i]))
				WRITE_ONCE(barrier->cmd->tmf.found_task, true);
			strait_cmd_cancel(ch->cmds.all[i]);
		}
	}
	strait_cmds_drop_cancelled(ch);
}

static bool is_pending(struct strait_channel *ch,
		       const struct strait_barrier *barrier)
{
	struct strait_receive *oldest;
	u32 i;

	oldest = list_first_entry_or_null(&ch->intake.backlog,
					  struct strait_receive, link);
	if (barrier->end_serial == SERIAL_UNKNOWN ||
	    (oldest && oldest->serial < barrier->end_serial))
		return true;

	for (i = 0; i < ch->cmds.count; i++)
		if (covers(barrier, ch->cmds.all[i]))
			return true;
	return false;
}

/* Removes the barriers that have nothing left to wait for. */
void strait_barriers_review(struct strait_channel *ch)
{
	struct strait_barrier *barrier, *next;

	list_for_each_entry_safe(barrier, next, &ch->barriers, link) {
		if (is_pending(ch, barrier))
			continue;
		list_del(&barrier->link);
		strait_tmf_put(&barrier->cmd->task);
	}
}
