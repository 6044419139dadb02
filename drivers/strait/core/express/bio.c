// SPDX-License-Identifier: GPL-2.0
/*
 * The bios of express commands.
 *
 * The poller submits with REQ_NOWAIT. An I/O that would block, or whose disk
 * cannot promise not to, is deferred to a work item of that channel and disk. It
 * must not go to the nexus's worker, which may be inside a PREEMPT AND ABORT
 * that waits for this very command.
 */
#include "compat-kernel.h"
#include "internal.h"

static void note_failure(struct strait_io *io, blk_status_t status)
{
	if (((io->opf & REQ_NOWAIT) && status == BLK_STS_AGAIN) ||
	    ((io->opf & REQ_POLLED) && status == BLK_STS_NOTSUPP))
		WRITE_ONCE(io->would_block, true);
	else
		WRITE_ONCE(io->error, status);
}

static void bio_done(struct bio *bio)
{
	struct strait_io *io = bio->bi_private;

	if (unlikely(bio->bi_status))
		note_failure(io, bio->bi_status);
	bio_uninit(bio);

	if (bio == &io->bio || atomic_dec_and_test(&io->nr_bios))
		strait_task_hand_back(io->task);
}

static void init_bio(struct strait_io *io, struct bio *bio,
		     struct bio_vec *bvecs, u16 nr_bvecs, sector_t sector)
{
	bio_init(bio, NULL, bvecs, nr_bvecs, io->opf);
	bio->bi_bdev = io->disk->bdev;
	/* Kernel threads are in the root cgroup, so there is none to look up. */
	bio_associate_blkg_from_css(bio, NULL);
	bio->bi_iter.bi_sector = sector;
	bio->bi_end_io = bio_done;
	bio->bi_private = io;
}

/* A REQ_NOWAIT bio that needs splitting fails, so keep to the queue's limits. */
static u32 chunks_per_bio(struct block_device *bdev)
{
	struct request_queue *q = bdev_get_queue(bdev);
	u32 chunks = queue_max_sectors(q) / (STRAIT_CHUNK_SIZE >> SECTOR_SHIFT);

	chunks = min_t(u32, chunks, queue_max_segments(q));
	return clamp_t(u32, chunks, 1, STRAIT_CHUNKS_PER_BIO);
}

static noinline void submit_chunks(struct strait_io *io)
{
	u32 per_bio = chunks_per_bio(io->disk->bdev);
	struct strait_buffer *buf = io->task->data;
	sector_t sector = io->sector;
	u32 left = io->task->req.length;

	atomic_set(&io->nr_bios,
		   DIV_ROUND_UP(left, per_bio * STRAIT_CHUNK_SIZE));
	/* After the last submission the command may be gone. */
	while (left) {
		struct strait_chunk *first = to_strait_chunk(buf);
		struct bio *bio = &first->bio;

		init_bio(io, bio, first->bvecs, per_bio, sector);
		for (; left && bio->bi_vcnt < per_bio; buf = buf->next) {
			u32 bytes = min(left, buf->size);

			__bio_add_page(bio, virt_to_page(buf->vaddr), bytes, 0);
			left -= bytes;
		}
		sector += bio_sectors(bio);
		submit_bio(bio);
	}
}

static bool fits_one_bio(const struct strait_io *io)
{
	return io->task->req.length <= io->task->data->size;
}

static __always_inline void init_only_bio(struct strait_io *io)
{
	init_bio(io, &io->bio, &io->bvec, 1, io->sector);
	__bio_add_page(&io->bio, virt_to_page(io->task->data->vaddr),
		       io->task->req.length, 0);
}

static __always_inline void submit(struct strait_io *io)
{
	if (!fits_one_bio(io))
		return submit_chunks(io);

	init_only_bio(io);
	submit_bio(&io->bio);
}

static void polled_bio_done(struct bio *bio)
{
	struct strait_io *io = bio->bi_private;

	if (bio->bi_status)
		note_failure(io, bio->bi_status);
	bio_uninit(bio);
	/* Pairs with strait_express_poll(), and is the last use of the command. */
	smp_store_release(&io->polled_done, true);
}

