// SPDX-License-Identifier: GPL-2.0
/*
 * What the kinds of store have in common: finding out which a backstore is, and
 * a worker for the I/Os that the poller must not start.
 *
 * Those cannot go to the nexus's worker, which may be inside a PREEMPT AND ABORT
 * that waits for this very command.
 */
#include "compat-block.h"
#include "internal.h"

/* Starts an admitted I/O, if that can be done without blocking. */
enum strait_submission strait_express_submit(struct strait_lane *lane,
					     struct strait_io *io)
{
	enum strait_backend backend = store_of(io)->backend;

	if (backend == STRAIT_BACKEND_IBLOCK)
		return strait_disk_submit(lane, io);
	if (backend == STRAIT_BACKEND_RAMDISK)
		return strait_ramdisk_submit(io);
	return strait_file_submit(io);
}

/* Return: the worker that will start the I/O afresh, once it is woken. */
struct strait_worker *strait_express_defer(struct strait_io *io)
{
	struct strait_store *store = store_of(io);

	io->would_block = false;
	io->task->error = BLK_STS_OK;
	llist_add(&io->deferred_node, &store->deferred);
	return &store->worker;
}

static void submit_deferred(struct strait_store *store)
{
	struct llist_node *list = llist_del_all(&store->deferred), *node;
	struct strait_io *io, *next;
	struct blk_plug plug;
	u32 count = 0;

	list = llist_reverse_order(list);
	llist_for_each(node, list)
		count++;

	blk_start_plug(&plug);
	compat_plug_expect(&plug, count);
	llist_for_each_entry_safe(io, next, list, deferred_node) {
		if (store->backend == STRAIT_BACKEND_IBLOCK)
			strait_disk_submit_blocking(io);
		else
			strait_file_submit_blocking(io);
	}
	blk_finish_plug(&plug);
}

/* One batch at a time, or a file that never blocks would keep the CPU's other work out. */
static void run_worker(struct work_struct *work)
{
	struct strait_store *store =
		container_of(work, struct strait_store, worker.work);

	strait_worker_begin(&store->worker);
	WRITE_ONCE(store->submitter, current);
	submit_deferred(store);
	WRITE_ONCE(store->submitter, NULL);
	strait_worker_end(&store->worker);
}

static int examine_backend(struct strait_store *store, struct se_device *dev)
{
	switch (store->backend) {
	case STRAIT_BACKEND_IBLOCK:
		return strait_disk_examine(&store->disk, dev);
	case STRAIT_BACKEND_RAMDISK:
		return strait_lio_find_ramdisk(dev, &store->ramdisk);
	case STRAIT_BACKEND_FILEIO:
		return strait_file_examine(&store->file, dev);
	default:
		return -EOPNOTSUPP;
	}
}

static struct strait_backstore *examine(struct se_device *dev,
					struct strait_poller *poller)
{
	struct strait_store *store;
	int err;

	store = kzalloc_node(sizeof(*store), GFP_KERNEL, poller->node);
	if (!store)
		return NULL;
	store->backend = strait_lio_backend(dev);
	err = examine_backend(store, dev);
	/* Any other error may pass, as a disk's being offline does. */
	if (err && err != -EOPNOTSUPP) {
		kfree(store);
		return NULL;
	}

	store->backstore.has_lane = !err;
	strait_worker_init(&store->worker, poller, STRAIT_PRIORITY_HIGH,
			   run_worker);
	return &store->backstore;
}

static void stop(struct strait_backstore *backstore)
{
	strait_worker_stop_standing_in(&to_store(backstore)->worker);
}

static void release(struct strait_backstore *backstore)
{
	struct strait_store *store = to_store(backstore);

	strait_worker_finish(&store->worker);
	kfree(store);
}

static struct strait_file *file_of(struct strait_backstore *known)
{
	if (!known || !known->has_lane ||
	    to_store(known)->backend != STRAIT_BACKEND_FILEIO)
		return NULL;
	return &to_store(known)->file;
}

static void begin_write(struct strait_task *task)
{
	struct strait_file *file = file_of(task->backstore);

	if (file)
		strait_file_begin_write(file, task);
}

static int end_write(struct strait_task *task, struct se_device *dev, bool fua)
{
	struct strait_file *file = file_of(task->backstore);

	if (file)
		return strait_file_end_write(file, task, fua);
	return fua ? strait_disk_complete_fua(dev, task->backstore) : 0;
}

const struct strait_store_ops strait_express_stores = {
	.examine = examine,
	.stop = stop,
	.release = release,
	.begin_write = begin_write,
	.end_write = end_write,
};
