// SPDX-License-Identifier: GPL-2.0
/*
 * The ordinary way to run a command: through LIO's interface for fabrics.
 *
 * Submitting can block for as long as a disk or another initiator likes, so it
 * is done by a queue's worker. fabric.c gets the outcome.
 */
#include <linux/blkdev.h>

#include "compat-block.h"
#include "compat-fabric.h"
#include "internal.h"

/* Return: 0, after which the se_cmd must be put, or -ESHUTDOWN. */
static int init_for_lio(struct strait_task *task, bool is_tmf)
{
	struct se_session *sess = task->channel->se_sess;
	struct strait_request *req = &task->req;

	task->is_tmf = is_tmf;
	task->se_ready = false;
	memset(&task->se, 0, sizeof(task->se));
	memset(req->sense, 0, sizeof(req->sense));
	compat_init_cmd(&task->se, &strait_task_ops, sess, req->sense, true);
	task->se.data_length = req->length;
	task->se.data_direction = req->dir;
	task->se.sam_task_attr = req->task_attr;
	task->se.orig_fe_lun = req->lun;
	task->se.tag = req->tag;
	return target_get_sess_cmd(&task->se, false);
}

/*
 * Done after parsing, since target_submit_prep() takes no buffer that is
 * shorter than the CDB asks for. One page to an entry, as LIO's emulations
 * expect, and zeroed for those that fill only some of it.
 */
static sense_reason_t attach_buffer(struct strait_task *task)
{
	struct se_cmd *se = &task->se;
	u32 i, left = se->data_length, count = DIV_ROUND_UP(left, PAGE_SIZE);
	bool clear = se->data_direction == DMA_FROM_DEVICE &&
		     !(se->se_cmd_flags & SCF_SCSI_DATA_CDB);
	struct strait_buffer *buf = task->data;
	u32 offset = 0;

	if (left > task->req.length)
		return TCM_INVALID_CDB_FIELD;
	if (!left)
		return TCM_NO_SENSE;

	task->sg = count <= ARRAY_SIZE(task->inline_sg) ?
			   task->inline_sg :
			   kmalloc_array(count, sizeof(*task->sg), STRAIT_GFP);
	if (!task->sg)
		return TCM_OUT_OF_RESOURCES;

	sg_init_table(task->sg, count);
	for (i = 0; i < count; i++, offset += PAGE_SIZE) {
		u32 bytes = min_t(u32, left, PAGE_SIZE);

		if (offset == buf->size) {
			buf = buf->next;
			offset = 0;
		}
		if (clear)
			memset(buf->vaddr + offset, 0, bytes);
		sg_set_buf(&task->sg[i], buf->vaddr + offset, bytes);
		left -= bytes;
	}

	se->t_data_sg = task->sg;
	se->t_data_nents = count;
	se->se_cmd_flags |= SCF_PASSTHROUGH_SG_TO_MEM_NOALLOC;
	return TCM_NO_SENSE;
}

/*
 * LIO takes a CDB's word that the wire has T10-PI, whatever the session offers.
 * And its LUN may have changed since we looked.
 */
static bool agrees_on_protection(const struct strait_task *task)
{
	const struct strait_protection *prot = &task->protection;
	const struct se_cmd *se = &task->se;
	bool expected = se->prot_length && strait_cdb_protect(task->req.cdb);

	if (!task->is_protected)
		return !expected;
	return expected && se->data_length == strait_protected_bytes(prot) &&
	       se->prot_length == prot->blocks * STRAIT_TUPLE_SIZE &&
	       prot->counts == (se->prot_type == TARGET_DIF_TYPE1_PROT);
}

/* LIO would oops on an empty list of tuples, and on tuples that have no blocks. */
static sense_reason_t settle_protection(struct strait_task *task)
{
	struct se_cmd *se = &task->se;

	if (!se->prot_length) {
		se->prot_op = TARGET_PROT_NORMAL;
		se->prot_type = TARGET_DIF_TYPE0_PROT;
	} else if (!se->data_length) {
		return TCM_INVALID_CDB_FIELD;
	}
	return agrees_on_protection(task) ? TCM_NO_SENSE : TCM_INVALID_CDB_FIELD;
}

