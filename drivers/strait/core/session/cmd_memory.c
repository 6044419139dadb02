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

/* What it holds now. Any context. */
size_t strait_channel_memory(const struct strait_channel *ch)
{
	return ch->fixed_memory +
	       strait_cmds_memory(ch, READ_ONCE(ch->cmds.nr_allocated));
}

/* Sets both, and keeps the memory for the difference from being given to logins. */
static void account(struct strait_channel *ch, u32 nr_reserved, u32 nr_allocated)
{
	struct strait_cmd_set *cmds = &ch->cmds;
	long before = max_t(int, cmds->nr_reserved - cmds->nr_allocated, 0);
	long after = max_t(int, nr_reserved - nr_allocated, 0);

	strait_memory_reserve((after - before) * strait_cmds_memory(ch, 1));
	cmds->nr_reserved = nr_reserved;
	WRITE_ONCE(cmds->nr_allocated, nr_allocated);
}

/* The channel may come to have @count commands. Not while it is being resized. */
void strait_cmds_reserve(struct strait_channel *ch, u32 count)
{
	account(ch, count, ch->cmds.nr_allocated);
}

static void free_memory(struct strait_cmd *cmd)
{
	struct ib_device *ibdev = cmd->ch->qp.link.ibdev;

	strait_buffer_free(&cmd->transfer.reply, ibdev, DMA_TO_DEVICE);
	strait_buffer_free(&cmd->page, ibdev, DMA_BIDIRECTIONAL);
	kfree(cmd);
}

static struct strait_cmd *alloc_cmd(struct strait_channel *ch)
{
	struct strait_cmd *cmd =
		kzalloc_node(sizeof(*cmd), STRAIT_GFP, ch->qp.node);

	if (!cmd)
		return NULL;
	cmd->ch = ch;
	cmd->io.task = &cmd->task;
	cmd->task.channel = &ch->lio;
	cmd->task.req.conn = ch->conn;
	cmd->transfer.extents = cmd->task.req.extents;

	if (strait_buffer_alloc(&cmd->page, ch->qp.link.ibdev, PAGE_SIZE,
				DMA_BIDIRECTIONAL, ch->qp.node) ||
	    alloc_reply(ch, &cmd->transfer.reply, ch->cmds.reply_size)) {
		free_memory(cmd);
		return NULL;
	}
	return cmd;
}

/* Brings the channel up to @count commands, which are unused until published. */
int strait_cmds_alloc(struct strait_channel *ch, u32 count)
{
	u32 i;

	for (i = ch->cmds.nr_allocated; i < count; i++) {
		ch->cmds.all[i] = alloc_cmd(ch);
		if (!ch->cmds.all[i])
			break;
	}
	account(ch, ch->cmds.nr_reserved, i);
	return i < count ? -ENOMEM : 0;
}

static void list_as_free(struct strait_cmd_set *cmds, u32 first, u32 end)
{
	for (; first < end; first++) {
		cmds->all[first]->node.next = cmds->free;
		cmds->free = &cmds->all[first]->node;
	}
}

void strait_cmds_publish(struct strait_channel *ch)
{
	list_as_free(&ch->cmds, ch->cmds.count, ch->cmds.nr_allocated);
	/* Pairs with strait_channel_next_stuck(). */
	smp_store_release(&ch->cmds.count, ch->cmds.nr_allocated);
}

/* Takes all but @count commands out of use, while every one is free. */
void strait_cmds_withdraw(struct strait_channel *ch, u32 count)
{
	u32 i;

	for (i = count; i < ch->cmds.count; i++)
		strait_nexus_detach(ch->cmds.all[i]);
	ch->cmds.free = NULL;
	list_as_free(&ch->cmds, 0, count);
	WRITE_ONCE(ch->cmds.count, count);
}

/* Frees all but @count commands. Nobody may be looking at the others. */
void strait_cmds_free(struct strait_channel *ch, u32 count)
{
	u32 i;

	for (i = ch->cmds.nr_allocated; i > count; i--)
		free_memory(ch->cmds.all[i - 1]);
	account(ch, ch->cmds.nr_reserved, i);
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
