/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The express layer: takes a plain read or write straight to its store, while
 * LIO only tracks it. It knows nothing of RDMA.
 *
 * The layer above embeds a &strait_lane in each channel and a &strait_io in each
 * command, and both belong to the channel's poller. From its submission until it
 * is handed back, an I/O and its task belong to the store.
 */
#ifndef STRAIT_EXPRESS_H
#define STRAIT_EXPRESS_H

#include "../base/base.h"
#include "../lio/lio.h"

struct strait_disk;

/* One channel's part of the express lane. */
struct strait_lane {
	/* I/Os in a disk's poll queue, which end only if somebody polls. */
	struct strait_queue polled;
};

/* One command's use of a disk. */
struct strait_io {
	struct strait_task *task; /* constant */
	struct strait_disk *disk;
	sector_t sector;
	blk_opf_t opf;
	atomic_t nr_bios; /* under way, if there are several */
	blk_status_t error;
	bool would_block; /* it has come back, and needs strait_express_defer() */
	bool polled_done; /* whoever polls the same queue may set it */
	struct strait_node polled_node;
	struct llist_node deferred_node;
	struct bio bio;
	struct bio_vec bvec;
};

/**
 * enum strait_submission - what strait_express_submit() has done
 * @STRAIT_SUBMITTED: the task will be handed back
 * @STRAIT_POLLED: strait_express_poll() will return the I/O
 * @STRAIT_WOULD_BLOCK: nothing; it needs strait_express_defer()
 */
enum strait_submission {
	STRAIT_SUBMITTED,
	STRAIT_POLLED,
	STRAIT_WOULD_BLOCK,
};

/* admission.c */
enum strait_verdict strait_express_admit(struct strait_io *io);

/* bio.c */
enum strait_submission strait_express_submit(struct strait_lane *lane,
					     struct strait_io *io);
void strait_express_defer(struct strait_io *io);
struct strait_node *strait_express_poll(struct strait_lane *lane);

/* disk.c */
extern const struct strait_store_ops strait_express_stores;

static inline void strait_lane_init(struct strait_lane *lane)
{
	strait_queue_init(&lane->polled);
}

static inline bool strait_lane_needs_polling(const struct strait_lane *lane)
{
	return lane->polled.first;
}

#endif /* STRAIT_EXPRESS_H */