static void submit(struct strait_task *task)
{
	struct se_cmd *se = &task->se;
	sense_reason_t reason;

	if (READ_ONCE(task->cancelled) || init_for_lio(task, false))
		return strait_task_hand_back(task);

	/* On failure LIO has answered and released the command. */
	if (target_submit_prep(se, task->req.cdb, NULL, 0, NULL, 0, NULL, 0,
			       GFP_KERNEL))
		return;

	reason = settle_protection(task) ?: attach_buffer(task);
	if (reason)
		return transport_generic_request_failure(se, reason);

	task->backstore = strait_lio_examine(task);
	if (writes_blocks(se))
		task->channel->stores->begin_write(task);
	strait_lio_guard_locks(task);
	target_submit(se);
}

static void submit_all(struct strait_lio_queue *queue)
{
	struct llist_node *list = llist_del_all(&queue->submitted), *node;
	struct strait_task *task, *next;
	struct blk_plug plug;
	u32 count = 0;

	list = llist_reverse_order(list);
	llist_for_each(node, list)
		count++;

	blk_start_plug(&plug);
	compat_plug_expect(&plug, count);
	llist_for_each_entry_safe(task, next, list, node) {
		submit(task);
		if (!READ_ONCE(strait_settings.batch)) {
			blk_finish_plug(&plug);
			blk_start_plug(&plug);
		}
		cond_resched();
	}
	blk_finish_plug(&plug);
}

static void run_worker(struct work_struct *work)
{
	struct strait_lio_queue *queue =
		container_of(work, struct strait_lio_queue, worker.work);

	strait_worker_begin(&queue->worker);
	while (!llist_empty(&queue->submitted))
		submit_all(queue);
	strait_worker_end(&queue->worker);
}

/* In the poller, after a batch of strait_lio_submit(). Returns one of them. */
struct strait_worker *strait_lio_wake_workers(struct strait_lio_channel *channel)
{
	struct strait_lio_queue *queue;

	do {
		queue = channel->due;
		channel->due = queue->next_due;
		queue->due = false;
		strait_worker_wake(&queue->worker);
	} while (channel->due);
	return &queue->worker;
}

void strait_lio_queue_init(struct strait_lio_queue *queue,
			   struct strait_poller *poller)
{
	strait_worker_init(&queue->worker, poller, STRAIT_PRIORITY_NORMAL,
			   run_worker);
}

/* Every task has come back. Sleeps. */
void strait_lio_queue_destroy(struct strait_lio_queue *queue)
{
	strait_worker_finish(&queue->worker);
}

void strait_lio_channel_init(struct strait_lio_channel *channel)
{
	xa_init(&channel->backstores);
}

/* In the poller, when the channel starts nothing more. */
void strait_lio_channel_stop(struct strait_lio_channel *channel)
{
	struct strait_backstore *backstore;
	unsigned long index;

	xa_for_each(&channel->backstores, index, backstore)
		channel->stores->stop(backstore);
}

/* After its queues. Sleeps. */
void strait_lio_channel_destroy(struct strait_lio_channel *channel)
{
	struct strait_backstore *backstore;
	unsigned long index;

	xa_for_each(&channel->backstores, index, backstore)
		channel->stores->release(backstore);
	xa_destroy(&channel->backstores);
}

/*
 * Called by the poller, so that it need not wait behind the worker; LIO does
 * the waiting in a work item of its own. Ends in the channel's @tmf_done.
 */
void strait_lio_submit_tmf(struct strait_task *task, u8 function, u64 task_tag)
{
	struct se_cmd *se = &task->se;

	task->req.length = 0;
	task->req.dir = DMA_NONE;
	task->req.task_attr = TCM_SIMPLE_TAG;
	if (init_for_lio(task, true))
		return task->channel->tmf_done(task);

	if (core_tmr_alloc_req(se, NULL, function, GFP_ATOMIC)) {
		target_put_sess_cmd(se);
		return;
	}
	se->se_tmr_req->ref_task_tag = task_tag;

	if (transport_lookup_tmr_lun(se)) {
		task->req.status = TMR_LUN_DOES_NOT_EXIST;
		target_put_sess_cmd(se);
		return;
	}
	strait_lio_guard_tmf(se);
	transport_generic_handle_tmr(se);
}
