// SPDX-License-Identifier: GPL-2.0
/*
 * Nexuses: what waits, waits by the LUN, so a disk that hangs holds up no other.
 *
 * Queries touch no medium, and are how an initiator finds its LUNs and checks
 * its paths. They have a second nexus, which no disk, hold or limit delays.
 * Only an ORDERED command keeps the two in step.
 *
 * A command stays attached to its nexus after it has ended, since its next use
 * is likely to be for the same. So a channel needs no more nexuses than it can
 * have commands, and makes them all at its login.
 */
#include <scsi/scsi_proto.h>

#include "internal.h"

const u8 strait_opcode_kinds[256] = {
	[READ_10] = STRAIT_OPCODE_TRANSFER,
	[WRITE_10] = STRAIT_OPCODE_TRANSFER,
	[READ_12] = STRAIT_OPCODE_TRANSFER,
	[WRITE_12] = STRAIT_OPCODE_TRANSFER,
	[READ_16] = STRAIT_OPCODE_TRANSFER,
	[WRITE_16] = STRAIT_OPCODE_TRANSFER,
	[TEST_UNIT_READY] = STRAIT_OPCODE_QUERY,
	[REQUEST_SENSE] = STRAIT_OPCODE_QUERY,
	[INQUIRY] = STRAIT_OPCODE_QUERY,
	[MODE_SENSE] = STRAIT_OPCODE_QUERY,
	[READ_CAPACITY] = STRAIT_OPCODE_QUERY,
	[LOG_SENSE] = STRAIT_OPCODE_QUERY,
	[MODE_SENSE_10] = STRAIT_OPCODE_QUERY,
	[PERSISTENT_RESERVE_IN] = STRAIT_OPCODE_QUERY,
	[SERVICE_ACTION_IN_16] = STRAIT_OPCODE_QUERY,
	[REPORT_LUNS] = STRAIT_OPCODE_QUERY,
	[MAINTENANCE_IN] = STRAIT_OPCODE_QUERY,
};

size_t strait_nexuses_memory(u32 nr_cmds)
{
	return array_size(nr_cmds, sizeof(struct strait_nexus));
}

int strait_nexuses_alloc(struct strait_channel *ch, u32 nr_cmds)
{
	ch->nexuses.all = kvzalloc_node(strait_nexuses_memory(nr_cmds),
					GFP_KERNEL, ch->qp.node);
	ch->nexuses.size = nr_cmds;
	return ch->nexuses.all ? 0 : -ENOMEM;
}

static struct strait_nexus *first_use(struct strait_channel *ch)
{
	struct strait_nexus *nexus = &ch->nexuses.all[ch->nexuses.count];

	strait_queue_init(&nexus->waiting);
	strait_lio_queue_init(&nexus->lio, ch->lio.poller);
	nexus->cache.user = &ch->pool_user;
	ch->nexuses.count++;
	return nexus;
}

/* There is one, since the command that asks has let go of its own. */
static struct strait_nexus *reuse(struct strait_channel *ch)
{
	struct strait_nexus_set *set = &ch->nexuses;
	struct strait_nexus *nexus;

	do {
		set->last_reused = (set->last_reused + 1) % set->size;
		nexus = &set->all[set->last_reused];
	} while (nexus->nr_attached);

	hash_del(&nexus->link);
	strait_cache_empty(&nexus->cache);
	nexus->hold.generation = 0;
	nexus->limits.generation = 0;
	return nexus;
}

static struct strait_nexus *find_or_add(struct strait_channel *ch, u64 lun,
					bool for_queries)
{
	struct strait_nexus_set *set = &ch->nexuses;
	struct strait_nexus *nexus;

	hash_for_each_possible(set->by_lun, nexus, link, lun)
		if (nexus->lun == lun && nexus->for_queries == for_queries)
			return nexus;

	nexus = set->count < set->size ? first_use(ch) : reuse(ch);
	nexus->lun = lun;
	nexus->for_queries = for_queries;
	nexus->stats = &ch->uncounted;
	hash_add(set->by_lun, &nexus->link, lun);
	return nexus;
}

void strait_nexus_detach(struct strait_cmd *cmd)
{
	if (cmd->task.queue)
		nexus_of(cmd)->nr_attached--;
	cmd->task.queue = NULL;
}

