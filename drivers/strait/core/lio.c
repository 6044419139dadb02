// SPDX-License-Identifier: GPL-2.0
/*
 * The ordinary way to run a command: through LIO's interface for fabrics.
 *
 * Submitting can block for as long as a disk or another initiator likes, so it
 * is done by the channel's worker. The data is in our buffers on both ways, so
 * LIO's callbacks only note the outcome. We keep no reference of our own: when
 * LIO releases the command, it goes back to the poller to be answered.
 *
 * That would be two more wake-ups than LIO needs by itself. So work items stand
 * in for the poller at both ends: one sends the replies, and on a channel whose
 * commands all come this way, an idle worker takes the CQ's notification.
 */
#include <linux/blkdev.h>
#include <scsi/scsi_proto.h>
#include <strait/fabric.h>
#include <target/target_core_backend.h>

#include "compat-kernel.h"
#include "compat-lio.h"
#include "core.h"

#define ASC_COMMUNICATION_FAILURE 0x08
/* After this many commands in a row, the next is likely to be for LIO too. */
#define LIKELY_STREAK 8

enum worker_state {
	WORKER_IDLE,
	WORKER_NOTIFIED, /* queued, and owes the channel a poll */
	WORKER_BUSY, /* may be blocked */
};

static struct strait_cmd *from_se(struct se_cmd *se)
{
	return container_of(se, struct strait_cmd, se);
}

static int write_pending(struct se_cmd *se)
{
	target_execute_cmd(se);
	return 0;
}

static void note_status(struct se_cmd *se)
{
	struct strait_request *req = &from_se(se)->req;

	req->outcome = STRAIT_OUTCOME_STATUS;
	req->status = se->scsi_status;
	req->overflow = se->se_cmd_flags & SCF_OVERFLOW_BIT;
	if (se->se_cmd_flags & (SCF_OVERFLOW_BIT | SCF_UNDERFLOW_BIT))
		req->residual = se->residual_count;
	if (se->se_cmd_flags &
	    (SCF_TRANSPORT_TASK_SENSE | SCF_EMULATED_TASK_SENSE))
		req->sense_length =
			min_t(u32, req->sense[SPC_ADD_SENSE_LEN_OFFSET] + 8,
			      sizeof(req->sense));
}

static int queue_data_in(struct se_cmd *se)
{
	struct strait_cmd *cmd = from_se(se);

	note_status(se);
	cmd->data_in_length = min(se->data_length, cmd->req.length);
	return 0;
}

/* A write that succeeded gets here in LIO's completion work, which may sleep. */
static int queue_status(struct se_cmd *se)
{
	struct strait_cmd *cmd = from_se(se);
	struct se_device *dev = se->se_dev;

	note_status(se);
	if (se->scsi_status == SAM_STAT_TASK_ABORTED)
		strait_books_settle_aborted(se);

	if (se->scsi_status == SAM_STAT_GOOD && (se->se_cmd_flags & SCF_FUA) &&
	    se->data_direction == DMA_TO_DEVICE &&
	    strait_disk_make_up_for_fua(cmd))
		strait_cmd_set_sense(cmd,
				     dev->transport->get_blocks(dev) > U32_MAX,
				     NOT_READY, ASC_COMMUNICATION_FAILURE, 0);
	return 0;
}

static void queue_tm_rsp(struct se_cmd *se)
{
	from_se(se)->req.status = se->se_tmr_req->response;
}

/* A task-management function that a reset has swept away is answered still. */
static void aborted_task(struct se_cmd *se)
{
	strait_books_settle_aborted(se);
}

static int check_stop_free(struct se_cmd *se)
{
	return target_put_sess_cmd(se);
}

static void release_cmd(struct se_cmd *se)
{
	struct strait_cmd *cmd = from_se(se);

	if (cmd->kind == STRAIT_KIND_TMF)
		return strait_tmf_put(cmd);

	if (cmd->sg != cmd->inline_sg)
		kfree(cmd->sg);
	cmd->sg = NULL;
	strait_cmd_hand_back_from_lio(cmd);
}

static int get_cmd_state(struct se_cmd *se)
{
	return READ_ONCE(from_se(se)->stage);
}