/* A merged bio never learns its queue, and a flush is not ours to poll for. */
static noinline bool submit_polled(struct strait_lane *lane,
				   struct strait_io *io)
{
	if (!io->disk->pollable || !fits_one_bio(io) || (io->opf & REQ_FUA))
		return false;

	strait_queue_append(&lane->polled, &io->polled_node);
	io->polled_done = false;
	io->opf |= REQ_NOWAIT | REQ_NOMERGE | REQ_POLLED;
	init_only_bio(io);
	io->bio.bi_end_io = polled_bio_done;
	submit_bio(&io->bio);
	return true;
}

/*
 * Polls each queue that the lane has I/Os in. Returns those that have ended, as
 * a chain of their @polled_node; they are not handed back.
 */
struct strait_node *strait_express_poll(struct strait_lane *lane)
{
	struct strait_node **at = &lane->polled.first;
	blk_qc_t last_queue = BLK_QC_T_NONE;
	struct strait_disk *last_disk = NULL;
	struct strait_queue ended;

	strait_queue_init(&ended);
	while (*at) {
		struct strait_io *io =
			container_of(*at, struct strait_io, polled_node);
		blk_qc_t queue = READ_ONCE(io->bio.bi_cookie);

		if (!READ_ONCE(io->polled_done) &&
		    (io->disk != last_disk || queue != last_queue)) {
			bio_poll(&io->bio, NULL, COMPAT_POLL_ONCE);
			last_disk = io->disk;
			last_queue = queue;
		}
		/* Pairs with polled_bio_done(). */
		if (!smp_load_acquire(&io->polled_done)) {
			at = &io->polled_node.next;
			continue;
		}

		/* A controller can come back from a reset without poll queues. */
		if (io->bio.bi_status == BLK_STS_NOTSUPP)
			io->disk->pollable = false;
		strait_queue_remove(&lane->polled, at);
		strait_queue_append(&ended, &io->polled_node);
	}
	return ended.first;
}

void strait_express_submit_deferred(struct work_struct *work)
{
	struct strait_disk *disk =
		container_of(work, struct strait_disk, submit_work);
	struct llist_node *list = llist_del_all(&disk->deferred);
	struct strait_io *io, *next;
	struct blk_plug plug;

	list = llist_reverse_order(list);
	blk_start_plug(&plug);
	llist_for_each_entry_safe(io, next, list, deferred_node)
		submit(io);
	blk_finish_plug(&plug);
}

/* Has the I/O submitted, whole and afresh, where blocking is allowed. */
void strait_express_defer(struct strait_io *io)
{
	struct strait_disk *disk = io->disk;

	io->opf &= ~(REQ_NOWAIT | REQ_POLLED);
	io->would_block = false;
	if (llist_add(&io->deferred_node, &disk->deferred))
		queue_work(strait_io_wq, &disk->submit_work);
}

/*
 * The initiator's block layer has merged what it could. On a solid-state disk
 * it pays to look for more only within a sequential stream.
 */
static bool worth_merging(struct strait_io *io)
{
	struct strait_disk *disk = io->disk;
	bool sequential = io->sector == disk->next_sector;

	disk->next_sector = io->sector + (io->task->req.length >> SECTOR_SHIFT);
	return sequential || io->task->pooled || !disk->backstore.nonrotational;
}

/* Starts an admitted I/O, if that can be done without blocking. */
enum strait_submission strait_express_submit(struct strait_lane *lane,
					     struct strait_io *io)
{
	io->error = BLK_STS_OK;
	if (!io->disk->nowait)
		return STRAIT_WOULD_BLOCK;
	if (unlikely(READ_ONCE(strait_settings.tuning.poll_disks)) &&
	    submit_polled(lane, io))
		return STRAIT_POLLED;

	if (!worth_merging(io))
		io->opf |= REQ_NOMERGE;
	io->opf |= REQ_NOWAIT;
	submit(io);
	return STRAIT_SUBMITTED;
}
