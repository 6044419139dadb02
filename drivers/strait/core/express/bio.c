// SPDX-License-Identifier: GPL-2.0
/*
 * The bios of express commands for a disk.
 *
 * The poller submits with REQ_NOWAIT. An I/O that would block, or whose disk
 * cannot promise not to, is left to the store's worker.
 */
#include "compat-block.h"
#include "internal.h"

static struct strait_disk *disk_of(const struct strait_io *io)
{
	return &store_of(io)->disk;
}

static void note_failure(struct strait_io *io, blk_status_t status)
{
	if (((io->opf & REQ_NOWAIT) && status == BLK_STS_AGAIN) ||
	    ((io->opf & REQ_POLLED) && status == BLK_STS_NOTSUPP))
		WRITE_ONCE(io->would_block, true);
	WRITE_ONCE(io->task->error, status);
}

static __always_inline void end_bio(struct bio *bio)
{
	if (unlikely(bio->bi_status))
		note_failure(bio->bi_private, bio->bi_status);
	bio_uninit(bio);
}

static void only_bio_done(struct bio *bio)
{
	end_bio(bio);
	strait_io_hand_back(bio->bi_private);
}

static void put_bios(struct strait_io *io)
{
	if (atomic_dec_and_test(&io->users))
		strait_io_hand_back(io);
}

static void chunks_bio_done(struct bio *bio)
{
	end_bio(bio);
	put_bios(bio->bi_private);
}

static __always_inline void init_bio(struct strait_io *io, struct bio *bio,
				     struct bio_vec *bvecs, u16 nr_bvecs,
				     u64 offset)
{
	compat_bio_init(bio, bvecs, nr_bvecs, io->opf);
	bio->bi_bdev = disk_of(io)->bdev;
	/* Kernel threads are in the root cgroup, so there is none to look up. */
	bio_associate_blkg_from_css(bio, NULL);
	bio->bi_iter.bi_sector = offset >> SECTOR_SHIFT;
	bio->bi_private = io;
}

/*
 * A REQ_NOWAIT bio that needs splitting fails, so keep to the queue's limits. But
 * a bio lives in the chunk that it starts in, and so must reach beyond it.
 */
static u32 bytes_per_bio(struct block_device *bdev)
{
	u32 sectors = min_t(u32, queue_max_sectors(bdev_get_queue(bdev)),
			    STRAIT_MAX_TRANSFER >> SECTOR_SHIFT);
	u32 unit = max_t(u32, PAGE_SIZE, bdev_logical_block_size(bdev));

	return max3(round_down(sectors << SECTOR_SHIFT, unit), unit,
		    (u32)STRAIT_CHUNK_SIZE);
}

static noinline void submit_chunks(struct strait_io *io)
{
	struct block_device *bdev = disk_of(io)->bdev;
	u32 max_bvecs = min_t(u32, queue_max_segments(bdev_get_queue(bdev)),
			      STRAIT_CHUNKS_PER_BIO);
	u32 max_bytes = bytes_per_bio(bdev), length = io->task->req.length;
	struct strait_buffer *buf = io->task->data;
	u32 done = 0;

	atomic_set(&io->users, 1);
	while (done < length) {
		struct strait_chunk *first = to_strait_chunk(buf);
		u32 end = done + min(length - done, max_bytes);
		struct bio *bio = &first->bio;

		init_bio(io, bio, first->bvecs, max_bvecs, io->offset + done);
		bio->bi_end_io = chunks_bio_done;
		while (done < end && bio->bi_vcnt < max_bvecs) {
			u32 start = done % STRAIT_CHUNK_SIZE;
			u32 bytes = min(end - done, buf->size - start);

			__bio_add_page(bio, virt_to_page(buf->vaddr + start),
				       bytes, 0);
			done += bytes;
			if (start + bytes == buf->size)
				buf = buf->next;
		}
		atomic_inc(&io->users);
		submit_bio(bio);
	}
	put_bios(io);
}

static bool fits_one_bio(const struct strait_io *io)
{
	return io->task->req.length <= io->task->data->size;
}

