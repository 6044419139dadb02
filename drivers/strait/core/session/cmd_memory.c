// SPDX-License-Identifier: GPL-2.0
/* The memory of a channel's commands, and of the occasional long reply. */
#include "internal.h"

static int alloc_reply(struct strait_channel *ch, struct strait_buffer *buf,
		       u32 size)
{
	return strait_buffer_alloc(buf, ch->qp.link.ibdev,
				   ALIGN(size, dma_get_cache_alignment()),
				   DMA_TO_DEVICE, ch->qp.node);
}

size_t strait_cmds_memory(const struct strait_channel *ch, u32 count)
{
	return count * (strait_buffer_memory(sizeof(struct strait_cmd)) +
			PAGE_SIZE + strait_buffer_memory(ch->cmds.reply_size));
}

/* Brings the channel up to @count commands, which are unused until published. */
int strait_cmds_alloc(struct strait_channel *ch, u32 count)
{
	int err = 0;

	while (ch->cmds.nr_allocated < count && !err) {
		struct strait_cmd *cmd =
			kzalloc_node(sizeof(*cmd), GFP_KERNEL, ch->qp.node);

		if (!cmd)
			return -ENOMEM;
		ch->cmds.all[ch->cmds.nr_allocated++] = cmd;
		cmd->ch = ch;
		cmd->io.task = &cmd->task;
		cmd->task.channel = &ch->lio;
		cmd->task.req.conn = ch->conn;
		cmd->transfer.extents = cmd->task.req.extents;

		err = strait_buffer_alloc(&cmd->page, ch->qp.link.ibdev,
					  PAGE_SIZE, DMA_BIDIRECTIONAL,
					  ch->qp.node);
		if (!err)
			err = alloc_reply(ch, &cmd->transfer.reply,
					  ch->cmds.reply_size);
	}
	return err;
}

void strait_cmds_publish(struct strait_channel *ch)
{
	u32 i;

	for (i = ch->cmds.count; i < ch->cmds.nr_allocated; i++) {
		struct strait_node *node = &ch->cmds.all[i]->node;

		node->next = ch->cmds.free;
		ch->cmds.free = node;
	}
	/* Pairs with strait_channel_next_stuck(). */
	smp_store_release(&ch->cmds.count, i);
}

void strait_cmds_free(struct strait_channel *ch)
{
	u32 i;

	for (i = 0; i < ch->cmds.nr_allocated; i++) {
		struct strait_cmd *cmd = ch->cmds.all[i];

		strait_buffer_free(&cmd->transfer.reply, ch->qp.link.ibdev,
				   DMA_TO_DEVICE);
		strait_buffer_free(&cmd->page, ch->qp.link.ibdev,
				   DMA_BIDIRECTIONAL);
		kfree(cmd);
	}
	kfree(ch->cmds.all);
}

void *strait_request_long_reply(struct strait_request *req, u32 size)
{
	struct strait_cmd *cmd = to_cmd(req);
	struct strait_buffer buf;

	if (WARN_ON_ONCE(cmd->short_reply.vaddr) ||
	    alloc_reply(cmd->ch, &buf, max(size, cmd->ch->cmds.reply_size)))
		return NULL;
	cmd->short_reply = cmd->transfer.reply;
	cmd->transfer.reply = buf;
	return buf.vaddr;
}
EXPORT_SYMBOL_GPL(strait_request_long_reply);

void strait_cmd_restore_reply(struct strait_cmd *cmd)
{
	if (!cmd->short_reply.vaddr)
		return;
	strait_buffer_free(&cmd->transfer.reply, cmd->ch->qp.link.ibdev,
			   DMA_TO_DEVICE);
	cmd->transfer.reply = cmd->short_reply;
	cmd->short_reply.vaddr = NULL;
}
