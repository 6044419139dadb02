/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the express layer share. */
#ifndef STRAIT_EXPRESS_INTERNAL_H
#define STRAIT_EXPRESS_INTERNAL_H

#include <linux/blkdev.h>

#include "express.h"

/* The block device behind a backstore, as one channel knows it. */
struct strait_disk {
	struct strait_backstore backstore;

	/* Constant. Follow @bdev only while a LUN of the backstore is pinned. */
	struct block_device *bdev; /* NULL if the backstore has no lane */
	bool nowait; /* the poller itself may submit to it */

	bool pollable; /* it has queues that raise no interrupts */
	sector_t next_sector; /* where a sequential stream would go on */
	struct llist_head deferred; /* I/Os for @submit_work */
	struct work_struct submit_work;
};

static inline struct strait_disk *to_disk(struct strait_backstore *backstore)
{
	return container_of(backstore, struct strait_disk, backstore);
}

/* bio.c */
void strait_express_submit_deferred(struct work_struct *work);

#endif /* STRAIT_EXPRESS_INTERNAL_H */
