// SPDX-License-Identifier: GPL-2.0
/*
 * From PDUs to the core's requests and back, in the poller: numbering, SCSI
 * commands and their data.
 *
 * A request that is not immediate takes a place in the command window, and
 * gives it back when it ends, with a reply or without. Replies get their StatSN
 * in the order of the wire, whether they took the express lane or not.
 */
#include "iser.h"

/* The poller alone writes these, so they need no locked instruction. */
static void count(atomic_long_t *counter, long amount)
{
	atomic_long_set(counter, atomic_long_read(counter) + amount);
}

static noinline void bad_cmd_sn(struct strait_request *req, u32 cmd_sn)
{
	struct iser_conn *conn = req->conn;

	/* Nothing gets lost on a reliable connection, so no gap will close. */
	if (iscsi_sna_gt(cmd_sn, *conn->numbers.exp_cmd_sn) &&
	    iscsi_sna_lte(cmd_sn, atomic_read(conn->numbers.max_cmd_sn)))
		strait_request_fail(req, "a command number was skipped");
	else
		strait_request_discard(req);
}

static __always_inline bool take_number(struct strait_request *req)
{
	u32 cmd_sn = be32_to_cpu(iser_pdu_of(&req->message)->command.cmdsn);
	struct iser_conn *conn = req->conn;

	if (unlikely(cmd_sn != *conn->numbers.exp_cmd_sn ||
		     (s32)(cmd_sn - atomic_read(conn->numbers.max_cmd_sn)) > 0)) {
		bad_cmd_sn(req, cmd_sn);
		return false;
	}
	WRITE_ONCE(*conn->numbers.exp_cmd_sn, cmd_sn + 1);
	req->note |= ISER_NOTE_NUMBERED;
	return true;
}

/* Return: false, having taken the request, if its CmdSN forbids carrying it out. */
bool iser_accept_cmd_sn(struct strait_request *req)
{
	return (iser_pdu_of(&req->message)->hdr.opcode & ISCSI_OP_IMMEDIATE) ||
	       take_number(req);
}

static int lio_task_attribute(u8 flags)
{
	switch (flags & ISCSI_FLAG_CMD_ATTR_MASK) {
	case ISCSI_ATTR_UNTAGGED:
	case ISCSI_ATTR_SIMPLE:
		return TCM_SIMPLE_TAG;
	case ISCSI_ATTR_HEAD_OF_QUEUE:
		return TCM_HEAD_TAG;
	case ISCSI_ATTR_ACA:
		return TCM_ACA_TAG;
	default: /* ORDERED, which is also the safe reading of a reserved value */
		return TCM_ORDERED_TAG;
	}
}

static void receive_command(struct strait_request *req)
{
	const struct iscsi_scsi_req *cmd = &iser_pdu_of(&req->message)->command;
	struct iser_conn *conn = req->conn;
	struct iser_wire_buffer *buf = &conn->buffer;
	const char *fault;

	BUILD_BUG_ON(sizeof(req->cdb) != ISER_CDB_SIZE);
	fault = iser_wire_decode_command(&req->message, &conn->terms, req->cdb,
					 buf);
	if (unlikely(fault))
		return strait_request_fail(req, fault);
	if (unlikely(!take_number(req)))
		return;

	req->note |= ISER_NOTE_TASK;
	conn->nr_tasks++;
	count(conn->numbers.commands, 1);

	req->tag = (__force u32)cmd->itt;
	req->lun = strait_decode_lun(cmd->lun.scsi_lun);
	req->task_attr = lio_task_attribute(cmd->flags);
	req->length = buf->length;
	req->immediate = false;
	if (buf->keyed) {
		req->extents[0] = buf->extent;
		req->invalidate = conn->invalidates;
	}

	switch (buf->direction) {
	case ISER_WIRE_READ:
		req->dir = DMA_FROM_DEVICE;
		break;
	case ISER_WIRE_WRITE:
		req->dir = DMA_TO_DEVICE;
		req->immediate = buf->carried == buf->length && !buf->offset;
		if (!req->immediate && buf->unsolicited)
			return strait_request_submit_unsolicited(req,
								 buf->offset,
								 buf->carried,
								 buf->unsolicited);
		break;
	case ISER_WIRE_NO_DATA:
		req->dir = DMA_NONE;
		break;
	case ISER_WIRE_BOTH_WAYS:
		return strait_request_reject(req, STRAIT_REJECT_BUFFER);
	}
	if (unlikely(conn->protects))
		strait_request_submit_protected(req);
	else
		strait_request_submit(req);
}

