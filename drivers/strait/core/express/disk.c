// SPDX-License-Identifier: GPL-2.0
/* Finds the block device behind an iblock backstore, and what it can do. */
#include <linux/blk-mq.h>

#include "compat-block.h"
#include "internal.h"

/* Never by path, which may have come to name another disk. */
static int open_disk(struct se_device *dev, struct compat_bdev *handle)
{
	dev_t devt;
	int err = strait_lio_iblock_number(dev, &devt);

	return err ?: compat_bdev_open(handle, devt);
}

/*
 * REQ_NOWAIT does not stop a driver such as nbd from sleeping in queue_rq().
 * A stacked disk sleeps if a member does, and md's mirrors can come to differ
 * when one leg refuses a REQ_NOWAIT write that the other has taken.
 */
static bool honours_nowait(struct block_device *bdev)
{
	struct request_queue *q = bdev_get_queue(bdev);

	return queue_is_mq(q) && bdev_nowait(bdev) &&
	       !(q->tag_set->flags & BLK_MQ_F_BLOCKING);
}

static bool has_poll_queues(struct block_device *bdev)
{
	const struct blk_mq_tag_set *set = bdev_get_queue(bdev)->tag_set;

	return COMPAT_CAN_POLL && set->nr_maps > HCTX_TYPE_POLL &&
	       set->map[HCTX_TYPE_POLL].nr_queues;
}

/* Return: 0, -EOPNOTSUPP if it can have no lane, or an error that may pass. */
int strait_disk_examine(struct strait_disk *disk, struct se_device *dev)
{
	struct compat_bdev handle;
	int err = open_disk(dev, &handle);

	if (err)
		return err;

	/* A zoned disk needs its writes in order, and deferring reorders them. */
	if (strait_lio_iblock_holds(dev, handle.bdev) &&
	    !bdev_is_zoned(handle.bdev)) {
		disk->bdev = handle.bdev;
		disk->nowait = honours_nowait(handle.bdev);
		disk->pollable = disk->nowait && has_poll_queues(handle.bdev);
		disk->nonrotational = strait_lio_is_nonrotational(dev);
	} else {
		err = -EOPNOTSUPP;
	}
	compat_bdev_close(&handle);
	return err;
}

static int flush_unless_fua(struct block_device *bdev)
{
	if (!bdev_write_cache(bdev) || bdev_fua(bdev))
		return 0;
	return blkdev_issue_flush(bdev);
}

/* iblock drops FUA for a disk that has a write cache but no FUA of its own. */
int strait_disk_complete_fua(struct se_device *dev,
			     struct strait_backstore *known)
{
	struct compat_bdev handle;
	int err;

	if (strait_lio_backend(dev) != STRAIT_BACKEND_IBLOCK)
		return 0;
	if (known && known->has_lane)
		return flush_unless_fua(to_store(known)->disk.bdev);

	err = open_disk(dev, &handle);
	if (err)
		return err;
	err = flush_unless_fua(handle.bdev);
	compat_bdev_close(&handle);
	return err;
}
