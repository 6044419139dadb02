// SPDX-License-Identifier: GPL-2.0
/*
 * LIO's calls to a fabric driver, for the commands that it runs.
 *
 * The data is in our buffers on both ways, so these only note the outcome. We
 * keep no reference of our own: when LIO releases a command, it goes back to the
 * poller to be answered.
 */
#include <scsi/scsi_common.h>
#include <scsi/scsi_proto.h>
#include <strait/fabric.h>

#include "compat-fabric.h"
#include "internal.h"

#define ASC_COMMUNICATION_FAILURE 0x08

static void note_sense_length(struct strait_request *req)
{
	req->sense_length = min_t(u32, req->sense[SPC_ADD_SENSE_LEN_OFFSET] + 8,
				  sizeof(req->sense));
}

void strait_task_set_sense(struct strait_task *task, bool descriptor_format,
			   u8 key, u8 asc, u8 ascq)
{
	struct strait_request *req = &task->req;

	memset(req->sense, 0, sizeof(req->sense));
	scsi_build_sense_buffer(descriptor_format, req->sense, key, asc, ascq);
	note_sense_length(req);
	req->status = SAM_STAT_CHECK_CONDITION;
}

/* Adds the block at fault to the sense that has been set. */
void strait_task_set_sense_lba(struct strait_task *task, u64 lba)
{
	struct strait_request *req = &task->req;

	scsi_set_sense_information(req->sense, sizeof(req->sense), lba);
	note_sense_length(req);
}

/* LIO has a list of its own for the tuples. */
static void copy_tuples(struct strait_task *task, bool from_lio)
{
	u32 offset = strait_protected_bytes(&task->protection), done, bytes;
	const struct strait_buffer *buf = strait_buffer_at(task->data, &offset);
	struct se_cmd *se = &task->se;

	for (done = 0; done < se->prot_length; done += bytes) {
		bytes = min(se->prot_length - done, buf->size - offset);
		sg_copy_buffer(se->t_prot_sg, se->t_prot_nents,
			       buf->vaddr + offset, bytes, done, from_lio);
		buf = buf->next;
		offset = 0;
	}
}

static int write_pending(struct se_cmd *se)
{
	if (from_se(se)->is_protected)
		copy_tuples(from_se(se), false);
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
		note_sense_length(req);
}

static int queue_data_in(struct se_cmd *se)
{
	struct strait_task *task = from_se(se);

	note_status(se);
	task->data_in_length = min(se->data_length, task->req.length);
	if (task->is_protected)
		copy_tuples(task, true);
	return 0;
}

/* A command that succeeded gets here in LIO's completion work, which may sleep. */
static int queue_status(struct se_cmd *se)
{
	struct strait_task *task = from_se(se);
	struct se_device *dev = se->se_dev;

	note_status(se);
	if (se->scsi_status == SAM_STAT_TASK_ABORTED)
		strait_lio_release_ordering(se);
	if (se->scsi_status == SAM_STAT_GOOD && is_preempt_and_abort(task))
		strait_lio_await_compare_and_write(dev);

	if (se->scsi_status == SAM_STAT_GOOD && writes_blocks(se) &&
	    task->channel->stores->end_write(task, dev,
					     se->se_cmd_flags & SCF_FUA))
		strait_task_set_sense(task, strait_lio_needs_long_lbas(dev),
				      NOT_READY, ASC_COMMUNICATION_FAILURE, 0);
	return 0;
}

static void queue_tm_rsp(struct se_cmd *se)
{
	from_se(se)->req.status = se->se_tmr_req->response;
}

/* A task-management function that a reset has aborted is answered still. */
static void aborted_task(struct se_cmd *se)
{
	strait_lio_release_ordering(se);
}

static int check_stop_free(struct se_cmd *se)
{
	return target_put_sess_cmd(se);
}

static void release_cmd(struct se_cmd *se)
{
	struct strait_task *task = from_se(se);

	if (task->is_tmf)
		return task->channel->tmf_done(task);

	if (task->sg != task->inline_sg)
		kfree(task->sg);
	task->sg = NULL;
	strait_poller_deliver_from_work(task->channel->poller, &task->node,
					STRAIT_PRIORITY_NORMAL);
}

/* LIO only prints this. To us, every command that it can see is running. */
static int get_cmd_state(struct se_cmd *se)
{
	return TRANSPORT_PROCESSING;
}

/* Commands carry these whichever fabric their session belongs to. */
const struct target_core_fabric_ops strait_task_ops = {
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
	ops->max_data_sg_nents = strait_task_ops.max_data_sg_nents;
	ops->write_pending = strait_task_ops.write_pending;
	ops->queue_data_in = strait_task_ops.queue_data_in;
	ops->queue_status = strait_task_ops.queue_status;
	ops->queue_tm_rsp = strait_task_ops.queue_tm_rsp;
	ops->aborted_task = strait_task_ops.aborted_task;
	ops->check_stop_free = strait_task_ops.check_stop_free;
	ops->release_cmd = strait_task_ops.release_cmd;
	ops->get_cmd_state = strait_task_ops.get_cmd_state;
	compat_complete_template(ops);
}
EXPORT_SYMBOL_GPL(strait_fabric_complete_template);
