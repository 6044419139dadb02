// SPDX-License-Identifier: GPL-2.0
/*
 * What Strait knows of target_core_mod beyond its interface for fabrics: its
 * devices, LUNs and mappings. tracking.c and locks.c have the rest.
 */
#include <target/target_core_backend.h>

#include "compat-lio.h"
#include "internal.h"

/* The address alone could be that of a backstore since deleted. */
static bool describes(const struct strait_backstore *backstore,
		      const struct se_device *dev)
{
	return backstore && backstore->dev == dev &&
	       backstore->dev_index == dev->dev_index &&
	       backstore->creation_time == dev->creation_time;
}

/* What a worker has found out. NULL until one has looked. */
static noinline struct strait_backstore *
look_up(struct strait_lio_channel *channel, struct se_device *dev)
{
	struct strait_backstore *backstore =
		xa_load(&channel->backstores, dev->dev_index);

	return describes(backstore, dev) ? backstore : NULL;
}

/* In the worker, for a task that LIO has looked up. May return NULL for now. */
struct strait_backstore *strait_lio_examine(struct strait_task *task)
{
	struct strait_lio_channel *channel = task->channel;
	struct strait_lio_queue *queue = task->queue;
	struct se_device *dev = task->se.se_dev;
	struct strait_backstore *backstore = queue->last_examined;

	if (likely(describes(backstore, dev)))
		return backstore;

	queue->last_examined = look_up(channel, dev);
	if (queue->last_examined)
		return queue->last_examined;

	backstore = channel->stores->examine(dev, channel->poller);
	if (!backstore)
		return NULL;
	backstore->dev = dev;
	backstore->dev_index = dev->dev_index;
	backstore->creation_time = dev->creation_time;
	if (!xa_insert(&channel->backstores, dev->dev_index, backstore,
		       GFP_KERNEL))
		return backstore;
	channel->stores->release(backstore);
	/* Another queue's worker may have been quicker. */
	return look_up(channel, dev);
}

/* Under the RCU read lock. */
static __always_inline struct se_dev_entry *
find_mapping(struct se_session *se_sess, u64 lun)
{
	struct se_dev_entry *deve;

	hlist_for_each_entry_rcu(deve, &se_sess->se_node_acl->lun_entry_hlist,
				 link)
		if (deve->mapped_lun == lun)
			break;
	return deve;
}

static __always_inline struct se_lun *lun_of(struct se_dev_entry *deve)
{
	return deve ? compat_mapped_lun(deve) : NULL;
}

static struct se_device *find_device(struct se_session *se_sess, u64 lun)
{
	struct se_lun *found = lun_of(find_mapping(se_sess, lun));

	return found ? rcu_dereference(found->lun_se_dev) : NULL;
}

/* Return: whether @lun is mapped, and @index now tells its backstore from others. */
bool strait_lio_backstore_index(struct se_session *se_sess, u64 lun, u32 *index)
{
	struct se_device *dev;

	rcu_read_lock();
	dev = find_device(se_sess, lun);
	if (dev)
		*index = dev->dev_index;
	rcu_read_unlock();
	return dev;
}

/* get_blocks() gives the last block, which is -1 if it has shrunk to nothing. */
static __always_inline u64 count_blocks(struct se_device *dev)
{
	return dev->transport->get_blocks(dev) + 1;
}

/* Return: whether @lun is mapped. One that reports its own size has none here. */
bool strait_lio_lun_size(struct se_session *se_sess, u64 lun,
			 struct strait_lun_size *size)
{
	struct se_device *dev;

	rcu_read_lock();
	dev = find_device(se_sess, lun);
	if (dev) {
		size->store = dev->dev_index;
		size->nr_blocks = dev->transport_flags &
						  TRANSPORT_FLAG_PASSTHROUGH ?
					  0 :
					  count_blocks(dev);
		size->descriptor_sense = size->nr_blocks - 1 > U32_MAX;
	}
	rcu_read_unlock();
	return dev;
}