/* Commands carry these whichever fabric their session belongs to. */
const struct target_core_fabric_ops strait_cmd_ops = {
	.module = THIS_MODULE,
	.fabric_name = KBUILD_MODNAME,
	.max_data_sg_nents = STRAIT_MAX_TRANSFER / PAGE_SIZE,
	.write_pending = write_pending,
	.queue_data_in = queue_data_in,
	.queue_status = queue_status,
	.queue_tm_rsp = queue_tm_rsp,
	.aborted_task = aborted_task,
	.check_stop_free = check_stop_free,
	.release_cmd = release_cmd,
	.get_cmd_state = get_cmd_state,
};

void strait_fabric_complete_template(struct target_core_fabric_ops *ops)
{
	ops->max_data_sg_nents = strait_cmd_ops.max_data_sg_nents;
	ops->write_pending = strait_cmd_ops.write_pending;
	ops->queue_data_in = strait_cmd_ops.queue_data_in;
	ops->queue_status = strait_cmd_ops.queue_status;
	ops->queue_tm_rsp = strait_cmd_ops.queue_tm_rsp;
	ops->aborted_task = strait_cmd_ops.aborted_task;
	ops->check_stop_free = strait_cmd_ops.check_stop_free;
	ops->release_cmd = strait_cmd_ops.release_cmd;
	ops->get_cmd_state = strait_cmd_ops.get_cmd_state;
	compat_complete_template(ops);
}
EXPORT_SYMBOL_GPL(strait_fabric_complete_template);

/* Return: 0, after which the se_cmd must be put, or -ESHUTDOWN. */
static int init_for_lio(struct strait_cmd *cmd)
{
	struct se_session *sess = cmd->ch->session->se_sess;
	struct strait_request *req = &cmd->req;

	cmd->se_ready = false;
	memset(&cmd->se, 0, sizeof(cmd->se));
	memset(req->sense, 0, sizeof(req->sense));
	__target_init_cmd(&cmd->se, &strait_cmd_ops, sess, req->length, req->dir,
			  req->task_attr, req->sense, req->lun, sess->cmd_cnt);
	cmd->se.tag = req->tag;
	return target_get_sess_cmd(&cmd->se, false);
}

/*
 * Done after parsing, since target_submit_prep() takes no buffer that is
 * shorter than the CDB asks for. One page to an entry, as LIO's emulations
 * expect, and zeroed for those that fill only some of it.
 */
static sense_reason_t attach_buffer(struct strait_cmd *cmd)
{
	struct se_cmd *se = &cmd->se;
	u32 i, left = se->data_length, count = DIV_ROUND_UP(left, PAGE_SIZE);
	bool clear = se->data_direction == DMA_FROM_DEVICE &&
		     !(se->se_cmd_flags & SCF_SCSI_DATA_CDB);
	struct strait_buffer *buf = cmd->data;
	u32 offset = 0;

	if (left > cmd->req.length)
		return TCM_INVALID_CDB_FIELD;
	if (!left)
		return TCM_NO_SENSE;

	cmd->sg = count <= ARRAY_SIZE(cmd->inline_sg) ?
			  cmd->inline_sg :
			  kmalloc_array(count, sizeof(*cmd->sg),
					GFP_KERNEL | __GFP_RETRY_MAYFAIL |
						__GFP_NOWARN);
	if (!cmd->sg)
		return TCM_OUT_OF_RESOURCES;

	sg_init_table(cmd->sg, count);
	for (i = 0; i < count; i++, offset += PAGE_SIZE) {
		u32 bytes = min_t(u32, left, PAGE_SIZE);

		if (offset == buf->size) {
			buf = buf->next;
			offset = 0;
		}
		if (clear)
			memset(buf->vaddr + offset, 0, bytes);
		sg_set_buf(&cmd->sg[i], buf->vaddr + offset, bytes);
		left -= bytes;
	}

	se->t_data_sg = cmd->sg;
	se->t_data_nents = count;
	se->se_cmd_flags |= SCF_PASSTHROUGH_SG_TO_MEM_NOALLOC;
	return TCM_NO_SENSE;
}

static void submit(struct strait_cmd *cmd)
{
	struct se_cmd *se = &cmd->se;
	sense_reason_t reason;

	if (READ_ONCE(cmd->cancelled) || init_for_lio(cmd))
		return strait_cmd_hand_back(cmd);

	/* On failure LIO has answered and released the command. */
	if (target_submit_prep(se, cmd->req.cdb, NULL, 0, NULL, 0, NULL, 0,
			       GFP_KERNEL))
		return;

	reason = attach_buffer(cmd);
	if (reason)
		return transport_generic_request_failure(se, reason);

	cmd->disk = strait_disk_learn(cmd->ch, se->se_dev);
	target_submit(se);
}

