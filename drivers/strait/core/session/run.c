// SPDX-License-Identifier: GPL-2.0
/*
 * Commands that are RUNNING: they go to the express lane or to LIO, come back, and
 * have their reply queued. Those of one nexus that start or end together pass the
 * lane's admission and LIO's tracking as one run.
 */
#include <scsi/scsi_proto.h>

#include "internal.h"
#include "trace.h"

static __always_inline void count_bytes(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->task.req;
	struct strait_channel *ch = cmd->ch;

	if (req->dir == DMA_TO_DEVICE)
		strait_count(&ch->stats, STRAIT_COUNT_WRITE_BYTES, req->length);
	else
		strait_count(&ch->stats, STRAIT_COUNT_READ_BYTES,
			     cmd->task.data_in_length);
}

static void count_outcome(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->task.req;

	if (req->outcome == STRAIT_OUTCOME_SILENT ||
	    req->status == SAM_STAT_TASK_ABORTED)
		strait_count(&cmd->ch->stats, STRAIT_COUNT_ABORTED, 1);
	else if (req->status != SAM_STAT_GOOD)
		strait_count(&cmd->ch->stats, STRAIT_COUNT_ERRORS, 1);
	else
		count_bytes(cmd);
	strait_lun_count(cmd);
}

static __always_inline void set_replying(struct strait_cmd *cmd)
{
	trace_strait_complete(cmd);
	if (unlikely(cmd->data_out.total))
		strait_data_out_forget(cmd);
	if (!cmd->task.data_in_length)
		strait_cmd_release_data(cmd);
	cmd->stage = STRAIT_STAGE_REPLYING;
}

static __always_inline void queue_reply(struct strait_cmd *cmd)
{
	strait_send_reply(&cmd->ch->qp, &cmd->transfer, cmd->task.data,
			  cmd->task.data_in_length);
}

/* Queues the reply of a command that has its outcome. */
void strait_cmd_complete(struct strait_cmd *cmd)
{
	if (cmd->kind == STRAIT_KIND_SCSI)
		count_outcome(cmd);
	set_replying(cmd);

	/* An aborted command must not keep its abort waiting behind others' data. */
	if (likely(cmd->task.req.outcome == STRAIT_OUTCOME_STATUS))
		queue_reply(cmd);
	else
		strait_send_urgent(&cmd->ch->qp, &cmd->transfer);
}

/* The same for an express command that has gone well, and had ended by @now. */
static __always_inline void complete_express(struct strait_cmd *cmd, u64 now)
{
	struct strait_operation_stats *stats =
		&nexus_of(cmd)->stats->of[cmd->task.req.dir];

	count_bytes(cmd);
	u64_stats_add(&stats->bytes, cmd->task.req.length);
	strait_count_latency(stats, now - cmd->received_ns);
	set_replying(cmd);
	queue_reply(cmd);
}

/* An ORDERED command may be waiting for a query that has ended. */
static void let_ordered_follow(struct strait_cmd *cmd)
{
	if (unlikely(cmd->ch->nexuses.has_had_ordered) &&
	    nexus_of(cmd)->for_queries)
		strait_channel_kick(cmd->ch, 0);
}

/* Return: the worker that has the command, and has to be woken. */
static noinline struct strait_worker *defer(struct strait_cmd *cmd)
{
	trace_strait_defer(cmd, cmd->task.req.length);
	strait_count(&cmd->ch->stats, STRAIT_COUNT_EXPRESS_DEFERRED, 1);
	strait_cq_yield(cmd->ch->qp.cq);
	return strait_express_defer(&cmd->io);
}

/* Goes on with a command that has run, unless it is an express one that went well. */
static noinline void returned_otherwise(struct strait_cmd *cmd)
{
	if (cmd->task.tracked) {
		if (cmd->io.would_block)
			return strait_worker_wake(defer(cmd));
		/* Unless an aborter still has it, and will hand it back. */
		if (!strait_lio_untrack(&cmd->task))
			return;
	} else if (cmd->kind == STRAIT_KIND_SCSI) {
		strait_lio_returned(&cmd->task);
		let_ordered_follow(cmd);
		if (unlikely(cmd->task.is_protected) && cmd->task.data_in_length)
			return strait_cmd_send_protected(cmd);
	}
	strait_cmd_complete(cmd);
}

static struct strait_cmd *returned_cmd(struct llist_node *node)
{
	return container_of(node, struct strait_cmd, task.node);
}

