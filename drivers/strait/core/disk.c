// SPDX-License-Identifier: GPL-2.0
/*
 * The block device behind a backstore, and the bios of express commands.
 *
 * The poller submits with REQ_NOWAIT. A command that would block, or whose disk
 * cannot promise not to, goes to a work item of that channel and disk. It must
 * not go to the channel's worker, which may be inside a PREEMPT AND ABORT that
 * waits for this very command.
 *
 * A command in a poll queue ends only if somebody polls, so its channel keeps
 * kicking itself until then, whatever its state and whatever the settings.
 */
#include <linux/blk-mq.h>

#include "compat-kernel.h"
#include "core.h"
#include "trace.h"

static void note_failure(struct strait_cmd *cmd, blk_status_t status)
{
	if (((cmd->opf & REQ_NOWAIT) && status == BLK_STS_AGAIN) ||
	    ((cmd->opf & REQ_POLLED) && status == BLK_STS_NOTSUPP))
		WRITE_ONCE(cmd->would_block, true);
	else
		WRITE_ONCE(cmd->error, status);
}

static void bio_done(struct bio *bio)
{
	struct strait_cmd *cmd = bio->bi_private;

	if (unlikely(bio->bi_status))
		note_failure(cmd, bio->bi_status);
	bio_uninit(bio);

	if (bio == &cmd->bio || atomic_dec_and_test(&cmd->pending))
		strait_cmd_hand_back(cmd);
}

static void init_bio(struct strait_cmd *cmd, struct bio *bio,
		     struct bio_vec *bvecs, u16 nr_bvecs, sector_t sector)
{
	bio_init(bio, NULL, bvecs, nr_bvecs, cmd->opf);
	bio->bi_bdev = cmd->disk->bdev;
	/* Kernel threads are in the root cgroup, so there is none to look up. */
	bio_associate_blkg_from_css(bio, NULL);
	bio->bi_iter.bi_sector = sector;
	bio->bi_end_io = bio_done;
	bio->bi_private = cmd;
}

/* A REQ_NOWAIT bio that needs splitting fails, so keep to the queue's limits. */
static u32 chunks_per_bio(struct block_device *bdev)
{
	struct request_queue *q = bdev_get_queue(bdev);
	u32 chunks = queue_max_sectors(q) / (STRAIT_CHUNK_SIZE >> SECTOR_SHIFT);

	chunks = min_t(u32, chunks, queue_max_segments(q));
	return clamp_t(u32, chunks, 1, STRAIT_CHUNKS_PER_BIO);
}

static noinline void submit_chunks(struct strait_cmd *cmd)
{
	u32 per_bio = chunks_per_bio(cmd->disk->bdev);
	struct strait_buffer *buf = cmd->data;
	sector_t sector = cmd->sector;
	u32 left = cmd->req.length;

	atomic_set(&cmd->pending,
		   DIV_ROUND_UP(left, per_bio * STRAIT_CHUNK_SIZE));
	/* After the last submission the command may be gone. */
	while (left) {
		struct strait_chunk *first = to_strait_chunk(buf);
		struct bio *bio = &first->bio;

		init_bio(cmd, bio, first->bvecs, per_bio, sector);
		for (; left && bio->bi_vcnt < per_bio; buf = buf->next) {
			u32 bytes = min(left, buf->size);

			__bio_add_page(bio, virt_to_page(buf->vaddr), bytes, 0);
			left -= bytes;
		}
		sector += bio_sectors(bio);
		submit_bio(bio);
	}
}

static bool fits_one_bio(const struct strait_cmd *cmd)
{
	return cmd->req.length <= cmd->data->size;
}

static __always_inline void init_only_bio(struct strait_cmd *cmd)
{
	init_bio(cmd, &cmd->bio, &cmd->bvec, 1, cmd->sector);
	__bio_add_page(&cmd->bio, virt_to_page(cmd->data->vaddr),
		       cmd->req.length, 0);
}

static __always_inline void submit(struct strait_cmd *cmd)
{
	if (!fits_one_bio(cmd))
		return submit_chunks(cmd);

	init_only_bio(cmd);
	submit_bio(&cmd->bio);
}

