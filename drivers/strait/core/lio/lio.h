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
#include <linux/errseq.h>
#include <linux/scatterlist.h>
#include <linux/xarray.h>
#include <strait/request.h>
#include <target/target_core_base.h>

#include "../base/base.h"
#include "../poller/poller.h"
#include "backends.h"

/* What one channel knows of a backstore. A store's own structure embeds it. */
struct strait_backstore {
	/* Constant. Follow @dev only while one of its LUNs is pinned. */
	struct se_device *dev;
	u32 dev_index;
	u64 creation_time;
	bool has_lane; /* set by &strait_store_ops.examine */

	u32 nr_tracked; /* while there are any, ORDERED commands are held back */
};

struct strait_task;

/**
 * struct strait_store_ops - what this layer asks of the one that knows stores
 * @examine: allocates a &struct strait_backstore for @dev, or returns NULL for
 *	now. In a worker of @poller's, with a LUN of @dev pinned.
 * @stop: its channel starts nothing more. In the poller.
 * @release: frees that. May sleep.
 * @begin_write: LIO is about to get a write. @task->backstore may be NULL.
 * @end_write: LIO has carried that write out. Makes it as durable as LIO should
 *	have, and returns 0 if that has worked. May sleep.
 */
struct strait_store_ops {
	struct strait_backstore *(*examine)(struct se_device *dev,
					    struct strait_poller *poller);
	void (*stop)(struct strait_backstore *backstore);
	void (*release)(struct strait_backstore *backstore);
	void (*begin_write)(struct strait_task *task);
	int (*end_write)(struct strait_task *task, struct se_device *dev,
			 bool fua);
};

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
	struct strait_backstore *last_found;
	u64 nr_blocks; /* the lane refuses if its LUN has another number by now */
	bool due;
	struct strait_lio_queue *next_due;

	struct llist_head submitted; /* for @worker */
	struct strait_worker worker; /* hands commands to LIO, in order */
	struct strait_backstore *last_examined; /* the worker's */
};

struct strait_lun_size {
	u64 nr_blocks;
	u32 store; /* tells its backstore from others */
	bool descriptor_sense; /* its LBAs are too long for the fixed format */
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
	struct llist_node node; /* in a run, on the way to a worker, or back */
	struct strait_buffer *data;
	u32 data_in_length; /* how much of @data is for the initiator */
	bool pooled; /* @data is a chain of chunks */
	bool is_tmf; /* what @se is set up as */
	bool cancelled; /* must not start; the worker reads it too */
	bool is_protected; /* its data has T10-PI, as @protection says */
	bool tracked; /* LIO can see it, though it does not run it */
	bool se_ready; /* @se is set up for tracking, and unused by LIO */
	blk_status_t error; /* of a tracked task; its store sets it */
	errseq_t errors_before; /* of a file that it writes; its store's */
	struct strait_backstore *backstore; /* may be NULL on LIO's path */

	struct se_cmd se;
	struct scatterlist *sg;
	struct scatterlist inline_sg[2];
	struct strait_hooks hooks;
	struct strait_protection protection;
};

/*
 * Reads and writes of one queue that are tracked in one go. It lasts no longer
 * than the RCU read lock under which strait_lio_find_lun() has started it.
 */
struct strait_run {
	struct se_dev_entry *mapping;
	struct se_lun *lun;
	struct strait_backstore *backstore;

	/* LIO's settings just now. */
	u64 nr_blocks;
	u32 block_size;
	bool read_only;

	/* See strait_run_add(). */
	struct llist_node *first;
	struct llist_node **end;
	u32 nr_tasks;
	u64 read_bytes;
	u64 write_bytes;
};

/* evidence.c */
extern const char *strait_lio_fault; /* why there can be no lane, or NULL */
int strait_lio_weigh_evidence(void);
const char *strait_lio_doubt(void);

/* fabric.c */
void strait_task_set_sense(struct strait_task *task, bool descriptor_format,
			   u8 key, u8 asc, u8 ascq);
void strait_task_set_sense_lba(struct strait_task *task, u64 lba);

/* insides.c */
enum strait_verdict strait_lio_find_lun(struct strait_run *run,
					const struct strait_task *task);
bool strait_lio_find_protection(struct strait_task *task);
bool strait_lio_takes_fua(const struct strait_run *run);
const char *strait_lio_acl_name(const struct se_session *se_sess);
bool strait_lio_backstore_index(struct se_session *se_sess, u64 lun, u32 *index);
bool strait_lio_lun_size(struct se_session *se_sess, u64 lun,
			 struct strait_lun_size *size);
const char *strait_lio_backstore_name(struct se_session *se_sess, u64 lun);

/* submit.c */
void strait_lio_channel_init(struct strait_lio_channel *channel);
void strait_lio_channel_stop(struct strait_lio_channel *channel);
void strait_lio_channel_destroy(struct strait_lio_channel *channel);
void strait_lio_queue_init(struct strait_lio_queue *queue,
			   struct strait_poller *poller);
void strait_lio_queue_destroy(struct strait_lio_queue *queue);
struct strait_worker *strait_lio_wake_workers(struct strait_lio_channel *channel);
void strait_lio_submit_tmf(struct strait_task *task, u8 function, u64 task_tag);

/* tracking.c */
enum strait_verdict strait_lio_track(struct strait_run *run);
struct llist_node *strait_lio_untrack_run(struct llist_node *tasks);
bool strait_lio_untrack(struct strait_task *task);

static inline struct strait_task *strait_task_of(struct llist_node *node)
{
	return container_of(node, struct strait_task, node);
}

/* For a task that transfers all of its buffer, which is not empty. */
static inline void strait_run_add(struct strait_run *run,
				  struct strait_task *task)
{
	*run->end = &task->node;
	run->end = &task->node.next;
	run->nr_tasks++;
	if (task->req.dir == DMA_TO_DEVICE)
		run->write_bytes += task->req.length;
	else
		run->read_bytes += task->req.length;
}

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
