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

#include <linux/fs.h>

#include "../base/base.h"
#include "../lio/lio.h"
#include "compat-block.h"

/* One channel's part of the express lane. */
struct strait_lane {
	/* I/Os in a disk's poll queue, which end only if somebody polls. */
	struct strait_queue polled;
};

/* One command's use of a store. */
struct strait_io {
	struct strait_task *task; /* constant */
	struct strait_node node; /* on its way to admission, or while it is polled */
	struct llist_node deferred_node;
	u64 offset; /* in bytes */
	bool fua; /* only for a write */
	bool would_block; /* it has come back, and needs strait_express_defer() */
	bool polled_done; /* whoever polls the same queue may set it */
	blk_opf_t opf;
	atomic_t users; /* its bios or direct I/O, and their submitter */
	struct bio_vec bvec;
	struct bio_vec *bvecs; /* of a file's I/O, if they had to be allocated */
	union {
		struct bio bio;
		struct kiocb iocb;
	};
};

/**
 * enum strait_submission - what strait_express_submit() has done
 * @STRAIT_SUBMITTED: the task will be handed back
 * @STRAIT_COPIED: all of it; the task has ended
 * @STRAIT_POLLED: strait_express_poll() will return the I/O
 * @STRAIT_WOULD_BLOCK: nothing; it needs strait_express_defer()
 */
enum strait_submission {
	STRAIT_SUBMITTED,
	STRAIT_COPIED,
	STRAIT_POLLED,
	STRAIT_WOULD_BLOCK,
};

/* admission.c */
u32 strait_express_admit(struct strait_node *ios, enum strait_verdict *verdict);

/* bio.c */
struct strait_node *strait_express_poll(struct strait_lane *lane);

/* store.c */
extern const struct strait_store_ops strait_express_stores;
enum strait_submission strait_express_submit(struct strait_lane *lane,
					     struct strait_io *io);
struct strait_worker *strait_express_defer(struct strait_io *io);

static inline void strait_lane_init(struct strait_lane *lane)
{
	strait_queue_init(&lane->polled);
}

static inline bool strait_lane_needs_polling(const struct strait_lane *lane)
{
	return lane->polled.first;
}

#endif /* STRAIT_EXPRESS_H */
