// SPDX-License-Identifier: GPL-2.0
/*
 * A command's way through the poller:
 *
 *   FREE -> WAITING -> [FETCHING] -> RUNNING -> REPLYING -> FREE
 *
 * A write is judged only when its data is in. Until then it is as good as still
 * on the wire, so a slow or dead initiator holds up nobody else's reset, and
 * the express lane and LIO start from the same place.
 */
#include <scsi/scsi_common.h>
#include <scsi/scsi_proto.h>

#include "core.h"
#include "trace.h"

#define ASC_INVALID_IU 0x0e
#define ASCQ_INVALID_FIELD_IN_COMMAND_IU 0x03
#define ASC_INVALID_FIELD_IN_CDB 0x24

static bool is_ordered(const struct strait_cmd *cmd)
{
	return cmd->req.task_attr == TCM_ORDERED_TAG;
}

static void release_data(struct strait_cmd *cmd)
{
	if (cmd->pooled)
		strait_stash_put(&cmd->ch->stash, cmd->data);
	cmd->pooled = false;
	cmd->data = NULL;
}

static void release_extents(struct strait_cmd *cmd)
{
	if (unlikely(cmd->extents != cmd->req.extents)) {
		kfree(cmd->extents);
		cmd->extents = cmd->req.extents;
	}
}

/* The caller has checked that there is a free command. */
static __always_inline struct strait_cmd *take_cmd(struct strait_channel *ch)
{
	struct strait_cmd *cmd = ch->free_cmds;
	struct strait_request *req = &cmd->req;

	ch->free_cmds = cmd->next;
	ch->nr_active++;
	cmd->kind = STRAIT_KIND_OTHER;
	cmd->cancelled = false;
	cmd->reply_mapped = false;
	cmd->data_in_length = 0;
	cmd->table_length = 0;

	req->outcome = STRAIT_OUTCOME_SILENT;
	req->status = SAM_STAT_GOOD;
	req->residual = 0;
	req->sense_length = 0;
	return cmd;
}

/* With @keep, the message stays with its command until the reply. */
void strait_cmd_receive(struct strait_channel *ch,
			struct strait_receive *receive, bool keep)
{
	struct strait_cmd *cmd = take_cmd(ch);
	struct strait_request *req = &cmd->req;

	cmd->receive = keep ? receive : NULL;
	cmd->serial = receive->serial;
	req->message.head = receive->head.vaddr;
	req->message.tail = receive->tail.vaddr;
	req->message.head_size = receive->sge[0].length;
	req->message.length = receive->length;

	trace_strait_receive(cmd, receive->length);
	ch->protocol->receive(req);
}

/* Gives the protocol a request for a message of its own, if one is free. */
void strait_cmd_prompt(struct strait_channel *ch)
{
	struct strait_cmd *cmd;

	ch->prompt_due = !ch->free_cmds;
	if (ch->prompt_due)
		return;

	cmd = take_cmd(ch);
	cmd->receive = NULL;
	cmd->serial = ch->rq.next_serial++;
	cmd->req.message = (struct strait_message){};
	ch->protocol->prompted(&cmd->req);
}

static noinline void end_own_request(struct strait_cmd *cmd)
{
	strait_cmd_restore_reply(cmd);
	if (cmd->req.last)
		strait_channel_close(cmd->ch);
}

void strait_cmd_free(struct strait_cmd *cmd)
{
	struct strait_channel *ch = cmd->ch;

	trace_strait_retire(cmd, cmd->data_in_length);
	release_data(cmd);
	release_extents(cmd);
	if (unlikely(cmd->req.outcome == STRAIT_OUTCOME_OWN))
		end_own_request(cmd);
	cmd->stage = STRAIT_STAGE_FREE;
	cmd->next = ch->free_cmds;
	ch->free_cmds = cmd;
	ch->nr_active--;
}

static __always_inline void count_outcome(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->req;
	struct strait_channel *ch = cmd->ch;

	if (req->outcome == STRAIT_OUTCOME_SILENT ||
	    req->status == SAM_STAT_TASK_ABORTED)
		strait_count(ch, STRAIT_COUNT_ABORTED, 1);
	else if (req->status != SAM_STAT_GOOD)
		strait_count(ch, STRAIT_COUNT_ERRORS, 1);
	else if (req->dir == DMA_TO_DEVICE)
		strait_count(ch, STRAIT_COUNT_WRITE_BYTES, req->length);
	else
		strait_count(ch, STRAIT_COUNT_READ_BYTES, cmd->data_in_length);
}

static __always_inline void complete_cmd(struct strait_cmd *cmd)
{
	trace_strait_complete(cmd);
	if (cmd->kind == STRAIT_KIND_SCSI)
		count_outcome(cmd);
	if (unlikely(cmd->unsolicited.total))
		strait_unsolicited_forget(cmd);
	if (!cmd->data_in_length)
		release_data(cmd);
	cmd->stage = STRAIT_STAGE_REPLYING;
	strait_send_reply(cmd);
}

