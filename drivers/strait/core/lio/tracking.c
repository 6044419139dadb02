// SPDX-License-Identifier: GPL-2.0
/*
 * Makes commands visible to LIO that it does not run. This reaches into
 * target_core_mod as insides.c does.
 *
 * A tracked command skips LIO's work, but LIO can see it: it pins its LUN, holds
 * ORDERED commands back and is on its device's list of running commands. Its
 * session outlives its channel, and its channel outlives it. Whatever waits for
 * a command of LIO's own, from any fabric, therefore waits for it too.
 *
 * A command is linked first and checked afterwards. A reset or a preempt
 * changes the state and then walks the lists, so either the check sees the
 * change or the walk sees the command.
 *
 * All CPUs may share a LUN and its device, so what touches those is done once
 * for a run of commands.
 */
#include <scsi/scsi_proto.h>
#include <target/target_core_backend.h>

#include "compat-block.h"
#include "compat-fabric.h"
#include "compat-lio.h"
#include "internal.h"

/* From SPC; LIO keeps its own name for this to itself. */
#define ALUA_ACTIVE_OPTIMIZED 0x0

/* Lasts for any number of tracked commands, until LIO itself uses it. */
static noinline void prepare_se_cmd(struct strait_task *task)
{
	memset(&task->se, 0, sizeof(task->se));
	compat_init_cmd(&task->se, &strait_task_ops, task->channel->se_sess,
			task->req.sense, false);
	task->se.cpuid = task->channel->poller->home;
	task->se.t_state = TRANSPORT_PROCESSING;
	task->se.transport_state = CMD_T_ACTIVE | CMD_T_SENT;
	task->is_tmf = false;
	task->se_ready = true;
}

/* One hold stands for all that a channel has under way on a device. */
static bool hold_ordering(struct strait_backstore *backstore, u32 nr_tasks)
{
	if (backstore->nr_tracked ? compat_ordering_busy(backstore->dev) :
				    !compat_ordering_hold(backstore->dev))
		return false;
	backstore->nr_tracked += nr_tasks;
	return true;
}

static void put_ordering(struct strait_backstore *backstore, u32 nr_tasks)
{
	backstore->nr_tracked -= nr_tasks;
	if (!backstore->nr_tracked)
		compat_ordering_put(backstore->dev);
}

static void link_run(const struct strait_run *run, struct se_lun *lun)
{
	struct strait_task *task = strait_task_of(run->first);
	struct strait_backstore *backstore = run->backstore;
	struct se_device *dev = backstore->dev;
	int cpu = task->channel->poller->home;
	struct se_device_queue *queue = &dev->queues[cpu];
	LIST_HEAD(commands);

	for_each_in_run(task, run) {
		struct se_cmd *se = &task->se;

		if (unlikely(!task->se_ready))
			prepare_se_cmd(task);
		task->backstore = backstore;
		task->tracked = true;
		task->error = BLK_STS_OK;

		se->se_lun = lun;
		se->se_dev = dev;
		se->pr_res_key = 0;
		se->tag = task->req.tag;
		se->orig_fe_lun = task->req.lun;
		se->data_length = task->req.length;
		se->data_direction = task->req.dir;
		memcpy(se->__t_task_cdb, task->req.cdb, 16);
		se->state_active = true;
		list_add_tail(&se->state_list, &commands);
	}

	spin_lock_irq(&queue->lock);
	list_splice_tail(&commands, &queue->state_list);
	spin_unlock_irq(&queue->lock);
}

/*
 * An aborter marks a command, takes a reference and moves it to a list of its
 * own, all under the queue's lock. So that lock alone decides the race, and a
 * command that we unlink is one that nobody else has.
 *
 * Return: false if the command has been aborted.
 */
static __always_inline bool unlink_locked(struct se_cmd *se)
{
	if (unlikely(!se->state_active))
		return false;
	list_del(&se->state_list);
	se->state_active = false;
	return true;
}

static struct se_device_queue *queue_of(const struct se_cmd *se)
{
	return &se->se_dev->queues[se->cpuid];
}

/* Keeps resets from finding a command. False if one has already. */
bool strait_lio_hide(struct se_cmd *se)
{
	struct se_device_queue *queue = queue_of(se);
	bool linked;

	spin_lock_irq(&queue->lock);
	linked = unlink_locked(se);
	spin_unlock_irq(&queue->lock);
	return linked;
}

static bool alua_allows(struct se_lun *lun)
{
	return !atomic_read(&lun->lun_tg_pt_secondary_offline) &&
	       compat_alua_state(lun, ALUA_ACTIVE_OPTIMIZED) ==
		       ALUA_ACTIVE_OPTIMIZED;
}

static bool reservations_allow(const struct strait_run *run)
{
	struct se_device *dev = run->backstore->dev;

	if (likely(list_empty(&dev->t10_pr.registration_list) &&
		   !READ_ONCE(dev->dev_pr_res_holder) &&
		   !READ_ONCE(dev->dev_reservation_flags)))
		return true;
	return strait_lio_reservations_allow(run);
}

