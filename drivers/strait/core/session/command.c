// SPDX-License-Identifier: GPL-2.0
/*
 * A command's way through the poller:
 *
 *   FREE -> WAITING -> [FETCHING] -> RUNNING -> REPLYING -> FREE
 *
 * intake.c takes the first step, and reply.c the last. run.c has the commands
 * that are RUNNING.
 *
 * A write is judged only when its data is in. Until then it is as good as still
 * on the wire, so a slow or dead initiator holds up nobody else's reset, and
 * the express lane and LIO start from the same place.
 */
#include <scsi/scsi_common.h>
#include <scsi/scsi_proto.h>

#include "internal.h"
#include "trace.h"

#define ASC_INVALID_IU 0x0e
#define ASCQ_INVALID_FIELD_IN_COMMAND_IU 0x03
#define ASC_INVALID_FIELD_IN_CDB 0x24

static __always_inline void accept_as_command(struct strait_cmd *cmd)
{
	cmd->kind = STRAIT_KIND_SCSI;
	strait_count(&cmd->ch->stats, STRAIT_COUNT_COMMANDS, 1);
}

void strait_request_reject(struct strait_request *req, enum strait_rejection why)
{
	struct strait_cmd *cmd = to_cmd(req);

	if (cmd->kind != STRAIT_KIND_SCSI)
		accept_as_command(cmd);
	req->outcome = STRAIT_OUTCOME_STATUS;
	switch (why) {
	case STRAIT_REJECT_BUSY:
		req->status = SAM_STAT_BUSY;
		break;
	case STRAIT_REJECT_QUEUE_FULL:
		req->status = SAM_STAT_TASK_SET_FULL;
		break;
	case STRAIT_REJECT_CDB:
		strait_task_set_sense(&cmd->task, false, ILLEGAL_REQUEST,
				      ASC_INVALID_FIELD_IN_CDB, 0);
		break;
	case STRAIT_REJECT_BUFFER:
		strait_task_set_sense(&cmd->task, false, ILLEGAL_REQUEST,
				      ASC_INVALID_IU,
				      ASCQ_INVALID_FIELD_IN_COMMAND_IU);
		break;
	}
	strait_cmd_complete(cmd);
}
EXPORT_SYMBOL_GPL(strait_request_reject);

void strait_request_discard(struct strait_request *req)
{
	strait_cmd_complete(to_cmd(req));
}
EXPORT_SYMBOL_GPL(strait_request_discard);

void strait_request_fail(struct strait_request *req, const char *fault)
{
	strait_channel_fail(to_cmd(req)->ch, "%s (%u bytes received)", fault,
			    req->message.length);
	strait_request_discard(req);
}
EXPORT_SYMBOL_GPL(strait_request_fail);

void strait_request_answer(struct strait_request *req)
{
	req->outcome = STRAIT_OUTCOME_OWN;
	strait_cmd_complete(to_cmd(req));
}
EXPORT_SYMBOL_GPL(strait_request_answer);

void strait_request_hold(struct strait_request *req)
{
	req->outcome = STRAIT_OUTCOME_OWN;
	to_cmd(req)->stage = STRAIT_STAGE_RUNNING;
}
EXPORT_SYMBOL_GPL(strait_request_hold);

void strait_request_release(struct strait_request *req)
{
	strait_task_hand_back(&to_cmd(req)->task);
}
EXPORT_SYMBOL_GPL(strait_request_release);

struct strait_extent *strait_request_extents(struct strait_request *req,
					     u32 count)
{
	struct strait_cmd *cmd = to_cmd(req);
	struct strait_extent *extents;

	if (likely(count <= STRAIT_INLINE_EXTENTS))
		return cmd->task.req.extents;

	extents = kmalloc_array(count, sizeof(*extents),
				GFP_NOWAIT | __GFP_NOWARN);
	if (extents)
		cmd->transfer.extents = extents;
	return extents;
}
EXPORT_SYMBOL_GPL(strait_request_extents);

