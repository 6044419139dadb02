// SPDX-License-Identifier: GPL-2.0
/*
 * Writes whose first part the initiator sends unasked, in several messages.
 *
 * Such a write waits for its buffer like any other, and keeps the messages that
 * come meanwhile. It is FETCHING from then on: each message is copied and
 * posted again at once, and after the last the remainder is read by RDMA.
 *
 * These messages take no credit, so the receives can run out. The initiator's
 * adapter then waits, and with it every other LUN, every abort and every ping. So
 * writes that wait may keep only so many, and the newest beyond that are refused.
 *
 * The pool is everybody's, so a channel whose data stops coming is closed.
 */
#include "internal.h"

static void check_deadline(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, data_out.timer.work);
	unsigned long deadline = READ_ONCE(ch->data_out.deadline);
	long left = deadline - jiffies;

	if (deadline && left > 0)
		queue_delayed_work(strait_control_wq, &ch->data_out.timer, left);
	else if (deadline)
		strait_channel_fail(ch, "a write's data has not come in %u s",
				    ch->data_out.seconds);
}

static void renew_deadline(struct strait_data_out_queue *queue)
{
	WRITE_ONCE(queue->deadline, (jiffies + queue->seconds * HZ) | 1);
}

void strait_data_out_init(struct strait_channel *ch)
{
	INIT_LIST_HEAD(&ch->data_out.writes);
	INIT_DELAYED_WORK(&ch->data_out.timer, check_deadline);
}

void strait_request_submit_unsolicited(struct strait_request *req, u32 offset,
				       u32 carried, u32 total)
{
	struct strait_cmd *cmd = to_cmd(req);
	struct strait_data_out *part = &cmd->data_out;

	part->total = total;
	part->offset = offset;
	part->carried = carried;
	part->arrived = carried;
	part->copied = 0;
	INIT_LIST_HEAD(&part->messages);
	list_add_tail(&part->link, &cmd->ch->data_out.writes);
	strait_request_submit(req);
}
EXPORT_SYMBOL_GPL(strait_request_submit_unsolicited);

static void append(struct strait_cmd *cmd, const void *from, u32 length)
{
	const struct strait_buffer *buf = cmd->task.data;
	u32 at = cmd->data_out.copied, bytes;

	cmd->data_out.copied += length;
	for (; length; length -= bytes, from += bytes, at += bytes) {
		buf = strait_buffer_at(buf, &at);
		bytes = min(length, buf->size - at);
		memcpy(buf->vaddr + at, from, bytes);
	}
}

static void post_again(struct strait_channel *ch, struct strait_receive *receive)
{
	strait_recv_release(&ch->qp, receive);
	strait_recv_top_up(&ch->qp);
}

/* Ends the command's part in all this. Later data for it is dropped. */
void strait_data_out_forget(struct strait_cmd *cmd)
{
	struct strait_receive *receive, *next;

	list_for_each_entry_safe(receive, next, &cmd->data_out.messages, link) {
		cmd->ch->data_out.nr_kept--;
		post_again(cmd->ch, receive);
	}
	if (cmd->stage == STRAIT_STAGE_FETCHING &&
	    !--cmd->ch->data_out.nr_with_buffer)
		WRITE_ONCE(cmd->ch->data_out.deadline, 0);
	list_del(&cmd->data_out.link);
	cmd->data_out.total = 0;
}

static void take_in_messages(struct strait_cmd *cmd)
{
	struct strait_data_out *part = &cmd->data_out;
	struct strait_receive *receive, *next;
	u32 total = part->total;

	list_for_each_entry_safe(receive, next, &part->messages, link) {
		list_del(&receive->link);
		cmd->ch->data_out.nr_kept--;
		append(cmd, receive->tail.vaddr, receive->data_length);
		post_again(cmd->ch, receive);
	}
	if (part->copied < total)
		return;

	strait_data_out_forget(cmd);
	if (total < cmd->task.req.length)
		strait_cmd_fetch(cmd, total, cmd->task.req.length - total);
	else
		strait_cmd_fetched(cmd);
}

/* The command has its buffer now. Ends in strait_cmd_fetched(). */
void strait_data_out_start(struct strait_cmd *cmd)
{
	struct strait_data_out_queue *queue = &cmd->ch->data_out;

	if (!queue->nr_with_buffer++) {
		renew_deadline(queue);
		queue_delayed_work(strait_control_wq, &queue->timer,
				   queue->seconds * HZ);
	}
	append(cmd, cmd->task.req.message.tail + cmd->data_out.offset,
	       cmd->data_out.carried);
	take_in_messages(cmd);
}

static struct strait_cmd *find_write(struct strait_channel *ch, u64 tag)
{
	struct strait_cmd *cmd;

	list_for_each_entry(cmd, &ch->data_out.writes, data_out.link)
		if (cmd->task.req.tag == tag)
			return cmd;
	return NULL;
}

bool strait_request_data_out(struct strait_request *req, u32 position,
			     u32 length)
{
	struct strait_cmd *data_cmd = to_cmd(req);
	struct strait_receive *receive = data_cmd->receive;
	struct strait_channel *ch = data_cmd->ch;
	struct strait_cmd *cmd = find_write(ch, req->tag);

	if (cmd && (position != cmd->data_out.arrived ||
		    length > cmd->data_out.total - position))
		return false;

	strait_count(&ch->stats, STRAIT_COUNT_DATA_OUTS, 1);
	strait_cmd_free(data_cmd);
	if (!cmd) {
		post_again(ch, receive);
		return true;
	}

	receive->data_length = length;
	cmd->data_out.arrived += length;
	list_add_tail(&receive->link, &cmd->data_out.messages);
	ch->data_out.nr_kept++;
	if (cmd->stage == STRAIT_STAGE_FETCHING) {
		renew_deadline(&ch->data_out);
		take_in_messages(cmd);
	}
	return true;
}
EXPORT_SYMBOL_GPL(strait_request_data_out);

/* After all that can start has. The oldest stays, or a long burst could never get in. */
void strait_data_out_refuse_excess(struct strait_channel *ch)
{
	struct strait_data_out_queue *queue = &ch->data_out;
	struct strait_cmd *cmd, *previous;

	list_for_each_entry_safe_reverse(cmd, previous, &queue->writes,
					 data_out.link) {
		struct strait_queue *waiting = &nexus_of(cmd)->waiting;
		struct strait_node **at = &waiting->first;

		if (queue->nr_kept <= queue->max_kept ||
		    list_is_first(&cmd->data_out.link, &queue->writes))
			break;
		if (cmd->stage != STRAIT_STAGE_WAITING)
			continue;
		while (*at != &cmd->node)
			at = &(*at)->next;
		strait_queue_remove(waiting, at);
		strait_request_reject(&cmd->task.req, STRAIT_REJECT_QUEUE_FULL);
	}
}

/* An initiator sends no more data for a command that it has aborted. */
void strait_data_out_drop_cancelled(struct strait_channel *ch)
{
	struct strait_cmd *cmd, *next;

	list_for_each_entry_safe(cmd, next, &ch->data_out.writes, data_out.link)
		if (cmd->task.cancelled && cmd->stage == STRAIT_STAGE_FETCHING)
			strait_cmd_fetched(cmd);
}
