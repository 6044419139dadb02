// SPDX-License-Identifier: GPL-2.0
/*
 * From SRP's messages to the core's requests and back, in the poller.
 *
 * Each command or task-management request uses up a credit, which we owe again
 * once it has ended. A response pays all that is owed, so the credit of an
 * aborted command comes back with the next one. A request's note is the type of
 * its message, which may be gone by the time of the reply.
 */
#include "srp.h"

#define TASK_ATTRIBUTE_MASK 0x07

enum srp_task_attribute {
	SRP_TASK_SIMPLE = 0,
	SRP_TASK_HEAD_OF_QUEUE = 1,
	SRP_TASK_ACA = 4,
};

enum srp_tmf_response {
	SRP_TMF_COMPLETE = 0,
	SRP_TMF_NOT_SUPPORTED = 4,
	SRP_TMF_FAILED = 5,
};

static int lio_task_attribute(u8 attribute)
{
	switch (attribute & TASK_ATTRIBUTE_MASK) {
	case SRP_TASK_SIMPLE:
		return TCM_SIMPLE_TAG;
	case SRP_TASK_HEAD_OF_QUEUE:
		return TCM_HEAD_TAG;
	case SRP_TASK_ACA:
		return TCM_ACA_TAG;
	default: /* ORDERED, which is also the safe reading of a reserved value */
		return TCM_ORDERED_TAG;
	}
}

static u8 lio_tmf(u8 function)
{
	switch (function) {
	case SRP_TSK_ABORT_TASK:
		return TMR_ABORT_TASK;
	case SRP_TSK_ABORT_TASK_SET:
		return TMR_ABORT_TASK_SET;
	case SRP_TSK_CLEAR_TASK_SET:
		return TMR_CLEAR_TASK_SET;
	case SRP_TSK_LUN_RESET:
		return TMR_LUN_RESET;
	case SRP_TSK_CLEAR_ACA:
		return TMR_CLEAR_ACA;
	default:
		return TMR_UNKNOWN;
	}
}

static u8 srp_tmf_response(u8 response)
{
	switch (response) {
	case TMR_FUNCTION_COMPLETE:
	case TMR_TASK_DOES_NOT_EXIST:
		return SRP_TMF_COMPLETE;
	case TMR_TASK_MGMT_FUNCTION_NOT_SUPPORTED:
	case TMR_FUNCTION_REJECTED:
		return SRP_TMF_NOT_SUPPORTED;
	default:
		return SRP_TMF_FAILED;
	}
}

static noinline void submit_with_list(struct strait_request *req,
				      const struct strait_message *msg,
				      u32 offset, u32 count)
{
	struct strait_extent *extents = strait_request_extents(req, count);
	const char *fault;

	if (unlikely(!extents))
		return strait_request_reject(req, STRAIT_REJECT_BUSY);
	fault = srp_wire_decode_list(msg, offset, count, req->length, extents);
	if (unlikely(fault))
		return strait_request_fail(req, fault);
	strait_request_submit(req);
}

static void table_fetched(struct strait_request *req,
			  const struct strait_message *table)
{
	submit_with_list(req, table, 0,
			 table->length / sizeof(struct srp_direct_buf));
}

static void receive_command(struct strait_request *req)
{
	const struct strait_message *msg = &req->message;
	const struct srp_cmd *cmd = (const void *)msg->head;
	struct srp_conn *conn = req->conn;
	struct srp_wire_buffer *buf = &conn->buffer;
	const char *fault;

	BUILD_BUG_ON(sizeof(req->cdb) != SRP_CDB_SIZE);
	fault = srp_wire_decode_command(msg, conn->immediate, req->cdb, buf);
	if (unlikely(fault))
		return strait_request_fail(req, fault);

	req->tag = cmd->tag;
	req->lun = strait_decode_lun(cmd->lun.scsi_lun);
	req->task_attr = lio_task_attribute(cmd->task_attr);
	req->dir = buf->writes ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	req->length = buf->length;
	req->immediate = buf->place == SRP_WIRE_IMMEDIATE;

	switch (buf->place) {
	case SRP_WIRE_DIRECT:
		req->extents[0] = buf->extent;
		break;
	case SRP_WIRE_IMMEDIATE:
		break;
	case SRP_WIRE_NOWHERE:
		req->dir = DMA_NONE;
		break;
	case SRP_WIRE_LISTED:
		return submit_with_list(req, msg, buf->list_offset, buf->listed);
	case SRP_WIRE_IN_TABLE:
		return strait_request_fetch_table(req, &buf->extent);
	case SRP_WIRE_BOTH_WAYS:
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);
	}
	strait_request_submit(req);
}

static void receive_tmf(struct strait_request *req)
{
	const struct srp_tsk_mgmt *tmf = (const void *)req->message.head;

	req->tag = tmf->tag;
	req->lun = strait_decode_lun(tmf->lun.scsi_lun);
	strait_request_manage(req, lio_tmf(tmf->tsk_mgmt_func), tmf->task_tag);
}

static void receive(struct strait_request *req)
{
	const char *fault = srp_wire_check_header(&req->message);
	struct srp_conn *conn = req->conn;

	if (unlikely(fault))
		return strait_request_fail(req, fault);

	req->note = req->message.head[0];
	switch (req->note) {
	case SRP_CMD:
		return receive_command(req);
	case SRP_TSK_MGMT:
		return receive_tmf(req);
	case SRP_CRED_RSP:
		if (!conn->credit_request_open)
			return strait_request_fail(
				req, "a credit response was not asked for");
		conn->credit_request_open = false;
		break;
	case SRP_I_LOGOUT:
		strait_channel_close(conn->ch);
		break;
	}
	strait_request_discard(req);
}

/* After a reset, no response may be left to carry the credits back. */
static u32 reply_silently(struct srp_conn *conn, void *buffer)
{
	u32 credits = conn->credits_owed;

	if (credits < SRP_CREDITS / 2 || conn->credit_request_open)
		return 0;

	conn->credits_owed = 0;
	conn->credit_request_open = true;
	return srp_wire_encode_credits(buffer, credits);
}

static enum srp_wire_residual residual_kind(const struct strait_request *req)
{
	if (req->dir == DMA_TO_DEVICE)
		return req->overflow ? SRP_WIRE_OUT_OVER : SRP_WIRE_OUT_UNDER;
	return req->overflow ? SRP_WIRE_IN_OVER : SRP_WIRE_IN_UNDER;
}

static u32 reply(struct strait_request *req, void *buffer)
{
	bool is_tmf = req->outcome == STRAIT_OUTCOME_TMF;
	struct srp_conn *conn = req->conn;
	u32 length;

	if (likely(req->note != SRP_CRED_RSP))
		conn->credits_owed++;
	if (unlikely(req->outcome == STRAIT_OUTCOME_SILENT))
		return reply_silently(conn, buffer);

	length = srp_wire_encode_response(buffer, req->tag, conn->credits_owed,
					  is_tmf ? 0 : req->status);
	conn->credits_owed = 0;
	if (unlikely(is_tmf))
		return srp_wire_add_tmf_response(buffer,
						 srp_tmf_response(req->status));

	if (unlikely(req->residual))
		srp_wire_add_residual(buffer, residual_kind(req), req->residual);
	if (unlikely(req->sense_length))
		length = srp_wire_add_sense(buffer, req->sense,
					    min(req->sense_length,
						conn->max_sense));
	return length;
}

const struct strait_protocol srp_protocol = {
	.name = "srp",
	.receive = receive,
	.table_fetched = table_fetched,
	.reply = reply,
	.closed = srp_conn_closed,
};