static void accept_as_command(struct strait_cmd *cmd)
{
	if (cmd->kind == STRAIT_KIND_SCSI)
		return;
	cmd->kind = STRAIT_KIND_SCSI;
	strait_count(cmd->ch, STRAIT_COUNT_COMMANDS, 1);
}

void strait_cmd_set_sense(struct strait_cmd *cmd, bool descriptor_format,
			  u8 key, u8 asc, u8 ascq)
{
	struct strait_request *req = &cmd->req;

	memset(req->sense, 0, sizeof(req->sense));
	scsi_build_sense_buffer(descriptor_format, req->sense, key, asc, ascq);
	req->sense_length = req->sense[SPC_ADD_SENSE_LEN_OFFSET] + 8;
	req->status = SAM_STAT_CHECK_CONDITION;
}

void strait_request_reject(struct strait_request *req, enum strait_rejection why)
{
	struct strait_cmd *cmd = to_strait_cmd(req);

	accept_as_command(cmd);
	req->outcome = STRAIT_OUTCOME_STATUS;
	switch (why) {
	case STRAIT_REJECT_BUSY:
		req->status = SAM_STAT_BUSY;
		break;
	case STRAIT_REJECT_CDB:
		strait_cmd_set_sense(cmd, false, ILLEGAL_REQUEST,
				     ASC_INVALID_FIELD_IN_CDB, 0);
		break;
	case STRAIT_REJECT_BUFFER:
		strait_cmd_set_sense(cmd, false, ILLEGAL_REQUEST, ASC_INVALID_IU,
				     ASCQ_INVALID_FIELD_IN_COMMAND_IU);
		break;
	}
	complete_cmd(cmd);
}
EXPORT_SYMBOL_GPL(strait_request_reject);

void strait_request_discard(struct strait_request *req)
{
	complete_cmd(to_strait_cmd(req));
}
EXPORT_SYMBOL_GPL(strait_request_discard);

void strait_request_fail(struct strait_request *req, const char *fault)
{
	strait_channel_fail(to_strait_cmd(req)->ch, "%s (%u bytes received)",
			    fault, req->message.length);
	strait_request_discard(req);
}
EXPORT_SYMBOL_GPL(strait_request_fail);

void strait_request_answer(struct strait_request *req)
{
	req->outcome = STRAIT_OUTCOME_OWN;
	complete_cmd(to_strait_cmd(req));
}
EXPORT_SYMBOL_GPL(strait_request_answer);

void strait_request_hold(struct strait_request *req)
{
	req->outcome = STRAIT_OUTCOME_OWN;
	to_strait_cmd(req)->stage = STRAIT_STAGE_RUNNING;
}
EXPORT_SYMBOL_GPL(strait_request_hold);

void strait_request_release(struct strait_request *req)
{
	strait_cmd_hand_back(to_strait_cmd(req));
}
EXPORT_SYMBOL_GPL(strait_request_release);

struct strait_extent *strait_request_extents(struct strait_request *req,
					     u32 count)
{
	struct strait_cmd *cmd = to_strait_cmd(req);
	struct strait_extent *extents;

	if (likely(count <= STRAIT_INLINE_EXTENTS))
		return cmd->req.extents;

	extents = kmalloc_array(count, sizeof(*extents),
				GFP_NOWAIT | __GFP_NOWARN);
	if (extents)
		cmd->extents = extents;
	return extents;
}
EXPORT_SYMBOL_GPL(strait_request_extents);

void strait_request_submit(struct strait_request *req)
{
	struct strait_cmd *cmd = to_strait_cmd(req);
	struct strait_channel *ch = cmd->ch;

	if (unlikely(req->length > STRAIT_MAX_TRANSFER))
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);
	if (unlikely(req->cdb[0] == VARIABLE_LENGTH_CMD &&
		     scsi_command_size(req->cdb) > STRAIT_MAX_CDB))
		return strait_request_reject(req, STRAIT_REJECT_CDB);

	if (unlikely(cmd->stage == STRAIT_STAGE_FETCHING)) {
		/* Back with its table, it is older than all that wait. */
		release_data(cmd);
		strait_queue_insert(&ch->waiting, &ch->waiting.first, cmd);
	} else {
		accept_as_command(cmd);
		strait_queue_append(&ch->waiting, cmd);
	}
	cmd->stage = STRAIT_STAGE_WAITING;
	ch->nr_arrived++;
}
EXPORT_SYMBOL_GPL(strait_request_submit);

void strait_request_fetch_table(struct strait_request *req,
				const struct strait_extent *table)
{
	struct strait_cmd *cmd = to_strait_cmd(req);

	if (table->length > STRAIT_MAX_TABLE)
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);

	cmd->req.extents[0] = *table;
	cmd->table_length = table->length;
	strait_count(cmd->ch, STRAIT_COUNT_TABLES_FETCHED, 1);
	strait_request_submit(req);
}
EXPORT_SYMBOL_GPL(strait_request_fetch_table);