static __always_inline void note_waiting(struct strait_cmd *cmd,
					 struct strait_nexus *nexus)
{
	struct strait_channel *ch = cmd->ch;

	if (!nexus->listed) {
		nexus->listed = true;
		strait_queue_append(&ch->start.nexuses, &nexus->node);
	}
	cmd->stage = STRAIT_STAGE_WAITING;
	ch->start.nr_arrived++;
}

static __always_inline void enqueue(struct strait_cmd *cmd,
				    struct strait_nexus *nexus)
{
	accept_as_command(cmd);
	strait_queue_append(&nexus->waiting, &cmd->node);
	note_waiting(cmd, nexus);
}

static noinline void submit_any(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->task.req;

	if (req->length > STRAIT_MAX_TRANSFER)
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);
	if (req->cdb[0] == VARIABLE_LENGTH_CMD &&
	    scsi_command_size(req->cdb) > STRAIT_MAX_CDB)
		return strait_request_reject(req, STRAIT_REJECT_CDB);
	if (cmd->stage != STRAIT_STAGE_FETCHING)
		return enqueue(cmd, strait_nexus_choose(cmd));

	/* Back with its table, it is older than all that wait. */
	strait_cmd_release_data(cmd);
	strait_queue_prepend(&nexus_of(cmd)->waiting, &cmd->node);
	note_waiting(cmd, nexus_of(cmd));
}

/* Whether it is a new, plain transfer, for the LUN that its last use was for. */
static __always_inline bool fits_its_nexus(const struct strait_cmd *cmd)
{
	const struct strait_request *req = &cmd->task.req;

	return cmd->task.queue && nexus_of(cmd)->lun == req->lun &&
	       !nexus_of(cmd)->for_queries &&
	       strait_opcode_kinds[req->cdb[0]] == STRAIT_OPCODE_TRANSFER &&
	       !strait_task_is_ordered(&cmd->task) &&
	       req->length <= STRAIT_MAX_TRANSFER &&
	       cmd->stage != STRAIT_STAGE_FETCHING;
}

void strait_request_submit(struct strait_request *req)
{
	struct strait_cmd *cmd = to_cmd(req);

	if (likely(fits_its_nexus(cmd)))
		enqueue(cmd, nexus_of(cmd));
	else
		submit_any(cmd);
}
EXPORT_SYMBOL_GPL(strait_request_submit);

void strait_request_fetch_table(struct strait_request *req,
				const struct strait_extent *table)
{
	struct strait_cmd *cmd = to_cmd(req);

	if (table->length > STRAIT_MAX_TABLE)
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);

	cmd->task.req.extents[0] = *table;
	cmd->table_length = table->length;
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TABLES_FETCHED, 1);
	strait_request_submit(req);
}
EXPORT_SYMBOL_GPL(strait_request_fetch_table);

/* Its data, if it writes, is in. */
static __always_inline void set_running(struct strait_cmd *cmd,
					struct strait_queue *ready)
{
	WRITE_ONCE(cmd->started, jiffies);
	/* Pairs with stuck_for(). */
	smp_store_release(&cmd->stage, STRAIT_STAGE_RUNNING);
	strait_queue_append(ready, &cmd->io.node);
}

static noinline bool get_chunks(struct strait_cmd *cmd, u32 bytes)
{
	struct strait_nexus *nexus = nexus_of(cmd);
	bool fetched = cmd->task.req.dir == DMA_TO_DEVICE;

	cmd->task.data =
		strait_cache_get(&nexus->cache, bytes, fetched) ?:
			strait_nexus_ask_pool(cmd->ch, nexus, bytes, fetched);
	cmd->task.pooled = cmd->task.data;
	return cmd->task.pooled;
}