/* Attaches the command to one of its LUN's two nexuses. */
struct strait_nexus *strait_nexus_attach(struct strait_cmd *cmd, bool as_query)
{
	struct strait_nexus *nexus;

	strait_nexus_detach(cmd);
	nexus = find_or_add(cmd->ch, cmd->task.req.lun, as_query);
	nexus->nr_attached++;
	cmd->task.queue = &nexus->lio;
	return nexus;
}

/* Whether @other is an older command for the same LUN, and has yet to end. */
static bool precedes(const struct strait_cmd *other,
		     const struct strait_cmd *cmd)
{
	return other->stage != STRAIT_STAGE_FREE &&
	       other->stage != STRAIT_STAGE_REPLYING &&
	       other->kind == STRAIT_KIND_SCSI && other->serial < cmd->serial &&
	       other->task.req.lun == cmd->task.req.lun;
}

static bool follows_ordered(const struct strait_cmd *cmd)
{
	const struct strait_cmd_set *cmds = &cmd->ch->cmds;
	u32 i;

	for (i = 0; i < cmds->count; i++)
		if (precedes(cmds->all[i], cmd) &&
		    strait_task_is_ordered(&cmds->all[i]->task))
			return true;
	return false;
}

/* For an ORDERED command, which must not pass those. */
bool strait_nexus_follows_query(const struct strait_cmd *cmd)
{
	const struct strait_cmd_set *cmds = &cmd->ch->cmds;
	u32 i;

	for (i = 0; i < cmds->count; i++)
		if (precedes(cmds->all[i], cmd) &&
		    nexus_of(cmds->all[i])->for_queries)
			return true;
	return false;
}

/* Attaches a SCSI command that has just come to the nexus that it waits in. */
struct strait_nexus *strait_nexus_choose(struct strait_cmd *cmd)
{
	const struct strait_request *req = &cmd->task.req;
	struct strait_nexus_set *set = &cmd->ch->nexuses;
	bool ordered = strait_task_is_ordered(&cmd->task);
	bool query = strait_opcode_kinds[req->cdb[0]] == STRAIT_OPCODE_QUERY &&
		     !ordered && req->dir != DMA_TO_DEVICE;

	set->has_had_ordered |= ordered;
	if (query && set->has_had_ordered)
		query = !follows_ordered(cmd);
	return strait_nexus_attach(cmd, query);
}

/* Answers the commands that wait in it, from the one at @at on. */
void strait_nexus_reject(struct strait_nexus *nexus, struct strait_node **at,
			 enum strait_rejection why)
{
	while (*at) {
		struct strait_cmd *cmd = waiting_cmd(*at);

		strait_queue_remove(&nexus->waiting, at);
		strait_request_reject(&cmd->task.req, why);
	}
}

/* As strait_cache_ask(). The pool charges the chunks to the LUN's store. */
struct strait_buffer *strait_nexus_ask_pool(struct strait_channel *ch,
					    struct strait_nexus *nexus,
					    u32 bytes, bool fetched)
{
	u32 store;

	if (nexus->for_queries ||
	    !strait_lio_backstore_index(ch->lio.se_sess, nexus->lun, &store))
		store = STRAIT_NO_STORE;
	return strait_cache_ask(&nexus->cache, bytes, fetched, store);
}

/* The pool has recalled the idle chunks of some. */
void strait_nexuses_trim(struct strait_channel *ch)
{
	struct strait_nexus *nexus;

	strait_for_each_nexus(nexus, ch)
		strait_cache_trim(&nexus->cache);
}

/* In the poller, when the channel starts nothing more. */
void strait_nexuses_stop(struct strait_channel *ch)
{
	struct strait_nexus *nexus;

	strait_for_each_nexus(nexus, ch) {
		strait_worker_stop_standing_in(&nexus->lio.worker);
		strait_cache_empty(&nexus->cache);
	}
}

/* Every command has ended. Sleeps. */
void strait_nexuses_free(struct strait_channel *ch)
{
	struct strait_nexus *nexus;

	strait_for_each_nexus(nexus, ch) {
		strait_cache_empty(&nexus->cache);
		strait_lio_queue_destroy(&nexus->lio);
	}
	kvfree(ch->nexuses.all);
}
