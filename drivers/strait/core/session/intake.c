// SPDX-License-Identifier: GPL-2.0
/*
 * Where a command starts: a message gets a free command, and the protocol decodes
 * it. While no command is free, messages wait in the backlog.
 */
#include <scsi/scsi_proto.h>

#include "internal.h"
#include "trace.h"

/* The caller has checked that there is a free command. */
static __always_inline struct strait_cmd *take_cmd(struct strait_channel *ch)
{
	struct strait_cmd *cmd =
		container_of(ch->cmds.free, struct strait_cmd, node);
	struct strait_request *req = &cmd->task.req;

	ch->cmds.free = cmd->node.next;
	ch->cmds.nr_active++;
	cmd->kind = STRAIT_KIND_OTHER;
	cmd->table_length = 0;
	cmd->task.cancelled = false;
	cmd->task.is_protected = false;
	cmd->task.data_in_length = 0;

	req->outcome = STRAIT_OUTCOME_SILENT;
	req->status = SAM_STAT_GOOD;
	req->residual = 0;
	req->sense_length = 0;
	return cmd;
}

/* With @keep, the message stays with its command until the reply. */
static __always_inline void decode(struct strait_channel *ch,
				   struct strait_receive *receive, bool keep)
{
	struct strait_cmd *cmd = take_cmd(ch);

	cmd->receive = keep ? receive : NULL;
	cmd->serial = receive->serial;
	cmd->received_ns = ch->lio.poller->polled_at;
	cmd->task.req.message = strait_receive_message(receive);

	trace_strait_receive(cmd, receive->length);
	ch->protocol->receive(&cmd->task.req);
}

static noinline void decode_shared(struct strait_channel *ch,
				   struct strait_receive *receive)
{
	decode(ch, receive, false);
	strait_srq_release(&ch->qp, receive);
}

static __always_inline void deliver(struct strait_channel *ch,
				    struct strait_receive *receive)
{
	if (strait_qp_shares_receives(&ch->qp))
		decode_shared(ch, receive);
	else
		decode(ch, receive, true);
}

static noinline void add_to_backlog(struct strait_channel *ch,
				    struct strait_receive *receive)
{
	list_add_tail(&receive->link, &ch->intake.backlog);
}

/* See &strait_qp_ops.received. */
void strait_intake_received(struct strait_qp *qp, struct strait_receive *receive)
{
	struct strait_channel *ch = channel_of(qp);

	strait_channel_mark_due(ch);
	receive->serial = ch->intake.next_serial++;
	if (likely(list_empty(&ch->intake.backlog) && ch->cmds.free))
		deliver(ch, receive);
	else
		add_to_backlog(ch, receive);
}

/* Passes on the messages that were waiting for a free command. */
void strait_intake_resume(struct strait_channel *ch)
{
	struct strait_receive *receive, *next;

	list_for_each_entry_safe(receive, next, &ch->intake.backlog, link) {
		if (!ch->cmds.free || !strait_channel_is_open(ch))
			break;
		list_del(&receive->link);
		deliver(ch, receive);
	}
}

void strait_intake_drop_backlog(struct strait_channel *ch)
{
	struct strait_receive *receive, *next;

	if (strait_qp_shares_receives(&ch->qp))
		list_for_each_entry_safe(receive, next, &ch->intake.backlog,
					 link)
			strait_srq_release(&ch->qp, receive);
	INIT_LIST_HEAD(&ch->intake.backlog);
}

void strait_channel_prompt(struct strait_channel *ch)
{
	strait_channel_kick(ch, STRAIT_EVENT_PROMPT);
}
EXPORT_SYMBOL_GPL(strait_channel_prompt);

/* Gives the protocol a request for a message of its own, if one is free. */
void strait_intake_prompt(struct strait_channel *ch)
{
	struct strait_cmd *cmd;

	ch->intake.prompt_due = !ch->cmds.free;
	if (ch->intake.prompt_due)
		return;

	cmd = take_cmd(ch);
	cmd->receive = NULL;
	cmd->serial = ch->intake.next_serial++;
	cmd->task.req.message = (struct strait_message){};
	ch->protocol->prompted(&cmd->task.req);
}
