/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in the block layer. */
#ifndef STRAIT_COMPAT_BLOCK_H
#define STRAIT_COMPAT_BLOCK_H

#include <linux/blkdev.h>
#include <linux/file.h>

#ifndef STRAIT_HAVE_BLK_OPF
#define blk_opf_t unsigned int
#endif

#ifndef STRAIT_HAVE_BDEV_NOWAIT
#define bdev_nowait(bdev) blk_queue_nowait(bdev_get_queue(bdev))
#endif

#ifndef STRAIT_HAVE_BDEV_FUA
#define bdev_fua(bdev) blk_queue_fua(bdev_get_queue(bdev))
#define bdev_write_cache(bdev) \
	test_bit(QUEUE_FLAG_WC, &bdev_get_queue(bdev)->queue_flags)
#endif

/* Leaves the disk and the cgroup to the caller. */
static __always_inline void compat_bio_init(struct bio *bio,
					    struct bio_vec *bvecs, u16 nr_bvecs,
					    blk_opf_t opf)
{
#ifdef STRAIT_HAVE_BIO_INIT_OPF
	bio_init(bio, NULL, bvecs, nr_bvecs, opf);
#else
	bio_init(bio, bvecs, nr_bvecs);
	bio->bi_opf = opf;
#endif
}

/* A kernel whose bios do not know their poll queue gets no polled I/O. */
#ifdef STRAIT_HAVE_BIO_POLL

#define COMPAT_CAN_POLL true

static inline blk_qc_t compat_poll_queue(struct bio *bio)
{
	return READ_ONCE(bio->bi_cookie);
}

/* In older kernels it may sleep, unless it is told not to. */
static inline void compat_poll_once(struct bio *bio)
{
#ifdef BLK_POLL_NOSLEEP
	bio_poll(bio, NULL, BLK_POLL_ONESHOT | BLK_POLL_NOSLEEP);
#else
	bio_poll(bio, NULL, BLK_POLL_ONESHOT);
#endif
}

#else

#define COMPAT_CAN_POLL false
#define REQ_POLLED REQ_HIPRI

static inline blk_qc_t compat_poll_queue(struct bio *bio)
{
	return BLK_QC_T_NONE;
}

static inline void compat_poll_once(struct bio *bio)
{
}

#endif

/*
 * Lets the block layer take the tags for a batch all at once. It is what
 * blk_start_plug_nr_ios() does, which no kernel exports.
 */
static inline void compat_plug_expect(struct blk_plug *plug, u32 nr_ios)
{
#ifdef STRAIT_HAVE_PLUG_NR_IOS
	plug->nr_ios = clamp(nr_ios, 1U, 32U);
#endif
}

/* A block device opened for reading, without a claim. */
struct compat_bdev {
	struct block_device *bdev;
	void *opened; /* what this kernel wants back */
};

static inline int compat_bdev_open(struct compat_bdev *handle, dev_t devt)
{
#if defined(STRAIT_HAVE_BDEV_FILE)
	struct file *opened =
		bdev_file_open_by_dev(devt, BLK_OPEN_READ, NULL, NULL);

	handle->bdev = IS_ERR(opened) ? NULL : file_bdev(opened);
#elif defined(STRAIT_HAVE_BDEV_HANDLE)
	struct bdev_handle *opened =
		bdev_open_by_dev(devt, BLK_OPEN_READ, NULL, NULL);

	handle->bdev = IS_ERR(opened) ? NULL : opened->bdev;
#elif defined(BLK_OPEN_READ)
	struct block_device *opened =
		blkdev_get_by_dev(devt, BLK_OPEN_READ, NULL, NULL);

	handle->bdev = opened;
#else
	struct block_device *opened = blkdev_get_by_dev(devt, FMODE_READ, NULL);

	handle->bdev = opened;
#endif
	handle->opened = opened;
	return PTR_ERR_OR_ZERO(opened);
}

static inline void compat_bdev_close(struct compat_bdev *handle)
{
#if defined(STRAIT_HAVE_BDEV_FILE)
	fput(handle->opened);
#elif defined(STRAIT_HAVE_BDEV_HANDLE)
	bdev_release(handle->opened);
#elif defined(BLK_OPEN_READ)
	blkdev_put(handle->opened, NULL);
#else
	blkdev_put(handle->opened, FMODE_READ);
#endif
}

/* Whether iblock would report @status as RESERVATION CONFLICT. */
static inline bool compat_is_reservation_conflict(blk_status_t status)
{
#ifdef BLK_STS_RESV_CONFLICT
	return status == BLK_STS_RESV_CONFLICT;
#else
	return false;
#endif
}

#endif /* STRAIT_COMPAT_BLOCK_H */
