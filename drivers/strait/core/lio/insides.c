// SPDX-License-Identifier: GPL-2.0
/*
 * What Strait knows of target_core_mod beyond its interface for fabrics: its
 * devices, LUNs and mappings, and how it keeps track of commands. locks.c has
 * the rest.
 *
 * A tracked command skips LIO's work, but LIO can see it: it pins its LUN, holds
 * ORDERED commands back and is on its device's list of running commands. Its
 * session outlives its channel, and its channel outlives it. Whatever waits for
 * a command of LIO's own, from any fabric, therefore waits for it too.
 *
 * A command is linked first and checked afterwards. A reset or a preempt
 * changes the state and then walks the lists, so either the check sees the
 * change or the walk sees the command.
 */
#include <scsi/scsi_proto.h>
#include <target/target_core_backend.h>

#include "compat-kernel.h"
#include "compat-lio.h"
#include "internal.h"

/* From SPC; LIO keeps its own name for this to itself. */
#define ALUA_ACTIVE_OPTIMIZED 0x0

/* Lasts for any number of tracked commands, until LIO itself uses it. */
static noinline void prepare_se_cmd(struct strait_task *task)
{
	memset(&task->se, 0, sizeof(task->se));
	__target_init_cmd(&task->se, &strait_task_ops, task->channel->se_sess,
			  0, DMA_NONE, TCM_SIMPLE_TAG, task->req.sense, 0, NULL);
	task->se.t_state = TRANSPORT_PROCESSING;
	task->se.transport_state = CMD_T_ACTIVE | CMD_T_SENT;
	task->is_tmf = false;
	task->se_ready = true;
}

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

	backstore = channel->stores->examine(dev);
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

static enum strait_verdict find_backstore(struct strait_task *task,
					  struct se_device *dev)
{
	const struct se_dev_attrib *attrib = &dev->dev_attrib;
	struct strait_lio_queue *queue = task->queue;
	struct strait_backstore *backstore = queue->last_pinned;

	if (unlikely(!describes(backstore, dev))) {
		backstore = look_up(task->channel, dev);
		if (!backstore)
			return STRAIT_REFUSED_DISK_UNKNOWN;
		queue->last_pinned = backstore;
	}
	if (!backstore->has_lane)
		return STRAIT_REFUSED_BACKSTORE;
	if (attrib->pi_prot_type || task->channel->se_sess->sess_prot_type)
		return STRAIT_REFUSED_PROTECTION;

	task->backstore = backstore;
	backstore->block_size = attrib->block_size;
	backstore->max_blocks = attrib->hw_max_sectors;
	backstore->takes_fua = attrib->emulate_fua_write;
	backstore->nonrotational = attrib->is_nonrot;
	backstore->last_lba = dev->transport->get_blocks(dev);
	return STRAIT_ADMITTED;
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

static struct se_device *find_device(struct se_session *se_sess, u64 lun)
{
	struct se_dev_entry *deve = find_mapping(se_sess, lun);

	return deve ? rcu_dereference(deve->se_lun->lun_se_dev) : NULL;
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
 * strait_lio_pin_lun() - find and pin the LUN, without counting the command
 * @task: the command
 *
 * Context: under the RCU read lock, which must last until strait_lio_track().
 * Return: %STRAIT_ADMITTED if the LUN is pinned, and @task->backstore has a lane
 * and is up to date.
 */
enum strait_verdict strait_lio_pin_lun(struct strait_task *task)
{
	struct se_cmd *se = &task->se;
	enum strait_verdict verdict;
	struct se_dev_entry *deve;

	deve = find_mapping(task->channel->se_sess, task->req.lun);
	if (!deve)
		return STRAIT_REFUSED_UNMAPPED;
	if (is_write(task) && READ_ONCE(deve->lun_access_ro))
		return STRAIT_REFUSED_READ_ONLY;
	if (!percpu_ref_tryget_live_rcu(&deve->se_lun->lun_ref))
		return STRAIT_REFUSED_UNMAPPED;

	if (unlikely(!task->se_ready))
		prepare_se_cmd(task);
	se->se_lun = deve->se_lun;
	se->se_dev = rcu_dereference(se->se_lun->lun_se_dev);
	se->pr_res_key = 0;
	task->mapping = deve;