static void polled_bio_done(struct bio *bio)
{
	struct strait_cmd *cmd = bio->bi_private;

	if (bio->bi_status)
		note_failure(cmd, bio->bi_status);
	bio_uninit(bio);
	/* Pairs with strait_disks_poll(), and is the last use of the command. */
	smp_store_release(&cmd->polled_done, true);
}

/* A merged bio never learns its queue, and a flush is not ours to poll for. */
static noinline bool submit_polled(struct strait_cmd *cmd)
{
	if (!cmd->disk->pollable || !fits_one_bio(cmd) || (cmd->opf & REQ_FUA))
		return false;

	strait_count(cmd->ch, STRAIT_COUNT_EXPRESS_POLLED, 1);
	if (!cmd->ch->polled.first)
		strait_channel_kick(cmd->ch, STRAIT_EVENT_POLL_DISKS);
	strait_queue_append(&cmd->ch->polled, cmd);
	cmd->polled_done = false;
	cmd->opf |= REQ_NOWAIT | REQ_NOMERGE | REQ_POLLED;
	init_only_bio(cmd);
	cmd->bio.bi_end_io = polled_bio_done;
	submit_bio(&cmd->bio);
	return true;
}

/* Polls each queue that the channel has commands in, and ends what is done. */
void strait_disks_poll(struct strait_channel *ch)
{
	struct strait_cmd *cmd, **at = &ch->polled.first;
	blk_qc_t last_queue = BLK_QC_T_NONE;
	struct strait_disk *last_disk = NULL;

	while ((cmd = *at)) {
		blk_qc_t queue = READ_ONCE(cmd->bio.bi_cookie);

		if (!READ_ONCE(cmd->polled_done) &&
		    (cmd->disk != last_disk || queue != last_queue)) {
			bio_poll(&cmd->bio, NULL, COMPAT_POLL_ONCE);
			last_disk = cmd->disk;
			last_queue = queue;
		}
		/* Pairs with polled_bio_done(). */
		if (!smp_load_acquire(&cmd->polled_done)) {
			at = &cmd->next;
			continue;
		}

		/* A controller can come back from a reset without poll queues. */
		if (cmd->bio.bi_status == BLK_STS_NOTSUPP)
			cmd->disk->pollable = false;
		strait_queue_remove(&ch->polled, at);
		strait_cmd_returned(cmd, NULL);
	}

	if (ch->polled.first)
		strait_channel_kick(ch, STRAIT_EVENT_POLL_DISKS);
}

static void submit_deferred(struct work_struct *work)
{
	struct strait_disk *disk =
		container_of(work, struct strait_disk, submit_work);
	struct llist_node *list = llist_del_all(&disk->deferred);
	struct strait_cmd *cmd, *next;
	struct blk_plug plug;

	list = llist_reverse_order(list);
	blk_start_plug(&plug);
	llist_for_each_entry_safe(cmd, next, list, node)
		submit(cmd);
	blk_finish_plug(&plug);
}

/* Has the command submitted, whole and afresh, where blocking is allowed. */
void strait_disk_defer(struct strait_cmd *cmd)
{
	struct strait_disk *disk = cmd->disk;

	trace_strait_defer(cmd, cmd->req.length);
	strait_count(cmd->ch, STRAIT_COUNT_EXPRESS_DEFERRED, 1);
	cmd->opf &= ~(REQ_NOWAIT | REQ_POLLED);
	cmd->would_block = false;
	cmd->ch->cq->make_way = true;
	if (llist_add(&cmd->node, &disk->deferred))
		queue_work(strait_io_wq, &disk->submit_work);
}

/*
 * The initiator's block layer has merged what it could. On a solid-state disk
 * it pays to look for more only within a sequential stream.
 */
static bool worth_merging(struct strait_cmd *cmd)
{
	struct strait_disk *disk = cmd->disk;
	bool sequential = cmd->sector == disk->next_sector;

	disk->next_sector = cmd->sector + (cmd->req.length >> SECTOR_SHIFT);
	return sequential || cmd->pooled || !disk->dev->dev_attrib.is_nonrot;
}

