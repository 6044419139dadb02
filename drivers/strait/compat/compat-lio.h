/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in LIO's insides, for core/lio/. */
#ifndef STRAIT_COMPAT_LIO_H
#define STRAIT_COMPAT_LIO_H

#include <linux/workqueue.h>
#include <target/target_core_base.h>

#ifndef STRAIT_HAVE_TRYGET_LIVE_RCU
#define percpu_ref_tryget_live_rcu percpu_ref_tryget_live
#endif

/* Under the RCU read lock. Some kernels clear it when they remove the mapping. */
static inline struct se_lun *compat_mapped_lun(struct se_dev_entry *deve)
{
#ifdef STRAIT_HAVE_RCU_MAPPED_LUN
	return rcu_dereference(deve->se_lun);
#else
	return deve->se_lun;
#endif
}

/* Under the RCU read lock. Return: @ungrouped for a LUN that is in no group. */
static inline int compat_alua_state(struct se_lun *lun, int ungrouped)
{
	struct t10_alua_tg_pt_gp *group;
	int state;

#ifdef STRAIT_HAVE_RCU_ALUA_GROUP
	group = rcu_dereference(lun->lun_tg_pt_gp);
	state = group ? READ_ONCE(group->tg_pt_gp_alua_access_state) : ungrouped;
#else
	spin_lock(&lun->lun_tg_pt_gp_lock);
	group = lun->lun_tg_pt_gp;
	state = group ? READ_ONCE(group->tg_pt_gp_alua_access_state) : ungrouped;
	spin_unlock(&lun->lun_tg_pt_gp_lock);
#endif
	return state;
}

/* What LIO counts when it looks the LUN of commands up. */
static inline void compat_count_lookups(struct se_dev_entry *deve,
					struct se_device *dev, u32 commands,
					u64 read, u64 written)
{
#ifdef STRAIT_HAVE_PERCPU_IO_STATS
	this_cpu_add(deve->stats->total_cmds, commands);
	this_cpu_add(dev->stats->total_cmds, commands);
	this_cpu_add(deve->stats->read_bytes, read);
	this_cpu_add(dev->stats->read_bytes, read);
	this_cpu_add(deve->stats->write_bytes, written);
	this_cpu_add(dev->stats->write_bytes, written);
#else
	atomic_long_add(commands, &deve->total_cmds);
	atomic_long_add(commands, &dev->num_cmds);
	if (read) {
		atomic_long_add(read, &deve->read_bytes);
		atomic_long_add(read, &dev->read_bytes);
	}
	if (written) {
		atomic_long_add(written, &deve->write_bytes);
		atomic_long_add(written, &dev->write_bytes);
	}
#endif
}

/* What LIO counts for the port that a LUN is on. */
static inline void compat_count_port(struct se_lun *lun, u64 commands, u64 sent,
				     u64 received)
{
#ifdef STRAIT_HAVE_PERCPU_LUN_STATS
	this_cpu_add(lun->lun_stats->cmd_pdus, commands);
	this_cpu_add(lun->lun_stats->tx_data_octets, sent);
	this_cpu_add(lun->lun_stats->rx_data_octets, received);
#else
	atomic_long_add(commands, &lun->lun_stats.cmd_pdus);
	if (sent)
		atomic_long_add(sent, &lun->lun_stats.tx_data_octets);
	if (received)
		atomic_long_add(received, &lun->lun_stats.rx_data_octets);
#endif
}

/*
 * An ORDERED command starts when nobody holds the device's non_ordered count.
 *
 * compat_ordering_busy():  an ORDERED command waits or runs.
 * compat_ordering_hold():  take the count, unless ordering is busy.
 * compat_ordering_put():   drop it, and let delayed commands start.
 * compat_ordering_abort(): end an aborted command's part in all this.
 * compat_ordering_flush(): wait until LIO has started what it is going to.
 */
#if defined(STRAIT_HAVE_PERCPU_NON_ORDERED)

static inline bool compat_ordering_busy(struct se_device *dev)
{
	return percpu_ref_is_dying(&dev->non_ordered);
}

static inline bool compat_ordering_hold(struct se_device *dev)
{
	return percpu_ref_tryget_live(&dev->non_ordered);
}

static inline void compat_ordering_put(struct se_device *dev)
{
	percpu_ref_put(&dev->non_ordered);
}

static inline void compat_ordering_abort(struct se_cmd *se)
{
	struct se_device *dev = se->se_dev;
	unsigned long flags;

	if (!(se->se_cmd_flags & SCF_TASK_ORDERED_SYNC)) {
		if (se->sam_task_attr == TCM_SIMPLE_TAG)
			compat_ordering_put(dev);
		return;
	}

	spin_lock_irqsave(&dev->delayed_cmd_lock, flags);
	dev->ordered_sync_in_progress = false;
	if (!list_empty(&dev->delayed_cmd_list))
		schedule_work(&dev->delayed_cmd_work);
	else
		percpu_ref_resurrect(&dev->non_ordered);
	spin_unlock_irqrestore(&dev->delayed_cmd_lock, flags);
}

static inline void compat_ordering_flush(struct se_device *dev)
{
	rcu_barrier();
	flush_work(&dev->delayed_cmd_work);
}

#elif defined(STRAIT_HAVE_NON_ORDERED)

static inline bool compat_ordering_busy(struct se_device *dev)
{
	return atomic_read(&dev->delayed_cmd_count) ||
	       READ_ONCE(dev->ordered_sync_in_progress);
}

static inline void compat_ordering_put(struct se_device *dev)
{
	atomic_dec_mb(&dev->non_ordered);
	if (atomic_read(&dev->delayed_cmd_count))
		schedule_work(&dev->delayed_cmd_work);
}

static inline bool compat_ordering_hold(struct se_device *dev)
{
	atomic_inc_mb(&dev->non_ordered);
	if (likely(!compat_ordering_busy(dev)))
		return true;
	compat_ordering_put(dev);
	return false;
}

static inline void compat_ordering_abort(struct se_cmd *se)
{
	struct se_device *dev = se->se_dev;

	if (se->sam_task_attr != TCM_ORDERED_TAG) {
		compat_ordering_put(dev);
		return;
	}

	spin_lock(&dev->delayed_cmd_lock);
	dev->ordered_sync_in_progress = false;
	spin_unlock(&dev->delayed_cmd_lock);
	if (atomic_read(&dev->delayed_cmd_count))
		schedule_work(&dev->delayed_cmd_work);
}

static inline void compat_ordering_flush(struct se_device *dev)
{
	flush_work(&dev->delayed_cmd_work);
}

#else /* Only the end of a command of LIO's own starts a delayed one, so we cannot hold any back. */

static inline bool compat_ordering_busy(struct se_device *dev)
{
	return true;
}

static inline bool compat_ordering_hold(struct se_device *dev)
{
	return false;
}

static inline void compat_ordering_put(struct se_device *dev)
{
}

static inline void compat_ordering_abort(struct se_cmd *se)
{
	if (se->sam_task_attr == TCM_ORDERED_TAG)
		atomic_dec_mb(&se->se_dev->dev_ordered_sync);
	else if (se->sam_task_attr == TCM_SIMPLE_TAG)
		atomic_dec_mb(&se->se_dev->simple_cmds);
}

static inline void compat_ordering_flush(struct se_device *dev)
{
}

#endif

#endif /* STRAIT_COMPAT_LIO_H */