static enum strait_verdict check_state(const struct strait_run *run,
				       struct se_lun *lun)
{
	if (unlikely(!list_empty_careful(&run->mapping->ua_list)))
		return STRAIT_REFUSED_UNIT_ATTENTION;
	if (unlikely(!alua_allows(lun)))
		return STRAIT_REFUSED_ALUA;
	if (unlikely(!reservations_allow(run)))
		return STRAIT_REFUSED_RESERVATION;
	return STRAIT_ADMITTED;
}

/* Ends the tracking of a task that is unlinked. */
static void unpin(struct strait_task *task)
{
	put_ordering(task->backstore, 1);
	percpu_ref_put(&task->se.se_lun->lun_ref);
	task->se.se_lun = NULL;
	task->tracked = false;
}

/* LIO will count those that it gets. It never gets one that has been aborted. */
static noinline void withdraw_run(const struct strait_run *run)
{
	struct strait_task *task;

	for_each_in_run(task, run) {
		u32 written = is_write(task) ? task->req.length : 0;

		if (strait_lio_hide(&task->se))
			unpin(task);
		else
			compat_count_lookups(run->mapping, run->backstore->dev,
					     1, task->req.length - written,
					     written);
	}
}

/**
 * strait_lio_track() - make commands visible to LIO, if the LUN's state allows
 * @run: at least one
 *
 * Sets @tracked in each task that has to be untracked. That is so for admitted
 * ones, and for refused ones that were aborted meanwhile.
 *
 * Return: the verdict for all of them.
 */
enum strait_verdict strait_lio_track(struct strait_run *run)
{
	struct se_lun *lun = run->lun;
	enum strait_verdict verdict;

	*run->end = NULL;
	if (unlikely(!percpu_ref_tryget_live_rcu(&lun->lun_ref)))
		return STRAIT_REFUSED_UNMAPPED;
	if (unlikely(!hold_ordering(run->backstore, run->nr_tasks))) {
		percpu_ref_put(&lun->lun_ref);
		return STRAIT_REFUSED_ORDERING;
	}
	if (run->nr_tasks > 1)
		percpu_ref_get_many(&lun->lun_ref, run->nr_tasks - 1);
	link_run(run, lun);

	verdict = check_state(run, lun);
	if (unlikely(verdict))
		withdraw_run(run);
	else
		compat_count_lookups(run->mapping, run->backstore->dev,
				     run->nr_tasks, run->read_bytes,
				     run->write_bytes);
	return verdict;
}

/**
 * strait_lio_untrack_run() - end the tracking of commands that have gone well
 * @tasks: a chain of tasks that have ended, of which the first is tracked
 *
 * Goes on for as long as they are of one channel and LUN, and have neither failed
 * nor been aborted. Those have their outcome afterwards, and are the poller's.
 *
 * Return: the rest of the chain. If that is @tasks, it needs strait_lio_untrack().
 */
struct llist_node *strait_lio_untrack_run(struct llist_node *tasks)
{
	struct strait_task *task = strait_task_of(tasks);
	struct strait_backstore *backstore = task->backstore;
	struct se_device_queue *queue = queue_of(&task->se);
	struct se_lun *lun = task->se.se_lun;
	u64 sent = 0, received = 0;
	u32 count = 0;

	spin_lock_irq(&queue->lock);
	for (; tasks; tasks = tasks->next, count++) {
		task = strait_task_of(tasks);
		if (!task->tracked || task->backstore != backstore ||
		    task->se.se_lun != lun || task->error ||
		    !unlink_locked(&task->se))
			break;

		task->tracked = false;
		task->req.outcome = STRAIT_OUTCOME_STATUS;
		if (is_write(task)) {
			received += task->req.length;
		} else {
			sent += task->req.length;
			task->data_in_length = task->req.length;
		}
	}
	spin_unlock_irq(&queue->lock);

	if (likely(count)) {
		put_ordering(backstore, count);
		compat_count_port(lun, count, sent, received);
		percpu_ref_put_many(&lun->lun_ref, count);
	}
	return tasks;
}

/* Return: the bytes that LIO would count as received. */
static u32 set_failed_outcome(struct strait_task *task)
{
	struct strait_request *req = &task->req;

	req->outcome = STRAIT_OUTCOME_STATUS;
	if (compat_is_reservation_conflict(task->error)) {
		req->status = SAM_STAT_RESERVATION_CONFLICT;
		return is_write(task) ? req->length : 0;
	}

	/* LIO words the sense, and passes it to our queue_status(). */
	task->se_ready = false;
	memset(req->sense, 0, sizeof(req->sense));
	transport_send_check_condition_and_sense(
		&task->se, TCM_LOGICAL_UNIT_COMMUNICATION_FAILURE, 0);
	return 0;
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

/**
 * strait_lio_untrack() - end the tracking of a command that has not gone well
 * @task: a tracked task that has ended, and has failed or been aborted
 *
 * Return: true if the command is the poller's again. If it was aborted, the
 * last reference may be the aborter's, and the release hands it back.
 */
bool strait_lio_untrack(struct strait_task *task)
{
	bool aborted = !strait_lio_hide(&task->se);
	u32 received = 0;

	if (aborted)
		set_aborted_outcome(task);
	else
		received = set_failed_outcome(task);

	compat_count_port(task->se.se_lun, 1, 0, received);
	unpin(task);
	if (aborted)
		compat_put_uncounted(&task->se);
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
