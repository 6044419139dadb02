/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels outside LIO. */
#ifndef STRAIT_COMPAT_KERNEL_H
#define STRAIT_COMPAT_KERNEL_H

#include <linux/blkdev.h>
#include <linux/file.h>
#include <linux/hrtimer.h>
#include <linux/workqueue.h>

struct ib_cq;

/* tasklets.c */
void compat_await_notifications(struct ib_cq *cq);

#ifndef STRAIT_HAVE_WQ_PERCPU
#define WQ_PERCPU 0
#endif

/* For bio_poll(), which in older kernels may sleep unless it is told not to. */
#ifdef BLK_POLL_NOSLEEP
#define COMPAT_POLL_ONCE (BLK_POLL_ONESHOT | BLK_POLL_NOSLEEP)
#else
#define COMPAT_POLL_ONCE BLK_POLL_ONESHOT
#endif

/*
 * Lets the block layer take the tags for a batch all at once. It is what
 * blk_start_plug_nr_ios() does, which no kernel exports.
 */
static inline void compat_plug_expect(struct blk_plug *plug, u32 nr_ios)
{
	plug->nr_ios = clamp(nr_ios, 1U, 32U);
}

/* For absolute times by ktime_get(). */
static inline void
compat_hrtimer_setup(struct hrtimer *timer,
		     enum hrtimer_restart (*expired)(struct hrtimer *timer))
{
#ifdef STRAIT_HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, expired, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	timer->function = expired;
#endif
}

/* A block device opened for reading, without a claim. */
struct compat_bdev {
	struct block_device *bdev;
	struct file *file;
};

static inline int compat_bdev_open(struct compat_bdev *handle, dev_t devt)
{
#ifdef STRAIT_HAVE_BDEV_FILE
	handle->file = bdev_file_open_by_dev(devt, BLK_OPEN_READ, NULL, NULL);
	if (IS_ERR(handle->file))
		return PTR_ERR(handle->file);
	handle->bdev = file_bdev(handle->file);
	return 0;
#else
	handle->bdev = blkdev_get_by_dev(devt, FMODE_READ, NULL);
	return PTR_ERR_OR_ZERO(handle->bdev);
#endif
}

static inline void compat_bdev_close(struct compat_bdev *handle)
{
#ifdef STRAIT_HAVE_BDEV_FILE
	fput(handle->file);
#else
	blkdev_put(handle->bdev, FMODE_READ);
#endif
}

/* Whether iblock would report @status as RESERVATION CONFLICT. */
static inline bool compat_is_reservation_conflict(blk_status_t status)
{
#ifdef STRAIT_HAVE_RESV_CONFLICT
	return status == BLK_STS_RESV_CONFLICT;
#else
	return false;
#endif
}

#endif /* STRAIT_COMPAT_KERNEL_H */
