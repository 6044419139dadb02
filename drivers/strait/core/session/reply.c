// SPDX-License-Identifier: GPL-2.0
/* Where a command ends: its reply is encoded, is sent, and frees it. */
#include <scsi/scsi_proto.h>

#include "internal.h"
#include "trace.h"

static struct strait_cmd *from_transfer(struct strait_transfer *transfer)
{
	return container_of(transfer, struct strait_cmd, transfer);
}

static noinline void end_own_request(struct strait_cmd *cmd)
{
	strait_cmd_restore_reply(cmd);
	if (cmd->task.req.last)
		strait_channel_close(cmd->ch);
}

static __always_inline void free_cmd(struct strait_channel *ch,
				     struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->task.req;

	trace_strait_retire(cmd, cmd->task.data_in_length);
	strait_cmd_release_data(cmd);
	if (unlikely(cmd->transfer.extents != req->extents)) {
		kfree(cmd->transfer.extents);
		cmd->transfer.extents = req->extents;
	}
	if (unlikely(req->outcome == STRAIT_OUTCOME_OWN))
		end_own_request(cmd);
	cmd->stage = STRAIT_STAGE_FREE;
	cmd->node.next = ch->cmds.free;
	ch->cmds.free = &cmd->node;
	ch->cmds.nr_active--;
}

noinline void strait_cmd_free(struct strait_cmd *cmd)
{
	free_cmd(cmd->ch, cmd);
}

/* See &strait_qp_ops.encode. */
u32 strait_reply_encode(struct strait_qp *qp, struct strait_transfer *transfer)
{
	struct strait_cmd *cmd = from_transfer(transfer);
	struct strait_request *req = &cmd->task.req;
	u32 length = channel_of(qp)->protocol->reply(req, transfer->reply.vaddr);

	trace_strait_respond(cmd, length);
	if (likely(cmd->receive))
		strait_recv_release(qp, cmd->receive);

	transfer->invalidate = req->invalidate;
	/* Others may need its chunks, and a protocol may close after its reply. */
	transfer->signal = cmd->task.pooled || cmd->kind == STRAIT_KIND_OTHER;
	if (unlikely(!length))
		strait_cmd_free(cmd);
	return length;
}

/* See &strait_qp_ops.done. */
void strait_transfers_done(struct strait_qp *qp, struct strait_node *transfers)
{
	struct strait_channel *ch = channel_of(qp);

	/*
	 * A drained channel gets here within its turn. It may be freed after that
	 * turn, and so must not go on the poller's list again.
	 */
	if (likely(strait_channel_is_open(ch)))
		strait_channel_mark_due(ch);

	while (transfers) {
		struct strait_cmd *cmd = transferring_cmd(transfers);

		if (cmd->stage == STRAIT_STAGE_FETCHING) {
			transfers = strait_cmds_fetched(transfers);
			continue;
		}
		transfers = transfers->next;
		free_cmd(ch, cmd);
	}
}

/**
 * strait_reply_withdraw() - make a read end silently whose data is still queued
 * @cmd: a command that is REPLYING
 *
 * An abort then need not wait for all the data that is ahead of its victim.
 *
 * Return: false if it is no such read, or if some of its data has been posted.
 */
bool strait_reply_withdraw(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->task.req;
	struct strait_channel *ch = cmd->ch;

	/* Sense, in either form, could be a unit attention, which must not get lost. */
	if (!cmd->task.data_in_length || req->status != SAM_STAT_GOOD ||
	    req->cdb[0] == REQUEST_SENSE ||
	    !strait_send_withdraw(&ch->qp, &cmd->transfer))
		return false;

	strait_count(&ch->stats, STRAIT_COUNT_ABORTED, 1);
	req->outcome = STRAIT_OUTCOME_SILENT;
	cmd->task.data_in_length = 0;
	strait_send_urgent(&ch->qp, &cmd->transfer);
	return true;
}
