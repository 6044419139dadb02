/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the express layer share. */
#ifndef STRAIT_EXPRESS_INTERNAL_H
#define STRAIT_EXPRESS_INTERNAL_H

#include <linux/blkdev.h>

#include "express.h"

/* The block device behind an iblock backstore. */
struct strait_disk {
	/* Constant. */
	struct block_device *bdev;
	bool nowait; /* the poller itself may submit to it */
	bool nonrotational;

	bool pollable; /* it has queues that raise no interrupts */
	u64 next_offset; /* where a sequential stream would go on */
};

/* The file behind a fileio backstore. Constant. */
struct strait_file {
	struct strait_fileio fileio;
	bool cache_is_current; /* what the page cache has of it may be served */
};

/*
 * What is behind a backstore, as one channel knows it. Its disk, pages or file
 * may be followed only while a LUN of the backstore is pinned.
 */
struct strait_store {
	struct strait_backstore backstore;
	enum strait_backend backend; /* constant */
	union {
		struct strait_disk disk;
		struct strait_ramdisk ramdisk;
		struct strait_file file;
	};

	struct llist_head deferred; /* I/Os for @worker */
	struct strait_worker worker;
	struct task_struct *submitter; /* the worker's thread, while it is at work */
};

/* bio.c */
enum strait_submission strait_disk_submit(struct strait_lane *lane,
					  struct strait_io *io);
void strait_disk_submit_blocking(struct strait_io *io);

/* disk.c */
int strait_disk_examine(struct strait_disk *disk, struct se_device *dev);
int strait_disk_complete_fua(struct se_device *dev,
			     struct strait_backstore *known);

/* file.c */
int strait_file_examine(struct strait_file *file, struct se_device *dev);
void strait_file_begin_write(const struct strait_file *file,
			     struct strait_task *task);
int strait_file_end_write(const struct strait_file *file,
			  struct strait_task *task, bool fua);
enum strait_submission strait_file_submit(struct strait_io *io);
void strait_file_submit_blocking(struct strait_io *io);

/* ramdisk.c */
enum strait_submission strait_ramdisk_submit(struct strait_io *io);

static inline struct strait_store *to_store(struct strait_backstore *backstore)
{
	return container_of(backstore, struct strait_store, backstore);
}

/* For an I/O that has been admitted. */
static inline struct strait_store *store_of(const struct strait_io *io)
{
	return to_store(io->task->backstore);
}

static inline bool is_write(const struct strait_io *io)
{
	return io->task->req.dir == DMA_TO_DEVICE;
}

/*
 * Any context. What ends in the worker's thread, or in an interrupt of it, is
 * answered by that thread afterwards, which saves waking the poller's.
 */
static inline void strait_io_hand_back(struct strait_io *io)
{
	struct strait_task *task = io->task;

	if (unlikely(READ_ONCE(store_of(io)->submitter) == current))
		strait_poller_deliver_from_work(task->channel->poller,
						&task->node,
						STRAIT_PRIORITY_HIGH);
	else
		strait_task_hand_back(task);
}

/* Steps through a command's data and a store's pages together. */
struct strait_page_walk {
	struct strait_buffer *buf;
	u32 buf_offset;
	u32 left;
	u64 next; /* in the store */

	/* The current piece, which lies within one buffer and one page. */
	void *data;
	pgoff_t index;
	u32 in_page;
	u32 bytes;
};

static inline struct strait_page_walk strait_page_walk(const struct strait_io *io)
{
	return (struct strait_page_walk){
		.buf = io->task->data,
		.left = io->task->req.length,
		.next = io->offset,
	};
}

/* Return: whether there is another piece. */
static __always_inline bool strait_page_walk_next(struct strait_page_walk *walk)
{
	if (!walk->left)
		return false;
	if (walk->buf_offset == walk->buf->size) {
		walk->buf = walk->buf->next;
		walk->buf_offset = 0;
		cond_resched();
	}

	walk->data = walk->buf->vaddr + walk->buf_offset;
	walk->index = walk->next >> PAGE_SHIFT;
	walk->in_page = offset_in_page(walk->next);
	walk->bytes = min3(walk->left, (u32)PAGE_SIZE - walk->in_page,
			   walk->buf->size - walk->buf_offset);

	walk->buf_offset += walk->bytes;
	walk->left -= walk->bytes;
	walk->next += walk->bytes;
	return true;
}

#endif /* STRAIT_EXPRESS_INTERNAL_H */