/* Starts an admitted command, which comes back by strait_cmd_hand_back(). */
void strait_disk_submit(struct strait_cmd *cmd)
{
	cmd->error = BLK_STS_OK;
	if (!cmd->disk->nowait)
		return strait_disk_defer(cmd);
	if (unlikely(READ_ONCE(strait_settings.tuning.poll_disks)) &&
	    submit_polled(cmd))
		return;

	if (!worth_merging(cmd))
		cmd->opf |= REQ_NOMERGE;
	cmd->opf |= REQ_NOWAIT;
	submit(cmd);
}

/* Never by path, which may have come to name another disk. */
static int open_disk(struct se_device *dev, struct compat_bdev *handle)
{
	dev_t devt;
	int err = strait_books_disk_number(dev, &devt);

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

	return set->nr_maps > HCTX_TYPE_POLL &&
	       set->map[HCTX_TYPE_POLL].nr_queues;
}

/* Sets @disk->bdev if the backstore can have a lane. Errors are passing ones. */
static int identify(struct strait_disk *disk)
{
	struct compat_bdev handle;
	int err;

	if (!strait_books_is_iblock(disk->dev))
		return 0;
	err = open_disk(disk->dev, &handle);
	if (err)
		return err == -ENOMEM ? err : 0;

	/* A zoned disk needs its writes in order, and deferring reorders them. */
	if (strait_books_holds_disk(disk->dev, handle.bdev) &&
	    !bdev_is_zoned(handle.bdev)) {
		disk->bdev = handle.bdev;
		disk->nowait = honours_nowait(handle.bdev);
		disk->pollable = disk->nowait && has_poll_queues(handle.bdev);
	}
	compat_bdev_close(&handle);
	return 0;
}

/* What the worker has found out. NULL until it has looked. */
struct strait_disk *strait_disk_look_up(struct strait_channel *ch,
					struct se_device *dev)
{
	struct strait_disk *disk = xa_load(&ch->disks, dev->dev_index);

	return strait_disk_describes(disk, dev) ? disk : NULL;
}

/* In the worker, with a LUN of @dev pinned. Looks only once. May be NULL. */
struct strait_disk *strait_disk_learn(struct strait_channel *ch,
				      struct se_device *dev)
{
	struct strait_disk *disk = ch->last_learned;

	if (likely(strait_disk_describes(disk, dev)))
		return disk;

	ch->last_learned = strait_disk_look_up(ch, dev);
	if (ch->last_learned)
		return ch->last_learned;

	disk = kzalloc(sizeof(*disk), GFP_KERNEL);
	if (!disk)
		return NULL;
	disk->dev = dev;
	disk->dev_index = dev->dev_index;
	disk->creation_time = dev->creation_time;
	INIT_WORK(&disk->submit_work, submit_deferred);

	if (identify(disk) ||
	    xa_insert(&ch->disks, dev->dev_index, disk, GFP_KERNEL)) {
		kfree(disk);
		return NULL;
	}
	return disk;
}

void strait_disks_free(struct strait_channel *ch)
{
	struct strait_disk *disk;
	unsigned long index;

	xa_for_each(&ch->disks, index, disk) {
		cancel_work_sync(&disk->submit_work);
		kfree(disk);
	}
	xa_destroy(&ch->disks);
}

static int flush_unless_fua(struct block_device *bdev)
{
	if (!bdev_write_cache(bdev) || bdev_fua(bdev))
		return 0;
	return blkdev_issue_flush(bdev);
}

/**
 * strait_disk_make_up_for_fua() - make a FUA write durable that LIO carried out
 * @cmd: the write, with its LUN still pinned
 *
 * iblock drops FUA for a disk that has a write cache but no FUA of its own.
 *
 * Context: sleeps.
 * Return: 0 if the data is safe.
 */
int strait_disk_make_up_for_fua(struct strait_cmd *cmd)
{
	struct se_device *dev = cmd->se.se_dev;
	struct compat_bdev handle;
	int err;

	if (cmd->disk && cmd->disk->bdev)
		return flush_unless_fua(cmd->disk->bdev);
	if (!strait_books_is_iblock(dev))
		return 0;

	err = open_disk(dev, &handle);
	if (err)
		return err;
	err = flush_unless_fua(handle.bdev);
	compat_bdev_close(&handle);
	return err;
}