	verdict = find_backstore(task, se->se_dev);
	if (verdict)
		strait_lio_unpin_lun(task);
	return verdict;
}

void strait_lio_unpin_lun(struct strait_task *task)
{
	percpu_ref_put(&task->se.se_lun->lun_ref);
	task->se.se_lun = NULL;
}

/* One hold stands for all that a channel has under way on a device. */
static bool hold_ordering(struct strait_backstore *backstore)
{
	if (backstore->nr_tracked ? compat_ordering_busy(backstore->dev) :
				    !compat_ordering_hold(backstore->dev))
		return false;
	backstore->nr_tracked++;
	return true;
}

static void put_ordering(struct strait_backstore *backstore)
{
	if (!--backstore->nr_tracked)
		compat_ordering_put(backstore->dev);
}

static void link_cmd(struct strait_task *task)
{
	struct se_cmd *se = &task->se;
	struct se_device_queue *queue;

	se->tag = task->req.tag;
	se->orig_fe_lun = task->req.lun;
	se->data_length = task->req.length;
	se->data_direction = task->req.dir;
	memcpy(se->__t_task_cdb, task->req.cdb, 16);
	se->cpuid = task->channel->poller->home;
	queue = &se->se_dev->queues[se->cpuid];

	spin_lock_irq(&queue->lock);
	list_add_tail(&se->state_list, &queue->state_list);
	se->state_active = true;
	spin_unlock_irq(&queue->lock);
}

/*
 * An aborter marks a command, takes a reference and moves it to a list of its
 * own, all under the queue's lock. So that lock alone decides the race, and a
 * command that we unlink is one that nobody else has.
 *
 * Return: false if the command has been aborted.
 */
static __always_inline bool unlink_cmd(struct se_cmd *se)
{
	struct se_device_queue *queue = &se->se_dev->queues[se->cpuid];
	bool linked;

	spin_lock_irq(&queue->lock);
	linked = se->state_active;
	if (likely(linked)) {
		list_del(&se->state_list);
		se->state_active = false;
	}
	spin_unlock_irq(&queue->lock);
	return linked;
}

/* Keeps resets from finding a command of LIO's. False if one has already. */
bool strait_lio_hide(struct se_cmd *se)
{
	return unlink_cmd(se);
}

static bool alua_allows(struct se_lun *lun)
{
	struct t10_alua_tg_pt_gp *group = rcu_dereference(lun->lun_tg_pt_gp);

	if (atomic_read(&lun->lun_tg_pt_secondary_offline))
		return false;
	return !group || READ_ONCE(group->tg_pt_gp_alua_access_state) ==
				 ALUA_ACTIVE_OPTIMIZED;
}

static bool reservations_allow(struct strait_task *task)
{
	struct se_device *dev = task->se.se_dev;

	if (likely(list_empty(&dev->t10_pr.registration_list) &&
		   !READ_ONCE(dev->dev_pr_res_holder) &&
		   !READ_ONCE(dev->dev_reservation_flags)))
		return true;
	return strait_lio_reservations_allow(task);
}

static enum strait_verdict check_state(struct strait_task *task,
				       struct se_dev_entry *deve)
{
	if (unlikely(!list_empty_careful(&deve->ua_list)))
		return STRAIT_REFUSED_UNIT_ATTENTION;
	if (unlikely(!alua_allows(task->se.se_lun)))
		return STRAIT_REFUSED_ALUA;
	if (unlikely(!reservations_allow(task)))
		return STRAIT_REFUSED_RESERVATION;
	return STRAIT_ADMITTED;
}

/**
 * strait_lio_track() - make a command visible to LIO, if the LUN's state allows
 * @task: a command that has just had its LUN pinned
 *
 * Sets @task->tracked if strait_lio_untrack() has to follow. That is so for an
 * admitted command, and for a refused one that was aborted meanwhile.
 *
 * Return: the verdict.
 */
enum strait_verdict strait_lio_track(struct strait_task *task)
{
	struct se_dev_entry *deve = task->mapping;
	struct se_cmd *se = &task->se;
	enum strait_verdict verdict;

	if (unlikely(!hold_ordering(task->backstore)))
		return STRAIT_REFUSED_ORDERING;
	task->tracked = true;
	link_cmd(task);

	verdict = check_state(task, deve);
	if (unlikely(verdict) && unlink_cmd(se)) {
		put_ordering(task->backstore);
		task->tracked = false;
		return verdict;
	}