static void submit_all(struct strait_channel *ch)
{
	struct llist_node *list = llist_del_all(&ch->for_worker), *node;
	struct strait_cmd *cmd, *next;
	struct blk_plug plug;
	u32 count = 0;

	list = llist_reverse_order(list);
	llist_for_each(node, list)
		count++;

	blk_start_plug(&plug);
	compat_plug_expect(&plug, count);
	llist_for_each_entry_safe(cmd, next, list, node) {
		submit(cmd);
		if (!READ_ONCE(strait_settings.batch)) {
			blk_finish_plug(&plug);
			blk_start_plug(&plug);
		}
		cond_resched();
	}
	blk_finish_plug(&plug);
}

void strait_lio_worker(struct work_struct *work)
{
	struct strait_channel *ch =
		container_of(work, struct strait_channel, worker);

	if (atomic_xchg(&ch->worker_state, WORKER_BUSY) == WORKER_NOTIFIED)
		strait_poller_poll_here(ch->cq);
	while (!llist_empty(&ch->for_worker))
		submit_all(ch);
	atomic_set(&ch->worker_state, WORKER_IDLE);
}

static void queue_worker(struct strait_channel *ch)
{
	queue_work_on(READ_ONCE(ch->poller->cpu), strait_io_wq, &ch->worker);
}

/* Called by the poller, after it has added commands. */
void strait_lio_wake_worker(struct strait_channel *ch)
{
	ch->worker_due = false;
	ch->cq->make_way = true;
	if (current_work() != &ch->worker)
		queue_worker(ch);
}

/* Not on a CQ that is shared: a worker can queue behind others that are stuck. */
void strait_lio_offer_worker(struct strait_channel *ch)
{
	bool likely_next = ch->lio_streak >= LIKELY_STREAK &&
			   READ_ONCE(ch->cq->channels) == 1 &&
			   !READ_ONCE(strait_settings.tuning.busy_poll_us);

	if (likely_next)
		ch->has_stood_in = true;
	rcu_assign_pointer(ch->cq->stand_in, likely_next ? ch : NULL);
}

/* For good. A grace period later, no notification queues the worker. */
void strait_lio_withdraw_worker(struct strait_channel *ch)
{
	if (rcu_access_pointer(ch->cq->stand_in) == ch)
		RCU_INIT_POINTER(ch->cq->stand_in, NULL);
}

/* Return: whether a worker will see to the CQ. Any context. */
bool strait_lio_take_notification(struct strait_cq *cq)
{
	struct strait_channel *ch;
	bool taken;

	rcu_read_lock();
	ch = rcu_dereference(cq->stand_in);
	taken = ch && atomic_cmpxchg(&ch->worker_state, WORKER_IDLE,
				     WORKER_NOTIFIED) == WORKER_IDLE;
	if (taken)
		queue_worker(ch);
	rcu_read_unlock();
	return taken;
}

/* Not cancelled, since it may owe a poll to the other channels of its CQ. */
void strait_lio_finish_worker(struct strait_channel *ch)
{
	if (ch->has_stood_in)
		synchronize_rcu();
	flush_work(&ch->worker);
}

/*
 * Called by the poller, so that it need not wait behind the worker; LIO does
 * the waiting in a work item of its own. Ends in strait_tmf_put().
 */
void strait_lio_submit_tmf(struct strait_cmd *cmd, u8 function, u64 task_tag)
{
	struct se_cmd *se = &cmd->se;

	cmd->req.length = 0;
	cmd->req.dir = DMA_NONE;
	cmd->req.task_attr = TCM_SIMPLE_TAG;
	if (init_for_lio(cmd))
		return strait_tmf_put(cmd);

	if (core_tmr_alloc_req(se, NULL, function, GFP_ATOMIC)) {
		target_put_sess_cmd(se);
		return;
	}
	se->se_tmr_req->ref_task_tag = task_tag;

	if (transport_lookup_tmr_lun(se)) {
		cmd->req.status = TMR_LUN_DOES_NOT_EXIST;
		target_put_sess_cmd(se);
		return;
	}
	transport_generic_handle_tmr(se);
}
