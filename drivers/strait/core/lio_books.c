// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that Strait knows of LIO's insides.
 *
 * An express command skips LIO's work but stays on its books: it pins its LUN,
 * holds ORDERED commands back and is on its device's list of running commands.
 * Its session outlives its channel, and its channel outlives it. Whatever waits
 * for a command of LIO's own, from any fabric, therefore waits for it too.
 *
 * A command is linked first and checked afterwards. A reset or a preempt
 * changes the state and then walks the lists, so either the check sees the
 * change or the walk sees the command.
 */
#include <scsi/scsi_proto.h>
#include <target/target_core_backend.h>

#include "compat-kernel.h"
#include "compat-lio.h"
#include "core.h"

/* From SPC; LIO keeps its own names for these to itself. */
#define ALUA_ACTIVE_OPTIMIZED 0x0

enum spc_reservation_type {
	SPC_WRITE_EXCLUSIVE = 1,
	SPC_EXCLUSIVE_ACCESS = 3,
	SPC_WRITE_EXCLUSIVE_REGISTRANTS = 5,
	SPC_EXCLUSIVE_ACCESS_REGISTRANTS = 6,
	SPC_WRITE_EXCLUSIVE_ALL = 7,
	SPC_EXCLUSIVE_ACCESS_ALL = 8,
};

static bool is_write(const struct strait_cmd *cmd)
{
	return cmd->req.dir == DMA_TO_DEVICE;
}

/* Lasts for any number of express commands, until LIO gets its hands on it. */
static noinline void prepare_se_cmd(struct strait_cmd *cmd)
{
	memset(&cmd->se, 0, sizeof(cmd->se));
	__target_init_cmd(&cmd->se, &strait_cmd_ops, cmd->ch->session->se_sess,
			  0, DMA_NONE, TCM_SIMPLE_TAG, cmd->req.sense, 0, NULL);
	cmd->se.t_state = TRANSPORT_PROCESSING;
	cmd->se.transport_state = CMD_T_ACTIVE | CMD_T_SENT;
	cmd->se_ready = true;
}

/**
 * strait_books_pin_lun() - find and pin the LUN, without counting the command
 * @cmd: the command
 * @found: gets the initiator's mapping, valid until the RCU read lock is dropped
 *
 * Return: %STRAIT_ADMITTED if the se_cmd now has its LUN and device.
 */
enum strait_verdict strait_books_pin_lun(struct strait_cmd *cmd,
					 struct se_dev_entry **found)
{
	struct se_node_acl *acl = cmd->ch->session->se_sess->se_node_acl;
	struct se_cmd *se = &cmd->se;
	struct se_dev_entry *deve;

	hlist_for_each_entry_rcu(deve, &acl->lun_entry_hlist, link)
		if (deve->mapped_lun == cmd->req.lun)
			break;
	if (!deve)
		return STRAIT_REFUSED_UNMAPPED;
	if (is_write(cmd) && READ_ONCE(deve->lun_access_ro))
		return STRAIT_REFUSED_READ_ONLY;
	if (!percpu_ref_tryget_live_rcu(&deve->se_lun->lun_ref))
		return STRAIT_REFUSED_UNMAPPED;

	if (unlikely(!cmd->se_ready))
		prepare_se_cmd(cmd);
	se->se_lun = deve->se_lun;
	se->se_dev = rcu_dereference(se->se_lun->lun_se_dev);
	se->pr_res_key = deve->pr_res_key;
	*found = deve;
	return STRAIT_ADMITTED;
}

void strait_books_unpin_lun(struct strait_cmd *cmd)
{
	percpu_ref_put(&cmd->se.se_lun->lun_ref);
	cmd->se.se_lun = NULL;
}

/* One hold stands for all that a channel has under way on a device. */
static bool hold_ordering(struct strait_disk *disk)
{
	if (disk->express_cmds ? compat_ordering_busy(disk->dev) :
				 !compat_ordering_hold(disk->dev))
		return false;
	disk->express_cmds++;
	return true;
}

static void put_ordering(struct strait_disk *disk)
{
	if (!--disk->express_cmds)
		compat_ordering_put(disk->dev);
}