static bool get_data(struct strait_cmd *cmd)
{
	u32 bytes = cmd->table_length ?: cmd->task.req.length;

	if (cmd->task.req.immediate) {
		strait_count(&cmd->ch->stats, STRAIT_COUNT_IMMEDIATE, 1);
		cmd->task.data = &cmd->receive->tail;
	} else if (bytes <= PAGE_SIZE) {
		cmd->task.data = &cmd->page;
	} else {
		return get_chunks(cmd, bytes);
	}
	return true;
}

/* Reads @bytes, not 0, to @offset in its data. Ends in strait_cmds_fetched(). */
void strait_cmd_fetch(struct strait_cmd *cmd, u32 offset, u32 bytes)
{
	trace_strait_fetch(cmd, bytes);
	if (unlikely(cmd->task.is_protected))
		strait_send_protected(&cmd->ch->qp, &cmd->transfer,
				      cmd->task.data, &cmd->task.protection);
	else
		strait_send_fetch(&cmd->ch->qp, &cmd->transfer, cmd->task.data,
				  offset, bytes);
}

static __always_inline void set_fetching(struct strait_cmd *cmd,
					 struct strait_nexus *nexus)
{
	cmd->stage = STRAIT_STAGE_FETCHING;
	nexus->nr_fetching++;
	nexus->nr_ordered_fetching += strait_task_is_ordered(&cmd->task);
}

/* For a protected read that has run. Ends in strait_cmds_fetched(), like a fetch. */
void strait_cmd_send_protected(struct strait_cmd *cmd)
{
	cmd->task.data_in_length = 0;
	set_fetching(cmd, nexus_of(cmd));
	strait_send_protected(&cmd->ch->qp, &cmd->transfer, cmd->task.data,
			      &cmd->task.protection);
}

/* A command that has nothing to fetch joins those in @ready. */
static void start(struct strait_cmd *cmd, struct strait_nexus *nexus,
		  struct strait_queue *ready)
{
	struct strait_request *req = &cmd->task.req;
	u32 to_fetch = cmd->table_length;

	if (!to_fetch && req->dir == DMA_TO_DEVICE && !req->immediate)
		to_fetch = req->length;
	if (!to_fetch)
		return set_running(cmd, ready);

	/* Its data may all be here, and then it runs at once. */
	if (cmd->data_out.total) {
		strait_cmds_run(cmd->ch, ready->first);
		strait_queue_init(ready);
	}
	set_fetching(cmd, nexus);
	if (cmd->data_out.total)
		strait_data_out_start(cmd);
	else
		strait_cmd_fetch(cmd, 0, to_fetch);
}

/* Nothing may pass an ORDERED command, nor be passed by it. */
static bool is_kept_in_order(const struct strait_cmd *cmd,
			     const struct strait_nexus *nexus)
{
	if (unlikely(strait_task_is_ordered(&cmd->task)))
		return nexus->nr_fetching || strait_nexus_follows_query(cmd);
	return unlikely(nexus->nr_ordered_fetching);
}

/* Starts its commands in order. Return: whether the next one waits for the pool. */
static bool start_waiting(struct strait_channel *ch, struct strait_nexus *nexus)
{
	bool needs_pool = false;
	struct strait_queue ready;

	/* Whoever waits for a LUN's writes to end finds them by its counters. */
	if (unlikely(nexus->stats == &ch->uncounted) &&
	    strait_lun_attach(ch, nexus) && !nexus->for_queries)
		strait_nexus_reject(nexus, &nexus->waiting.first,
				    STRAIT_REJECT_BUSY);
	if (unlikely(READ_ONCE(ch->session->holds)) &&
	    strait_nexus_is_held(ch, nexus))
		return false;

	strait_queue_init(&ready);
	while (nexus->waiting.first) {
		struct strait_cmd *cmd = waiting_cmd(nexus->waiting.first);

		if (is_kept_in_order(cmd, nexus) ||
		    (static_branch_unlikely(&strait_limits_exist) &&
		     strait_throttle_delays(ch, nexus)))
			break;
		needs_pool = !get_data(cmd);
		if (unlikely(needs_pool))
			break;
		strait_queue_remove(&nexus->waiting, &nexus->waiting.first);
		start(cmd, nexus, &ready);
	}
	strait_cmds_run(ch, ready.first);
	return needs_pool;
}