static __always_inline void init_only_bio(struct strait_io *io)
{
	init_bio(io, &io->bio, &io->bvec, 1, io->offset);
	__bio_add_page(&io->bio, virt_to_page(io->task->data->vaddr),
		       io->task->req.length, 0);
}

static __always_inline void submit(struct strait_io *io)
{
	if (!fits_one_bio(io))
		return submit_chunks(io);

	init_only_bio(io);
	io->bio.bi_end_io = only_bio_done;
	submit_bio(&io->bio);
}

static void polled_bio_done(struct bio *bio)
{
	struct strait_io *io = bio->bi_private;

	end_bio(bio);
	/* Pairs with strait_express_poll(), and is the last use of the command. */
	smp_store_release(&io->polled_done, true);
}

/* A merged bio never learns its queue, and a flush is not ours to poll for. */
static noinline bool submit_polled(struct strait_lane *lane,
				   struct strait_io *io)
{
	if (!disk_of(io)->pollable || !fits_one_bio(io) || io->fua)
		return false;

	strait_queue_append(&lane->polled, &io->node);
	io->polled_done = false;
	io->opf |= REQ_NOWAIT | REQ_NOMERGE | REQ_POLLED;
	init_only_bio(io);
	io->bio.bi_end_io = polled_bio_done;
	submit_bio(&io->bio);
	return true;
}

/*
 * Polls each queue that the lane has I/Os in. Returns those that have ended, as
 * a chain of their @node; they are not handed back.
 */
struct strait_node *strait_express_poll(struct strait_lane *lane)
{
	struct strait_node **at = &lane->polled.first;
	blk_qc_t last_queue = BLK_QC_T_NONE;
	struct strait_disk *last_disk = NULL;
	struct strait_queue ended;

	strait_queue_init(&ended);
	while (*at) {
		struct strait_io *io = container_of(*at, struct strait_io, node);
		blk_qc_t queue = compat_poll_queue(&io->bio);

		if (!READ_ONCE(io->polled_done) &&
		    (disk_of(io) != last_disk || queue != last_queue)) {
			compat_poll_once(&io->bio);
			last_disk = disk_of(io);
			last_queue = queue;
		}
		/* Pairs with polled_bio_done(). */
		if (!smp_load_acquire(&io->polled_done)) {
			at = &io->node.next;
			continue;
		}

		/* A controller can come back from a reset without poll queues. */
		if (io->bio.bi_status == BLK_STS_NOTSUPP)
			disk_of(io)->pollable = false;
		strait_queue_remove(&lane->polled, at);
		strait_queue_append(&ended, &io->node);
	}
	return ended.first;
}

/*
 * The initiator's block layer has merged what it could. On a solid-state disk
 * it pays to look for more only within a sequential stream.
 */
static bool worth_merging(struct strait_disk *disk, const struct strait_io *io)
{
	bool sequential = io->offset == disk->next_offset;

	disk->next_offset = io->offset + io->task->req.length;
	return sequential || io->task->pooled || !disk->nonrotational;
}

/* Starts an I/O, if that can be done without blocking. */
enum strait_submission strait_disk_submit(struct strait_lane *lane,
					  struct strait_io *io)
{
	struct strait_disk *disk = disk_of(io);

	/* The write's flags mark it as direct I/O, which is not throttled. */
	io->opf = is_write(io) ? REQ_OP_WRITE | REQ_SYNC | REQ_IDLE :
				 REQ_OP_READ;
	/* The block layer turns this into a flush where a disk has no FUA. */
	if (io->fua)
		io->opf |= REQ_FUA;
	if (!worth_merging(disk, io))
		io->opf |= REQ_NOMERGE;

	if (!disk->nowait)
		return STRAIT_WOULD_BLOCK;
	if (unlikely(READ_ONCE(strait_settings.tuning.poll_disks)) &&
	    submit_polled(lane, io))
		return STRAIT_POLLED;

	io->opf |= REQ_NOWAIT;
	submit(io);
	return STRAIT_SUBMITTED;
}

/* Submits an I/O whole and afresh, for which the above would have blocked. */
void strait_disk_submit_blocking(struct strait_io *io)
{
	io->opf &= ~(REQ_NOWAIT | REQ_POLLED);
	submit(io);
}