static void receive_data(struct strait_request *req)
{
	const struct iser_pdu *pdu = iser_pdu_of(&req->message);
	u32 length = iser_wire_data_length(pdu);

	/* Empty ones could take every receive without ever ending the burst. */
	if (!length || pdu->data_out.ttt != cpu_to_be32(ISCSI_RESERVED_TAG))
		return strait_request_fail(req,
					   "a Data-Out is empty or answers no R2T");

	req->tag = (__force u32)pdu->data_out.itt;
	if (!strait_request_data_out(req, be32_to_cpu(pdu->data_out.offset),
				     length))
		strait_request_fail(req,
				    "a Data-Out is not the next part of its burst");
}

static void receive(struct strait_request *req)
{
	const char *fault = iser_wire_check(&req->message);
	const struct iser_pdu *pdu = iser_pdu_of(&req->message);
	struct iser_conn *conn = req->conn;

	req->note = 0;
	req->invalidate = false;
	if (unlikely(fault))
		return iser_control_receive_other(req, fault);
	if (unlikely(!conn->serving))
		return iser_login_receive(req);

	WRITE_ONCE(conn->heard, ISER_HEARD_LATELY);
	if (likely(pdu->hdr.opcode == ISCSI_OP_SCSI_CMD && !conn->discovery &&
		   !conn->logout))
		receive_command(req);
	else if (iser_wire_opcode(pdu) == ISCSI_OP_SCSI_DATA_OUT)
		receive_data(req);
	else
		iser_control_receive(req);
}

static void encode_response(const struct strait_request *req,
			    struct iser_pdu *reply)
{
	struct iser_conn *conn = req->conn;
	u32 moved = req->length;

	iser_wire_start(reply, ISCSI_OP_SCSI_CMD_RSP, (__force itt_t)req->tag);
	reply->response.cmd_status = req->status;
	if (unlikely(req->residual)) {
		reply->response.flags |= req->overflow ?
						 ISCSI_FLAG_CMD_OVERFLOW :
						 ISCSI_FLAG_CMD_UNDERFLOW;
		reply->response.residual_count = cpu_to_be32(req->residual);
		moved -= req->overflow ? 0 : req->residual;
	}
	if (unlikely(req->sense_length))
		iser_wire_add_sense(reply, req->sense, req->sense_length);

	count(conn->numbers.responses, 1);
	if (likely(req->status == SAM_STAT_GOOD))
		count(req->dir == DMA_TO_DEVICE ? conn->numbers.bytes_received :
						  conn->numbers.bytes_sent,
		      moved);
}

static void end_request(struct iser_conn *conn, u32 note)
{
	if (likely(note & ISER_NOTE_NUMBERED))
		atomic_set(conn->numbers.max_cmd_sn,
			   atomic_read(conn->numbers.max_cmd_sn) + 1);
	if (likely(note & ISER_NOTE_TASK) && !--conn->nr_tasks &&
	    unlikely(conn->logout))
		strait_request_release(conn->logout);
}

static u32 reply(struct strait_request *req, void *buffer)
{
	struct iser_conn *conn = req->conn;
	struct iser_pdu *pdu = buffer;

	end_request(conn, req->note);
	if (likely(req->outcome == STRAIT_OUTCOME_STATUS))
		encode_response(req, pdu);
	else if (req->outcome == STRAIT_OUTCOME_SILENT)
		return 0;
	else if (req->note == ISER_ANSWER_HELLO)
		return iser_wire_encode_hello_reply(buffer, &conn->hello,
						    conn->read_depth);
	else if (!iser_control_encode(req, pdu))
		return iser_wire_size(pdu);

	/* Every reply has these three in the same place. */
	pdu->response.statsn = cpu_to_be32(conn->stat_sn);
	pdu->response.exp_cmdsn = cpu_to_be32(*conn->numbers.exp_cmd_sn);
	pdu->response.max_cmdsn =
		cpu_to_be32(atomic_read(conn->numbers.max_cmd_sn));
	if (likely(req->note != ISER_ANSWER_PING))
		WRITE_ONCE(*conn->numbers.stat_sn, ++conn->stat_sn);
	return iser_wire_size(pdu);
}

const struct strait_protocol iser_protocol = {
	.name = "iser",
	.pings = true,
	.receive = receive,
	.reply = reply,
	.prompted = iser_control_prompted,
	.closing = iser_conn_closing,
	.closed = iser_conn_closed,
};
