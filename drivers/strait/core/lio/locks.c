// SPDX-License-Identifier: GPL-2.0
/*
 * What clusters lock with: reservations, and COMPARE AND WRITE. This reaches
 * into target_core_mod as insides.c does, and makes up for three of its faults.
 *
 * PREEMPT AND ABORT picks its victims by a key in each command, and LIO puts the
 * reservation holder's there. Our commands carry their own initiator's instead,
 * set under dev_reservation_lock once they can be found. A preempt removes the
 * registration under that lock and then looks, so either the command sees that
 * its registration is gone or the preempt sees the command.
 *
 * Only a command that has begun may be a victim. One that LIO has delayed for an
 * ORDERED command may be waiting for the preempt, and is checked when it begins.
 *
 * PREEMPT AND ABORT takes lun_reset_mutex. Whoever holds that may be waiting for
 * this very command, so it is hidden from resets before it runs.
 *
 * LIO releases caw_sem for a COMPARE AND WRITE that fails before it has taken it,
 * after which two can run at once. Ours get that callback only when they run.
 */
#include <target/target_core_backend.h>

#include "internal.h"

/* From SPC; LIO keeps its own names for these to itself. */
enum spc_reservation_type {
	SPC_WRITE_EXCLUSIVE = 1,
	SPC_EXCLUSIVE_ACCESS = 3,
	SPC_WRITE_EXCLUSIVE_REGISTRANTS = 5,
	SPC_EXCLUSIVE_ACCESS_REGISTRANTS = 6,
	SPC_WRITE_EXCLUSIVE_ALL = 7,
	SPC_EXCLUSIVE_ACCESS_ALL = 8,
};

/* The registration of a session's I_T nexus, if any. */
static const struct t10_pr_registration *
find_registration(struct se_device *dev, const struct se_session *sess)
{
	const struct t10_pr_registration *reg;

	lockdep_assert_held(&dev->t10_pr.registration_lock);

	list_for_each_entry(reg, &dev->t10_pr.registration_list, pr_reg_list)
		if (reg->pr_reg_nacl == sess->se_node_acl &&
		    (!reg->isid_present_at_reg ||
		     reg->pr_reg_bin_isid == sess->sess_bin_isid))
			return reg;
	return NULL;
}

/* One whose registration is gone keeps its key, for the preempt that took it. */
static bool set_key(struct se_cmd *se)
{
	const struct t10_pr_registration *reg =
		find_registration(se->se_dev, se->se_sess);

	if (reg)
		WRITE_ONCE(se->pr_res_key, reg->pr_res_key);
	return reg;
}

static inline void lock_registrations(struct se_device *dev)
{
	spin_lock(&dev->dev_reservation_lock);
	spin_lock(&dev->t10_pr.registration_lock);
}

static inline void unlock_registrations(struct se_device *dev)
{
	spin_unlock(&dev->t10_pr.registration_lock);
	spin_unlock(&dev->dev_reservation_lock);
}

/* Return: whether its initiator is registered. With @keyed, it also gets that key. */
static bool is_registered(struct se_cmd *se, bool keyed)
{
	struct se_device *dev = se->se_dev;
	bool registered;

	if (list_empty(&dev->t10_pr.registration_list))
		return false;

	lock_registrations(dev);
	registered = keyed ? set_key(se) : !!find_registration(dev, se->se_sess);
	unlock_registrations(dev);
	return registered;
}

static bool has_delayed_commands(struct se_device *dev)
{
	return !list_empty_careful(&dev->delayed_cmd_list);
}

/*
 * An abort takes its victim off the device's list, so a preempt has to wait for the
 * abort instead. But not if that victim may be a delayed one.
 */
void strait_lio_guard_tmf(struct se_cmd *se)
{
	if (!has_delayed_commands(se->se_dev))
		is_registered(se, true);
}

static bool persistent_reservation_allows(const struct se_cmd *se,
					  bool registered, bool writes)
{
	struct t10_pr_registration *holder = se->se_dev->dev_pr_res_holder;
	struct se_session *sess = se->se_sess;

	if (!holder)
		return true;

	/* The holder's ACL under another ISID is for LIO to judge. */
	if (holder->pr_reg_nacl == sess->se_node_acl)
		return !holder->isid_present_at_reg ||
		       holder->pr_reg_bin_isid == sess->sess_bin_isid;

	switch (holder->pr_res_type) {
	case SPC_WRITE_EXCLUSIVE:
		return !writes;
	case SPC_WRITE_EXCLUSIVE_REGISTRANTS:
	case SPC_WRITE_EXCLUSIVE_ALL:
		return registered || !writes;
	case SPC_EXCLUSIVE_ACCESS_REGISTRANTS:
	case SPC_EXCLUSIVE_ACCESS_ALL:
		return registered;
	default:
		return false;
	}
}