static __always_inline void run(struct strait_cmd *cmd)
{
	struct strait_channel *ch = cmd->ch;
	enum strait_verdict verdict;

	cmd->stage = STRAIT_STAGE_RUNNING;
	verdict = strait_express_try(cmd);
	trace_strait_start(cmd, verdict);

	if (likely(verdict == STRAIT_ADMITTED)) {
		strait_count(ch, STRAIT_COUNT_EXPRESS, 1);
		ch->lio_streak = 0;
		strait_disk_submit(cmd);
		return;
	}

	strait_stat_add(ch->stats.refused[verdict], 1);
	/* A reset caught it while it was being judged. */
	if (unlikely(cmd->on_books))
		return strait_cmd_returned(cmd, NULL);

	ch->nr_ordered_running += is_ordered(cmd);
	ch->lio_streak++;
	llist_add(&cmd->node, &ch->for_worker);
	ch->worker_due = true;
}

static bool get_data(struct strait_cmd *cmd)
{
	u32 bytes = cmd->table_length ?: cmd->req.length;

	if (cmd->req.immediate) {
		strait_count(cmd->ch, STRAIT_COUNT_IMMEDIATE, 1);
		cmd->data = &cmd->receive->tail;
	} else if (bytes <= PAGE_SIZE) {
		cmd->data = &cmd->page;
	} else {
		cmd->data = strait_stash_get(&cmd->ch->stash, bytes);
		cmd->pooled = cmd->data;
	}
	return cmd->data;
}

static void start(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->req;
	u32 to_fetch = cmd->table_length;

	if (!to_fetch && req->dir == DMA_TO_DEVICE && !req->immediate)
		to_fetch = req->length;
	if (!to_fetch)
		return run(cmd);

	cmd->stage = STRAIT_STAGE_FETCHING;
	cmd->ch->nr_fetching++;
	cmd->ch->nr_ordered_fetching += is_ordered(cmd);
	if (cmd->unsolicited.total)
		strait_unsolicited_start(cmd);
	else
		strait_send_fetch(cmd, 0, to_fetch);
}

/* Starts waiting commands in order, as far as buffers and ordering allow. */
void strait_cmds_start(struct strait_channel *ch)
{
	u64 held_luns = READ_ONCE(ch->session->held_luns);
	struct strait_cmd *cmd, **at = &ch->waiting.first;

	if (unlikely(READ_ONCE(ch->closing)))
		return;

	ch->nr_arrived = 0;
	while ((cmd = *at)) {
		if (unlikely(held_luns) &&
		    held_luns & strait_lun_bit(cmd->req.lun)) {
			at = &cmd->next;
			continue;
		}
		/* Nothing may pass an ORDERED command, nor be passed by it. */
		if (unlikely(ch->nr_ordered_fetching ||
			     (is_ordered(cmd) && ch->nr_fetching)))
			break;
		if (unlikely(!get_data(cmd)))
			return;
		strait_queue_remove(&ch->waiting, at);
		start(cmd);
	}

	if (unlikely(ch->stash.wanted))
		strait_stash_stop_waiting(&ch->stash);
}

void strait_cmd_fetched(struct strait_cmd *cmd)
{
	struct strait_channel *ch = cmd->ch;
	struct strait_message table;

	ch->nr_fetching--;
	ch->nr_ordered_fetching -= is_ordered(cmd);

	if (unlikely(cmd->cancelled))
		return complete_cmd(cmd);
	if (likely(!cmd->table_length))
		return run(cmd);

	table = (struct strait_message){
		.head = cmd->data->vaddr,
		.head_size = cmd->table_length,
		.length = cmd->table_length,
	};
	cmd->table_length = 0;
	ch->protocol->table_fetched(&cmd->req, &table);
}

/**
 * strait_cmd_returned() - go on with a command that was handed back
 * @cmd: the command
 * @next: the one that the poller will pass next, or NULL
 */
void strait_cmd_returned(struct strait_cmd *cmd, struct strait_cmd *next)
{
	if (cmd->on_books) {
		if (unlikely(cmd->would_block))
			return strait_disk_defer(cmd);
		/* Unless an aborter still has it, and will hand it back. */
		if (unlikely(!strait_books_leave(cmd, next)))
			return;
	} else if (cmd->kind == STRAIT_KIND_SCSI) {
		cmd->ch->nr_ordered_running -= is_ordered(cmd);
	}
	complete_cmd(cmd);
}

void strait_cmds_drop_cancelled(struct strait_channel *ch)
{
	struct strait_cmd *cmd, **at = &ch->waiting.first;

	while ((cmd = *at)) {
		if (!cmd->cancelled) {
			at = &cmd->next;
			continue;
		}
		strait_queue_remove(&ch->waiting, at);
		complete_cmd(cmd);
	}
	strait_unsolicited_drop_cancelled(ch);
}