/* Goes on with a chain of commands that have run, which may be of any channel. */
static void returned(struct llist_node *node)
{
	while (node) {
		struct strait_cmd *cmd = returned_cmd(node);
		struct llist_node *rest = node;
		u64 now;

		strait_channel_mark_due(cmd->ch);
		if (likely(cmd->task.tracked))
			rest = strait_lio_untrack_run(node);
		if (unlikely(rest == node)) {
			node = node->next;
			returned_otherwise(cmd);
			continue;
		}
		now = ktime_get_ns();
		for (; node != rest; node = node->next)
			complete_express(returned_cmd(node), now);
	}
}

static struct strait_cmd *ready_cmd(struct strait_node *node)
{
	return container_of(node, struct strait_cmd, io.node);
}

/* Starts @count admitted commands of one store. Return: the rest of their chain. */
static __always_inline struct strait_node *
run_express(struct strait_channel *ch, struct strait_node *node, u32 count)
{
	struct llist_node *copied, **end = &copied;
	struct strait_worker *worker = NULL;
	u32 total = count, deferred = 0;

	strait_count(&ch->stats, STRAIT_COUNT_EXPRESS, count);
	for (; count; count--) {
		struct strait_cmd *cmd = ready_cmd(node);
		enum strait_submission submission;

		node = node->next;
		trace_strait_start(cmd, STRAIT_ADMITTED);
		submission = strait_express_submit(&ch->lane, &cmd->io);
		if (submission == STRAIT_SUBMITTED)
			continue;

		if (submission == STRAIT_COPIED) {
			*end = &cmd->task.node;
			end = &cmd->task.node.next;
		} else if (submission == STRAIT_WOULD_BLOCK) {
			worker = defer(cmd);
			deferred++;
		} else {
			strait_count(&ch->stats, STRAIT_COUNT_EXPRESS_POLLED, 1);
			strait_channel_kick(ch, 0);
		}
	}

	ch->start.worker_streak =
		deferred == total ? ch->start.worker_streak + total : 0;
	if (worker) {
		ch->start.last_worker = worker;
		strait_worker_wake(worker);
	}
	*end = NULL;
	if (copied)
		returned(copied);
	return node;
}

static noinline struct strait_node *run_in_lio(struct strait_channel *ch,
					       struct strait_node *node,
					       u32 count,
					       enum strait_verdict verdict)
{
	strait_stat_add(ch->stats.refused[verdict], count);
	ch->start.worker_streak += count;
	/* Path checkers send queries all the time, and those take little. */
	if (!nexus_of(ready_cmd(node))->for_queries)
		ch->placement.poller->needed_lio_at = jiffies;
	for (; count; count--) {
		struct strait_cmd *cmd = ready_cmd(node);

		node = node->next;
		trace_strait_start(cmd, verdict);
		/* A reset caught it while it was being judged. */
		if (unlikely(cmd->task.tracked)) {
			returned_otherwise(cmd);
		} else if (unlikely(strait_lun_reports_new_size(cmd))) {
			let_ordered_follow(cmd);
			strait_cmd_complete(cmd);
		} else {
			strait_lio_submit(&cmd->task);
		}
	}
	return node;
}

/* Runs commands of one nexus in order. @node is a chain of their I/Os. */
void strait_cmds_run(struct strait_channel *ch, struct strait_node *node)
{
	while (node) {
		enum strait_verdict verdict;
		u32 count = strait_express_admit(node, &verdict);

		u64_stats_add(&nexus_of(ready_cmd(node))->stats->verdicts[verdict],
			      count);
		if (likely(verdict == STRAIT_ADMITTED))
			node = run_express(ch, node, count);
		else
			node = run_in_lio(ch, node, count, verdict);
	}
}

/* Goes on with the commands that have been handed back to @list: at least one. */
void strait_cmds_take_back(struct llist_head *list)
{
	struct llist_node *node = llist_del_all(list);

	returned(node->next ? llist_reverse_order(node) : node);
}

/*
 * A command in a disk's poll queue ends only if somebody polls. So its channel
 * keeps kicking itself until then, whatever its state and whatever the settings.
 */
void strait_cmds_poll_disks(struct strait_channel *ch)
{
	struct strait_node *node = strait_express_poll(&ch->lane);

	while (node) {
		struct strait_cmd *cmd = ready_cmd(node);

		node = node->next;
		cmd->task.node.next = NULL;
		returned(&cmd->task.node);
	}
	if (strait_lane_needs_polling(&ch->lane))
		strait_channel_kick(ch, 0);
}