	compat_count_lookup(deve, se->se_dev, is_write(task), task->req.length);
	return verdict;
}

static void set_outcome(struct strait_task *task, blk_status_t error)
{
	struct strait_request *req = &task->req;
	struct strait_backstore *backstore = task->backstore;

	req->outcome = STRAIT_OUTCOME_STATUS;
	if (unlikely(error) && !compat_is_reservation_conflict(error)) {
		/* LIO words the sense, and passes it to our queue_status(). */
		task->se_ready = false;
		memset(req->sense, 0, sizeof(req->sense));
		transport_send_check_condition_and_sense(
			&task->se, TCM_LOGICAL_UNIT_COMMUNICATION_FAILURE, 0);
		return;
	}

	if (unlikely(error))
		req->status = SAM_STAT_RESERVATION_CONFLICT;
	if (is_write(task)) {
		backstore->run_received += req->length;
	} else if (likely(!error)) {
		backstore->run_sent += req->length;
		task->data_in_length = req->length;
	}
}

static void set_aborted_outcome(struct strait_task *task)
{
	/* The queue's lock has made the aborter's marks visible. */
	if (task->se.transport_state & CMD_T_TAS) {
		task->req.outcome = STRAIT_OUTCOME_STATUS;
		task->req.status = SAM_STAT_TASK_ABORTED;
	}
	task->se_ready = false;
}

/*
 * Counts the command for its port, and unpins its LUN. All CPUs may share both,
 * so a run of commands for one LUN leaves that to its last.
 */
static void release_lun(struct strait_task *task, const struct strait_task *next)
{
	struct strait_backstore *backstore = task->backstore;
	struct se_lun *lun = task->se.se_lun;

	task->se.se_lun = NULL;
	backstore->run_tasks++;
	if (next && next->tracked && next->backstore == backstore &&
	    next->se.se_lun == lun)
		return;

	compat_count_port(lun, backstore->run_tasks, backstore->run_sent,
			  backstore->run_received);
	percpu_ref_put_many(&lun->lun_ref, backstore->run_tasks);
	backstore->run_tasks = 0;
	backstore->run_sent = 0;
	backstore->run_received = 0;
}

/**
 * strait_lio_untrack() - give a tracked command its outcome, and hide it again
 * @task: a command whose bios have all ended
 * @error: the status of those bios
 * @next: the command that the poller will pass next if it is tracked, or NULL
 *
 * Return: true if the command is the poller's again. If it was aborted, the
 * last reference may be the aborter's, and the release hands it back.
 */
bool strait_lio_untrack(struct strait_task *task, blk_status_t error,
			const struct strait_task *next)
{
	bool aborted = !unlink_cmd(&task->se);

	if (unlikely(aborted))
		set_aborted_outcome(task);
	else
		set_outcome(task, error);

	put_ordering(task->backstore);
	release_lun(task, next);

	task->tracked = false;
	if (unlikely(aborted))
		target_put_sess_cmd(&task->se);
	return !aborted;
}

/*
 * LIO forgets to release the ordering that an aborted command of its own holds,
 * and the next ORDERED command would then wait for ever. LIO goes by the same
 * flag, so nothing is released twice once LIO has been mended.
 */
void strait_lio_release_ordering(struct se_cmd *se)
{
	if (!(se->se_cmd_flags & SCF_TASK_ATTR_SET))
		return;
	se->se_cmd_flags &= ~SCF_TASK_ATTR_SET;
	compat_ordering_abort(se);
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

bool strait_lio_is_iblock(struct se_device *dev)
{
	return !strcmp(dev->transport->name, "iblock");
}

/* iblock tells which device it has open only in the text of its "info" file. */
int strait_lio_iblock_number(struct se_device *dev, dev_t *devt)
{
	char *text = kzalloc(PAGE_SIZE, GFP_NOIO), *found = NULL, *at;
	unsigned int major, minor;
	int err = -ENODEV;

	if (!text)
		return -ENOMEM;
	dev->transport->show_configfs_dev_params(dev, text);

	/* The last one, since the path comes first and could hold anything. */
	for (at = text; (at = strstr(at, "Major: ")); at++)
		found = at;
	if (found && sscanf(found, "Major: %u Minor: %u", &major, &minor) == 2) {
		*devt = MKDEV(major, minor);
		err = 0;
	}
	kfree(text);
	return err;
}

/* iblock claims its disk in the name of a structure that starts with @dev. */
bool strait_lio_iblock_holds(struct se_device *dev, struct block_device *bdev)
{
	return READ_ONCE(bdev->bd_holder) == dev;
}