/* For a run that is tracked, whose tasks also get their key. */
bool strait_lio_reservations_allow(const struct strait_run *run)
{
	struct se_cmd *first = &strait_task_of(run->first)->se;
	struct se_device *dev = first->se_dev;
	struct strait_task *task;
	bool registered, allowed;

	if (!dev->dev_attrib.emulate_pr ||
	    (dev->transport_flags & TRANSPORT_FLAG_PASSTHROUGH_PGR))
		return true;

	/* Without the lock, a preempt would show us a moment with no holder. */
	lock_registrations(dev);
	if (set_key(first))
		for_each_in_run(task, run)
			WRITE_ONCE(task->se.pr_res_key, first->pr_res_key);
	registered = test_bit(DEF_PR_REG_ACTIVE, &run->mapping->deve_flags);
	if (dev->dev_reservation_flags & DRF_SPC2_RESERVATIONS)
		allowed = dev->reservation_holder == first->se_sess;
	else
		allowed = persistent_reservation_allows(first, registered,
							run->write_bytes);
	unlock_registrations(dev);
	return allowed;
}

/* In another fabric's command, the sign is the key that LIO's check has left. */
static bool has_begun(struct se_cmd *se)
{
	if (se->se_tfo != &strait_task_ops)
		return READ_ONCE(se->pr_res_key);
	return READ_ONCE(from_se(se)->tracked) ||
	       READ_ONCE(from_se(se)->hooks.begun);
}

/*
 * For the commands of other fabrics, and for ours whose initiator has changed its
 * key since. Return: false if there is an abort that may wait for a delayed command.
 */
static bool set_all_keys(struct se_device *dev)
{
	struct se_tmr_req *tmr;
	struct se_cmd *se;
	bool possible;
	u32 i;

	lock_registrations(dev);
	for (i = 0; i < dev->queue_cnt; i++) {
		spin_lock_irq(&dev->queues[i].lock);
		list_for_each_entry(se, &dev->queues[i].state_list, state_list)
			if (has_begun(se))
				set_key(se);
		spin_unlock_irq(&dev->queues[i].lock);
	}
	spin_lock_irq(&dev->se_tmr_lock);
	possible = list_empty(&dev->dev_tmr_list) || !has_delayed_commands(dev);
	if (possible)
		list_for_each_entry(tmr, &dev->dev_tmr_list, tmr_list)
			set_key(tmr->task_cmd);
	spin_unlock_irq(&dev->se_tmr_lock);
	unlock_registrations(dev);
	return possible;
}

/* No preempt can abort one that has begun to write, so it waits for it instead. */
void strait_lio_await_compare_and_write(struct se_device *dev)
{
	down(&dev->caw_sem);
	up(&dev->caw_sem);
}

/* The read of a COMPARE AND WRITE has ended, or failed. It holds caw_sem. */
static sense_reason_t compare(struct se_cmd *se, bool success, int *post_ret)
{
	/* LIO would write for one that was aborted as its read ended. */
	if (success && !(READ_ONCE(se->transport_state) & CMD_T_ABORTED))
		return from_se(se)->hooks.compare(se, true, post_ret);

	up(&se->se_dev->caw_sem);
	return success ? TCM_CHECK_CONDITION_ABORT_CMD : TCM_NO_SENSE;
}

/* LIO has checked the reservation, and left the holder's key in the command. */
static sense_reason_t execute(struct se_cmd *se)
{
	struct strait_task *task = from_se(se);
	struct strait_hooks *hooks = &task->hooks;

	WRITE_ONCE(hooks->begun, true);
	/* It may have been preempted since that check. Its retry gets another. */
	if (!is_registered(se, true) && hooks->registered)
		return TCM_LUN_BUSY;

	if (is_preempt_and_abort(task)) {
		if (!strait_lio_hide(se))
			return TCM_CHECK_CONDITION_ABORT_CMD;
		if (!set_all_keys(se->se_dev))
			return TCM_LUN_BUSY;
	}
	if (hooks->compare)
		se->transport_complete_callback = compare;
	return hooks->execute(se);
}

/* In the worker, for a command that LIO has parsed and is about to get. */
void strait_lio_guard_locks(struct strait_task *task)
{
	struct strait_hooks *hooks = &task->hooks;
	struct se_cmd *se = &task->se;
	bool compares = se->se_cmd_flags & SCF_COMPARE_AND_WRITE;

	hooks->begun = false;
	hooks->registered = is_registered(se, false);
	if (!se->execute_cmd)
		return;

	hooks->execute = se->execute_cmd;
	se->execute_cmd = execute;
	hooks->compare = NULL;
	if (compares)
		swap(hooks->compare, se->transport_complete_callback);
}
