/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The LIO layer: all that Strait has to do with target_core_mod. It runs
 * commands through LIO, and makes those that go around LIO visible to it.
 *
 * The layer above embeds a &strait_lio_channel in each channel, a &strait_lio_queue
 * in each nexus and a &strait_task in each command. All belong to the channel's
 * poller, except where a comment gives a field to a queue's worker. A task that
 * has been submitted belongs to whoever runs it, until strait_task_hand_back().
 */
#ifndef STRAIT_LIO_H
#define STRAIT_LIO_H

#include <linux/blk_types.h>
#include <linux/scatterlist.h>
#include <linux/xarray.h>
#include <strait/request.h>
#include <target/target_core_base.h>

#include "../base/base.h"
#include "../poller/poller.h"

/* What one channel knows of a backstore. A store's own structure embeds it. */
struct strait_backstore {
	/* Constant. Follow @dev only while one of its LUNs is pinned. */
	struct se_device *dev;
	u32 dev_index;
	u64 creation_time;
	bool has_lane; /* set by &strait_store_ops.examine */

	/* LIO's settings, as strait_lio_pin_lun() has last found them. */
	u64 last_lba; /* -1 if the disk has shrunk to nothing */
	u32 block_size;
	u32 max_blocks;
	bool takes_fua;
	bool nonrotational;

	u32 nr_tracked; /* while there are any, ORDERED commands are held back */
	/* Tasks of one LUN that have ended in a row, and have yet to release it. */
	u32 run_tasks;
	u64 run_sent;
	u64 run_received;
};

/**
 * struct strait_store_ops - what this layer asks of the one that knows stores
 * @examine: allocates a &struct strait_backstore for @dev, or returns NULL for
 *	now. In a worker, with a LUN of @dev pinned.
 * @release: frees that. May sleep.
 * @complete_fua: makes a FUA write durable that LIO has carried out, and returns
 *	0 if the data is safe. @known may be NULL. May sleep.
 */
struct strait_store_ops {
	struct strait_backstore *(*examine)(struct se_device *dev);
	void (*release)(struct strait_backstore *backstore);
	int (*complete_fua)(struct se_device *dev,
			    struct strait_backstore *known);
};

struct strait_task;

/* What the queues of one channel have in common. */
struct strait_lio_channel {
	/* Constant. The channel sets these, and @se_sess before its first task. */
	const struct strait_store_ops *stores;
	void (*tmf_done)(struct strait_task *task); /* any context */
	struct strait_poller *poller;
	struct se_session *se_sess;

	struct strait_lio_queue *due; /* a chain for strait_lio_wake_workers() */
	struct xarray backstores; /* by dev_index; workers add, nobody removes */
};

/* One way into LIO. A command that blocks holds up only its own queue. */
struct strait_lio_queue {
	u32 nr_ordered; /* ORDERED commands that have been submitted */
	struct strait_backstore *last_pinned;
	bool due;
	struct strait_lio_queue *next_due;

	struct llist_head submitted; /* for @worker */
	struct strait_worker worker; /* hands commands to LIO, in order */
	struct strait_backstore *last_examined; /* the worker's */
};

/* What LIO would have called for a command, where locks.c stands in between. */
struct strait_hooks {
	sense_reason_t (*execute)(struct se_cmd *se);
	sense_reason_t (*compare)(struct se_cmd *se, bool success,
				  int *post_ret);
	bool registered; /* its initiator was, when it was submitted */
	bool begun; /* LIO has got as far as @execute; any preempt reads it */
};

/* A SCSI command or a task-management function, with its data. */
struct strait_task {
	struct strait_request req;
	struct strait_lio_channel *channel; /* constant */
	struct strait_lio_queue *queue; /* set before it is admitted */
	struct llist_node node; /* on the way to the worker, or back */
	struct strait_buffer *data;
	u32 data_in_length; /* how much of @data is for the initiator */
	bool pooled; /* @data is a chain of chunks */
	bool is_tmf; /* what @se is set up as */
	bool cancelled; /* must not start; the worker reads it too */
	bool tracked; /* LIO can see it, though it does not run it */
	bool se_ready; /* @se is set up for tracking, and unused by LIO */
	struct strait_backstore *backstore; /* may be NULL on LIO's path */
	struct se_dev_entry *mapping; /* from pinning the LUN until tracking */

	struct se_cmd se;
	struct scatterlist *sg;
	struct scatterlist inline_sg[2];
	struct strait_hooks hooks;
};

/* fabric.c */
void strait_task_set_sense(struct strait_task *task, bool descriptor_format,
			   u8 key, u8 asc, u8 ascq);

/* insides.c */
enum strait_verdict strait_lio_pin_lun(struct strait_task *task);
void strait_lio_unpin_lun(struct strait_task *task);
enum strait_verdict strait_lio_track(struct strait_task *task);
bool strait_lio_untrack(struct strait_task *task, blk_status_t error,
			const struct strait_task *next);
const char *strait_lio_acl_name(const struct se_session *se_sess);
bool strait_lio_backstore_index(struct se_session *se_sess, u64 lun, u32 *index);
const char *strait_lio_backstore_name(struct se_session *se_sess, u64 lun);
bool strait_lio_is_iblock(struct se_device *dev);
int strait_lio_iblock_number(struct se_device *dev, dev_t *devt);
bool strait_lio_iblock_holds(struct se_device *dev, struct block_device *bdev);

/* submit.c */
void strait_lio_channel_init(struct strait_lio_channel *channel);
void strait_lio_channel_destroy(struct strait_lio_channel *channel);
void strait_lio_queue_init(struct strait_lio_queue *queue,
			   struct strait_poller *poller);
void strait_lio_queue_destroy(struct strait_lio_queue *queue);
struct strait_worker *strait_lio_wake_workers(struct strait_lio_channel *channel);
void strait_lio_submit_tmf(struct strait_task *task, u8 function, u64 task_tag);

static inline bool strait_task_is_ordered(const struct strait_task *task)
{
	return task->req.task_attr == TCM_ORDERED_TAG;
}

/* Has LIO run a command. Once it is back, strait_lio_returned() must follow. */
static inline void strait_lio_submit(struct strait_task *task)
{
	struct strait_lio_queue *queue = task->queue;

	queue->nr_ordered += strait_task_is_ordered(task);
	llist_add(&task->node, &queue->submitted);
	if (queue->due)
		return;
	queue->due = true;
	queue->next_due = task->channel->due;
	task->channel->due = queue;
}

static inline void strait_lio_returned(struct strait_task *task)
{
	task->queue->nr_ordered -= strait_task_is_ordered(task);
}

/* Puts a task that has ended on its poller's done list. Any context. */
static inline void strait_task_hand_back(struct strait_task *task)
{
	struct strait_poller *poller = task->channel->poller;

	strait_poller_deliver(poller, &task->node, &poller->done);
}

#endif /* STRAIT_LIO_H */