static void link_cmd(struct strait_cmd *cmd)
{
	struct se_cmd *se = &cmd->se;
	struct se_device_queue *queue;

	se->tag = cmd->req.tag;
	se->orig_fe_lun = cmd->req.lun;
	se->data_length = cmd->req.length;
	se->data_direction = cmd->req.dir;
	memcpy(se->__t_task_cdb, cmd->req.cdb, 16);
	se->cpuid = cmd->ch->poller->home;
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

static bool alua_allows(struct se_lun *lun)
{
	struct t10_alua_tg_pt_gp *group = rcu_dereference(lun->lun_tg_pt_gp);

	if (atomic_read(&lun->lun_tg_pt_secondary_offline))
		return false;
	return !group || READ_ONCE(group->tg_pt_gp_alua_access_state) ==
				 ALUA_ACTIVE_OPTIMIZED;
}

static bool persistent_reservation_allows(struct strait_cmd *cmd,
					  struct se_dev_entry *deve)
{
	struct t10_pr_registration *holder = cmd->se.se_dev->dev_pr_res_holder;
	bool registered = test_bit(DEF_PR_REG_ACTIVE, &deve->deve_flags);
	struct se_session *sess = cmd->se.se_sess;

	if (!holder)
		return true;

	/* This is the key by which PREEMPT AND ABORT picks its victims. */
	cmd->se.pr_res_key = holder->pr_res_key;

	/* The holder's ACL under another ISID is for LIO to judge. */
	if (holder->pr_reg_nacl == sess->se_node_acl)
		return !holder->isid_present_at_reg ||
		       holder->pr_reg_bin_isid == sess->sess_bin_isid;

	switch (holder->pr_res_type) {
	case SPC_WRITE_EXCLUSIVE:
		return !is_write(cmd);
	case SPC_WRITE_EXCLUSIVE_REGISTRANTS:
	case SPC_WRITE_EXCLUSIVE_ALL:
		return registered || !is_write(cmd);
	case SPC_EXCLUSIVE_ACCESS_REGISTRANTS:
	case SPC_EXCLUSIVE_ACCESS_ALL:
		return registered;
	default:
		return false;
	}
}

static bool reservations_allow(struct strait_cmd *cmd, struct se_dev_entry *deve)
{
	struct se_device *dev = cmd->se.se_dev;
	bool allowed;

	if (likely(list_empty(&dev->t10_pr.registration_list) &&
		   !READ_ONCE(dev->dev_pr_res_holder) &&
		   !READ_ONCE(dev->dev_reservation_flags)))
		return true;
	if (!dev->dev_attrib.emulate_pr ||
	    (dev->transport_flags & TRANSPORT_FLAG_PASSTHROUGH_PGR))
		return true;

	/* Without the lock, a preempt would show us a moment with no holder. */
	spin_lock(&dev->dev_reservation_lock);
	if (dev->dev_reservation_flags & DRF_SPC2_RESERVATIONS)
		allowed = dev->reservation_holder == cmd->se.se_sess;
	else
		allowed = persistent_reservation_allows(cmd, deve);
	spin_unlock(&dev->dev_reservation_lock);
	return allowed;
}

static enum strait_verdict check_state(struct strait_cmd *cmd,
				       struct se_dev_entry *deve)
{
	if (unlikely(!list_empty_careful(&deve->ua_list)))
		return STRAIT_REFUSED_UNIT_ATTENTION;
	if (unlikely(!alua_allows(cmd->se.se_lun)))
		return STRAIT_REFUSED_ALUA;
	if (unlikely(!reservations_allow(cmd, deve)))
		return STRAIT_REFUSED_RESERVATION;
	return STRAIT_ADMITTED;
}

/**
 * strait_books_enter() - put a command on the books, if the LUN's state allows
 * @cmd: a command with its LUN pinned and its disk known
 * @deve: from strait_books_pin_lun(), under the same RCU read lock
 *
 * Sets @cmd->on_books if strait_books_leave() has to follow. That is so for an
 * admitted command, and for a refused one that was aborted meanwhile.
 *
 * Return: the verdict.
 */
enum strait_verdict strait_books_enter(struct strait_cmd *cmd,
				       struct se_dev_entry *deve)
{
	struct se_cmd *se = &cmd->se;
	enum strait_verdict verdict;

	if (unlikely(!hold_ordering(cmd->disk)))
		return STRAIT_REFUSED_ORDERING;
	cmd->on_books = true;
	link_cmd(cmd);

	verdict = check_state(cmd, deve);
	if (unlikely(verdict) && unlink_cmd(se)) {
		put_ordering(cmd->disk);
		cmd->on_books = false;
		return verdict;
	}

	compat_count_lookup(deve, se->se_dev, is_write(cmd), cmd->req.length);
	return verdict;
}

static void set_outcome(struct strait_cmd *cmd)
{
	struct strait_request *req = &cmd->req;
	struct strait_disk *disk = cmd->disk;

	req->outcome = STRAIT_OUTCOME_STATUS;
	if (unlikely(cmd->error) && !compat_is_reservation_conflict(cmd->error)) {
		/* LIO words the sense, and passes it to our queue_status(). */
		cmd->se_ready = false;
		memset(req->sense, 0, sizeof(req->sense));
		transport_send_check_condition_and_sense(
			&cmd->se, TCM_LOGICAL_UNIT_COMMUNICATION_FAILURE, 0);
		return;
	}

	if (unlikely(cmd->error))
		req->status = SAM_STAT_RESERVATION_CONFLICT;
	if (is_write(cmd)) {
		disk->uncounted_received += req->length;
	} else if (likely(!cmd->error)) {
		disk->uncounted_sent += req->length;
		cmd->data_in_length = req->length;
	}
}

static void set_aborted_outcome(struct strait_cmd *cmd)
{
	/* The queue's lock has made the aborter's marks visible. */
	if (cmd->se.transport_state & CMD_T_TAS) {
		cmd->req.outcome = STRAIT_OUTCOME_STATUS;
		cmd->req.status = SAM_STAT_TASK_ABORTED;
	}
	cmd->se_ready = false;
}

/*
 * All CPUs may share the port's counters, so a run of commands for one LUN adds
 * to them once. @next keeps the LUN pinned until then.
 */
static void count_for_port(struct strait_cmd *cmd, struct strait_cmd *next)
{
	struct strait_disk *disk = cmd->disk;

	disk->uncounted_cmds++;
	if (next && next->on_books && !next->would_block &&
	    next->disk == disk && next->se.se_lun == cmd->se.se_lun)
		return;

	compat_count_port(cmd->se.se_lun, disk->uncounted_cmds,
			  disk->uncounted_sent, disk->uncounted_received);
	disk->uncounted_cmds = 0;
	disk->uncounted_sent = 0;
	disk->uncounted_received = 0;
}

/**
 * strait_books_leave() - give an express command its outcome, and strike it off
 * @cmd: a command whose bios have all ended
 * @next: the command that the poller takes back next, or NULL
 *
 * Return: true if the command is the poller's again. If it was aborted, the
 * last reference may be the aborter's, and the release hands it back.
 */
bool strait_books_leave(struct strait_cmd *cmd, struct strait_cmd *next)
{
	bool aborted = !unlink_cmd(&cmd->se);

	if (unlikely(aborted))
		set_aborted_outcome(cmd);
	else
		set_outcome(cmd);

	count_for_port(cmd, next);
	put_ordering(cmd->disk);
	strait_books_unpin_lun(cmd);

	cmd->on_books = false;
	if (unlikely(aborted))
		target_put_sess_cmd(&cmd->se);
	return !aborted;
}

/*
 * LIO forgets to release the ordering that an aborted command of its own holds,
 * and the next ORDERED command would then wait for ever. The flag is LIO's own
 * note of the debt, so nothing is released twice once LIO has been mended.
 */
void strait_books_settle_aborted(struct se_cmd *se)
{
	if (!(se->se_cmd_flags & SCF_TASK_ATTR_SET))
		return;
	se->se_cmd_flags &= ~SCF_TASK_ATTR_SET;
	compat_ordering_settle(se);
}

bool strait_books_is_iblock(struct se_device *dev)
{
	return !strcmp(dev->transport->name, "iblock");
}

/* iblock tells which device it has open only in the text of its "info" file. */
int strait_books_disk_number(struct se_device *dev, dev_t *devt)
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
bool strait_books_holds_disk(struct se_device *dev, struct block_device *bdev)
{
	return READ_ONCE(bdev->bd_holder) == dev;
}
