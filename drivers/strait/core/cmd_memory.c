// SPDX-License-Identifier: GPL-2.0
/* The memory of a channel's commands, and of the occasional long reply. */
#include "core.h"

static int alloc_reply(struct strait_channel *ch, struct strait_buffer *buf,
		       u32 size)
{
	return strait_buffer_alloc(buf, ch->ibdev,
				   ALIGN(size, dma_get_cache_alignment()),
				   DMA_TO_DEVICE, ch->poller->node);
}

size_t strait_cmds_memory(const struct strait_channel *ch, u32 count)
{
	return count * (strait_buffer_memory(sizeof(struct strait_cmd)) +
			PAGE_SIZE + strait_buffer_memory(ch->reply_size));
}

/* Brings the channel up to @count commands, which are unused until adopted. */
int strait_cmds_alloc(struct strait_channel *ch, u32 count)
{
	int err = 0;

	while (ch->nr_allocated < count && !err) {
		struct strait_cmd *cmd = kzalloc_node(sizeof(*cmd), GFP_KERNEL,
						      ch->poller->node);

		if (!cmd)
			return -ENOMEM;
		ch->cmds[ch->nr_allocated++] = cmd;
		cmd->ch = ch;
		cmd->req.conn = ch->conn;
		cmd->extents = cmd->req.extents;

		err = strait_buffer_alloc(&cmd->page, ch->ibdev, PAGE_SIZE,
					  DMA_BIDIRECTIONAL, ch->poller->node);
		if (!err)
			err = alloc_reply(ch, &cmd->reply, ch->reply_size);
	}
	return err;
}

void strait_cmds_adopt(struct strait_channel *ch)
{
	for (; ch->nr_cmds < ch->nr_allocated; ch->nr_cmds++) {
		ch->cmds[ch->nr_cmds]->next = ch->free_cmds;
		ch->free_cmds = ch->cmds[ch->nr_cmds];
	}
}

void strait_cmds_free(struct strait_channel *ch)
{
	u32 i;

	for (i = 0; i < ch->nr_allocated; i++) {
		struct strait_cmd *cmd = ch->cmds[i];

		strait_buffer_free(&cmd->reply, ch->ibdev, DMA_TO_DEVICE);
		strait_buffer_free(&cmd->page, ch->ibdev, DMA_BIDIRECTIONAL);
		kfree(cmd);
	}
	kfree(ch->cmds);
}

void *strait_request_long_reply(struct strait_request *req, u32 size)
{
	struct strait_cmd *cmd = to_strait_cmd(req);
	struct strait_buffer buf;

	if (WARN_ON_ONCE(cmd->short_reply.vaddr) ||
	    alloc_reply(cmd->ch, &buf, max(size, cmd->ch->reply_size)))
		return NULL;
	cmd->short_reply = cmd->reply;
	cmd->reply = buf;
	return buf.vaddr;
}
EXPORT_SYMBOL_GPL(strait_request_long_reply);

void strait_cmd_restore_reply(struct strait_cmd *cmd)
{
	if (!cmd->short_reply.vaddr)
		return;
	strait_buffer_free(&cmd->reply, cmd->ch->ibdev, DMA_TO_DEVICE);
	cmd->reply = cmd->short_reply;
	cmd->short_reply.vaddr = NULL;
}
