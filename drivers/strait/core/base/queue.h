/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first-in, first-out list, linked like a bio_list. A command passes through
 * several, and a list_head costs four times as much in hardened kernels.
 */
#ifndef STRAIT_QUEUE_H
#define STRAIT_QUEUE_H

#include <linux/kernel.h>
#include <linux/stddef.h>

struct strait_node {
	struct strait_node *next;
};

struct strait_queue {
	struct strait_node *first;
	struct strait_node **end;
};

static inline void strait_queue_init(struct strait_queue *queue)
{
	queue->first = NULL;
	queue->end = &queue->first;
}

static inline void strait_queue_prepend(struct strait_queue *queue,
					struct strait_node *node)
{
	node->next = queue->first;
	queue->first = node;
	if (!node->next)
		queue->end = &node->next;
}

static inline void strait_queue_append(struct strait_queue *queue,
				       struct strait_node *node)
{
	node->next = NULL;
	*queue->end = node;
	queue->end = &node->next;
}

/* Takes out the node that @at points to: &queue->first, or a node's @next. */
static inline void strait_queue_remove(struct strait_queue *queue,
				       struct strait_node **at)
{
	*at = (*at)->next;
	if (!*at)
		queue->end = at;
}

#endif /* STRAIT_QUEUE_H */