/*
 * NULL if @lun is not mapped. Valid under the caller's RCU read lock, since a
 * backstore outlasts its LUNs, and removing one takes a grace period.
 */
const char *strait_lio_backstore_name(struct se_session *se_sess, u64 lun)
{
	struct se_device *dev = find_device(se_sess, lun);

	return dev ? config_item_name(&dev->dev_group.cg_item) : NULL;
}

/**
 * strait_lio_find_lun() - start an empty run for the LUN of a command
 * @run: is filled in
 * @task: the command
 *
 * Context: under the RCU read lock, which must last until strait_lio_track().
 * Return: %STRAIT_ADMITTED if the LUN's backstore has a lane.
 */
enum strait_verdict strait_lio_find_lun(struct strait_run *run,
					const struct strait_task *task)
{
	struct se_session *se_sess = task->channel->se_sess;
	struct strait_backstore *backstore = task->queue->last_found;
	struct se_dev_entry *deve = find_mapping(se_sess, task->req.lun);
	struct se_lun *lun = lun_of(deve);
	struct se_device *dev;

	/* A LUN that is live now keeps its device for a grace period. */
	if (!lun || percpu_ref_is_dying(&lun->lun_ref))
		return STRAIT_REFUSED_UNMAPPED;
	dev = rcu_dereference(lun->lun_se_dev);

	if (unlikely(!describes(backstore, dev))) {
		backstore = look_up(task->channel, dev);
		if (!backstore)
			return STRAIT_REFUSED_DISK_UNKNOWN;
		task->queue->last_found = backstore;
	}
	if (!backstore->has_lane)
		return STRAIT_REFUSED_BACKSTORE;
	if (dev->dev_attrib.pi_prot_type || se_sess->sess_prot_type)
		return STRAIT_REFUSED_PROTECTION;

	run->nr_blocks = count_blocks(dev);
	if (unlikely(run->nr_blocks != task->queue->nr_blocks))
		return STRAIT_REFUSED_UNIT_ATTENTION;

	run->mapping = deve;
	run->lun = lun;
	run->backstore = backstore;
	run->block_size = dev->dev_attrib.block_size;
	run->read_only = READ_ONCE(deve->lun_access_ro);
	run->end = &run->first;
	run->nr_tasks = 0;
	run->read_bytes = 0;
	run->write_bytes = 0;
	return STRAIT_ADMITTED;
}

/* Adds its LUN's part to the task's protection. Return: false if that has none. */
bool strait_lio_find_protection(struct strait_task *task)
{
	struct se_session *se_sess = task->channel->se_sess;
	enum target_prot_type type = TARGET_DIF_TYPE0_PROT;
	struct strait_protection *prot = &task->protection;
	struct se_device *dev;

	rcu_read_lock();
	dev = find_device(se_sess, task->req.lun);
	if (dev) {
		type = dev->dev_attrib.pi_prot_type ?: se_sess->sess_prot_type;
		prot->block_size = dev->dev_attrib.block_size;
		prot->descriptor_sense = strait_lio_needs_long_lbas(dev);
	}
	rcu_read_unlock();

	prot->counts = type == TARGET_DIF_TYPE1_PROT;
	return prot->counts || type == TARGET_DIF_TYPE3_PROT;
}

/* LIO rejects FUA unless it has advertised it. */
bool strait_lio_takes_fua(const struct strait_run *run)
{
	struct se_device *dev = run->backstore->dev;

	if (!dev->dev_attrib.emulate_fua_write)
		return false;
	if (dev->transport->get_write_cache)
		return dev->transport->get_write_cache(dev);
	return dev->dev_attrib.emulate_write_cache;
}

/* LIO words its sense data in the descriptor format for such a device. */
bool strait_lio_needs_long_lbas(struct se_device *dev)
{
	return dev->transport->get_blocks(dev) > U32_MAX;
}

const char *strait_lio_acl_name(const struct se_session *se_sess)
{
	return se_sess->se_node_acl->initiatorname;
}
