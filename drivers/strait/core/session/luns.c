// SPDX-License-Identifier: GPL-2.0
/*
 * A session's LUNs: their counters, and the size that the initiator knows each by.
 *
 * Each channel counts for itself, so that no cache line is shared. Its counters
 * stay when it closes, and the next channel goes on with them. Only a LUN that is
 * mapped gets any, so an initiator cannot make them grow without bound.
 */
#include <scsi/scsi_common.h>
#include <scsi/scsi_proto.h>

#include "internal.h"

#define ASC_PARAMETERS_CHANGED 0x2a
#define ASCQ_CAPACITY_DATA_HAS_CHANGED 0x09

/* A poller must not wait for memory. */
#define GFP_POLLER (GFP_NOWAIT | __GFP_NOWARN)

static struct strait_lun *find_or_add_lun(struct xarray *luns, u64 number,
					  const struct strait_lun_size *size)
{
	struct strait_lun *lun = xa_load(luns, number);

	if (lun)
		return lun;
	lun = kzalloc(sizeof(*lun), GFP_POLLER);
	if (!lun)
		return NULL;
	lun->reported = *size;
	if (!__xa_insert(luns, number, lun, GFP_POLLER))
		return lun;
	kfree(lun);
	return NULL;
}

static struct strait_lun_stats *take_stats(struct strait_lun *lun,
					   const struct strait_channel *ch)
{
	struct strait_lun_stats *stats, *unused = NULL;

	for (stats = lun->stats; stats; stats = stats->next) {
		if (stats->channel == ch)
			return stats;
		if (!stats->channel)
			unused = stats;
	}

	stats = unused ?: kzalloc_node(sizeof(*stats), GFP_POLLER, ch->qp.node);
	if (!stats)
		return NULL;
	if (!unused) {
		stats->lun = lun;
		stats->next = lun->stats;
		lun->stats = stats;
	}
	stats->channel = ch;
	return stats;
}

/* In the poller. Gives the nexus counters of its own, if its LUN is mapped. */
int strait_lun_attach(struct strait_channel *ch, struct strait_nexus *nexus)
{
	struct xarray *luns = &ch->session->luns;
	struct strait_lun_size size;
	struct strait_lun *lun;

	if (!strait_lio_lun_size(ch->lio.se_sess, nexus->lun, &size))
		return 0;

	xa_lock(luns);
	lun = find_or_add_lun(luns, nexus->lun, &size);
	if (lun)
		nexus->stats = take_stats(lun, ch) ?: nexus->stats;
	nexus->lio.nr_blocks = lun ? lun->reported.nr_blocks : size.nr_blocks;
	xa_unlock(luns);
	return nexus->stats->lun ? 0 : -ENOMEM;
}

/* Every command of the channel has ended, and none has been freed yet. */
void strait_luns_leave(struct strait_channel *ch)
{
	struct xarray *luns = &ch->session->luns;
	struct strait_lun_stats *stats;
	struct strait_lun *lun;
	unsigned long number;

	xa_for_each(luns, number, lun) {
		xa_lock(luns);
		for (stats = lun->stats; stats; stats = stats->next)
			if (stats->channel == ch)
				stats->channel = NULL;
		xa_unlock(luns);
	}
}

void strait_luns_free(struct strait_session *session)
{
	struct strait_lun_stats *stats, *next;
	struct strait_lun *lun;
	unsigned long number;

	xa_for_each(&session->luns, number, lun) {
		for (stats = lun->stats; stats; stats = next) {
			next = stats->next;
			kfree(stats);
		}
		kfree(lun);
	}
	xa_destroy(&session->luns);
}

/* Every host meets these, and just tries again. */
static bool is_unit_attention(const struct strait_request *req)
{
	struct scsi_sense_hdr sense;

	return scsi_normalize_sense(req->sense, req->sense_length, &sense) &&
	       sense.sense_key == UNIT_ATTENTION;
}

static u32 bytes_moved(const struct strait_task *task)
{
	if (task->is_protected)
		return strait_protected_bytes(&task->protection);
	return task->req.dir == DMA_TO_DEVICE ? task->req.length :
						task->data_in_length;
}

/* For a SCSI command that has its outcome, unless it is an express one that went well. */
void strait_lun_count(const struct strait_cmd *cmd)
{
	const struct strait_request *req = &cmd->task.req;
	enum strait_operation operation = STRAIT_OPERATION_OTHER;
	struct strait_operation_stats *stats;

	/* One that is rejected at once still has the nexus of its last use. */
	if (!cmd->task.queue || nexus_of(cmd)->lun != req->lun)
		return;
	if (strait_opcode_kinds[req->cdb[0]] == STRAIT_OPCODE_TRANSFER)
		operation = req->dir == DMA_TO_DEVICE ? STRAIT_OPERATION_WRITE :
							STRAIT_OPERATION_READ;
	stats = &nexus_of(cmd)->stats->of[operation];

	strait_count_latency(stats, ktime_get_ns() - cmd->received_ns);
	if (req->outcome == STRAIT_OUTCOME_STATUS && req->status == SAM_STAT_GOOD)
		u64_stats_add(&stats->bytes, bytes_moved(&cmd->task));
	else if (!is_unit_attention(req))
		u64_stats_inc(&stats->errors);
}