/* Starts all that holds, ordering, limits and the pool allow. */
void strait_cmds_start(struct strait_channel *ch)
{
	struct strait_node **at = &ch->start.nexuses.first;

	if (unlikely(!strait_channel_is_open(ch)))
		return;

	ch->start.nr_arrived = 0;
	while (*at) {
		struct strait_nexus *nexus =
			container_of(*at, struct strait_nexus, node);

		/* It may have asked for a command that has been aborted since. */
		if (!start_waiting(ch, nexus) && unlikely(nexus->cache.wanted))
			strait_cache_empty(&nexus->cache);
		if (unlikely(nexus->waiting.first)) {
			at = &nexus->node.next;
			continue;
		}
		nexus->listed = false;
		strait_queue_remove(&ch->start.nexuses, at);
	}
	if (unlikely(ch->data_out.nr_kept))
		strait_data_out_refuse_excess(ch);
}

/* A write that may run now joins those in @ready. */
static void end_fetching(struct strait_cmd *cmd, struct strait_queue *ready)
{
	struct strait_nexus *nexus = nexus_of(cmd);
	struct strait_message table;

	nexus->nr_fetching--;
	nexus->nr_ordered_fetching -= strait_task_is_ordered(&cmd->task);

	if (unlikely(cmd->task.is_protected) && strait_protection_moved(cmd))
		return strait_cmd_complete(cmd);
	if (unlikely(cmd->task.cancelled))
		return strait_cmd_complete(cmd);
	if (likely(!cmd->table_length))
		return set_running(cmd, ready);

	table = (struct strait_message){
		.head = cmd->task.data->vaddr,
		.head_size = cmd->table_length,
		.length = cmd->table_length,
	};
	cmd->table_length = 0;
	cmd->ch->protocol->table_fetched(&cmd->task.req, &table);
}

void strait_cmd_fetched(struct strait_cmd *cmd)
{
	struct strait_queue ready;

	strait_queue_init(&ready);
	end_fetching(cmd, &ready);
	strait_cmds_run(cmd->ch, ready.first);
}

/**
 * strait_cmds_fetched() - the same, for commands whose fetches have ended together
 * @transfers: a chain of transfers that are done, of which the first is a fetch
 *
 * Return: the rest of the chain, from the first that is no fetch of that nexus.
 */
struct strait_node *strait_cmds_fetched(struct strait_node *transfers)
{
	struct strait_cmd *cmd = transferring_cmd(transfers);
	struct strait_nexus *nexus = nexus_of(cmd);
	struct strait_channel *ch = cmd->ch;
	struct strait_queue ready;

	strait_queue_init(&ready);
	while (transfers) {
		cmd = transferring_cmd(transfers);
		if (cmd->stage != STRAIT_STAGE_FETCHING ||
		    nexus_of(cmd) != nexus)
			break;
		transfers = transfers->next;
		end_fetching(cmd, &ready);
	}
	strait_cmds_run(ch, ready.first);
	return transfers;
}

static void drop_cancelled(struct strait_nexus *nexus)
{
	struct strait_node **at = &nexus->waiting.first;

	while (*at) {
		struct strait_cmd *cmd = waiting_cmd(*at);

		if (!cmd->task.cancelled) {
			at = &cmd->node.next;
			continue;
		}
		strait_queue_remove(&nexus->waiting, at);
		strait_cmd_complete(cmd);
	}
}

void strait_cmds_drop_cancelled(struct strait_channel *ch)
{
	struct strait_node *node;

	for (node = ch->start.nexuses.first; node; node = node->next)
		drop_cancelled(container_of(node, struct strait_nexus, node));
	strait_data_out_drop_cancelled(ch);
}