/**
 * strait_lun_reports_new_size() - answer with a unit attention, if one is due
 * @cmd: a command that LIO is about to get
 *
 * LIO has none for this. The lane refuses a command whose nexus has yet to hear
 * of the new size, so that comes here too.
 *
 * Return: whether @cmd has its outcome. Of a session's channels, one reports.
 */
bool strait_lun_reports_new_size(struct strait_cmd *cmd)
{
	struct strait_nexus *nexus = nexus_of(cmd);
	struct xarray *luns = &cmd->ch->session->luns;
	struct strait_lun *lun = nexus->stats->lun;
	u8 opcode = cmd->task.req.cdb[0];
	struct strait_lun_size size;
	bool changed;

	if (opcode == INQUIRY || opcode == REPORT_LUNS ||
	    opcode == REQUEST_SENSE ||
	    !strait_lio_lun_size(cmd->ch->lio.se_sess, nexus->lun, &size))
		return false;

	nexus->lio.nr_blocks = size.nr_blocks;
	if (!lun || (READ_ONCE(lun->reported.nr_blocks) == size.nr_blocks &&
		     READ_ONCE(lun->reported.store) == size.store))
		return false;

	xa_lock(luns);
	/* LIO has its own for a number that has passed to another disk. */
	changed = lun->reported.store == size.store &&
		  lun->reported.nr_blocks != size.nr_blocks;
	WRITE_ONCE(lun->reported.store, size.store);
	WRITE_ONCE(lun->reported.nr_blocks, size.nr_blocks);
	xa_unlock(luns);
	if (!changed)
		return false;

	cmd->task.req.outcome = STRAIT_OUTCOME_STATUS;
	strait_task_set_sense(&cmd->task, size.descriptor_sense, UNIT_ATTENTION,
			      ASC_PARAMETERS_CHANGED,
			      ASCQ_CAPACITY_DATA_HAS_CHANGED);
	return true;
}

static void add_counters(u64_stats_t *sum, const u64_stats_t *part, size_t count)
{
	while (count--)
		u64_stats_add(sum++, u64_stats_read(part++));
}

static void add_operation(struct strait_operation_stats *sum,
			  const struct strait_operation_stats *part)
{
	add_counters(&sum->bytes, &part->bytes, 1);
	add_counters(&sum->ns, &part->ns, 1);
	add_counters(&sum->errors, &part->errors, 1);
	add_counters(sum->latencies, part->latencies, STRAIT_NR_LATENCIES);
}

/* Beside the poller, as watch.c does it. */
static void add_commands(struct strait_lun_totals *totals,
			 const struct strait_channel *ch, u64 number)
{
	u32 i, count;

	rcu_read_lock();
	/* Pairs with strait_cmds_publish(). */
	count = smp_load_acquire(&ch->cmds.count);
	for (i = 0; i < count; i++) {
		const struct strait_cmd *cmd = ch->cmds.all[i];
		/* Pairs with set_running(). */
		enum strait_stage stage = smp_load_acquire(&cmd->stage);

		if (stage == STRAIT_STAGE_FREE ||
		    READ_ONCE(cmd->kind) != STRAIT_KIND_SCSI ||
		    READ_ONCE(cmd->task.req.lun) != number)
			continue;
		if (stage == STRAIT_STAGE_RUNNING)
			totals->running++;
		else if (stage != STRAIT_STAGE_REPLYING)
			totals->waiting++;
	}
	rcu_read_unlock();
}

/* For a LUN that is among the session's. Process context. */
void strait_lun_add_up(struct strait_session *session, unsigned long number,
		       struct strait_lun_totals *totals)
{
	struct strait_lun *lun = xa_load(&session->luns, number);
	struct strait_lun_stats *stats;
	int i;

	memset(totals, 0, sizeof(*totals));
	xa_lock(&session->luns);
	stats = lun->stats;
	xa_unlock(&session->luns);

	/* The list grows only at its head. */
	for (; stats; stats = stats->next) {
		for (i = 0; i < STRAIT_NR_OPERATIONS; i++)
			add_operation(&totals->of[i], &stats->of[i]);
		add_counters(totals->verdicts, stats->verdicts,
			     STRAIT_NR_VERDICTS);
		xa_lock(&session->luns);
		if (stats->channel)
			add_commands(totals, stats->channel, number);
		xa_unlock(&session->luns);
	}
}
