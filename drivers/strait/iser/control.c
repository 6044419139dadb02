// SPDX-License-Identifier: GPL-2.0
/*
 * The Hello, task management, NOPs, logout and Reject, in the poller.
 *
 * A PDU that is well formed but not wanted gets a Reject, and its CmdSN stays
 * unused.
 */
#include "iser.h"

/* The transfer tag of our pings; any but the reserved one will do. */
#define PING_TAG 1

static void answer(struct strait_request *req, enum iser_answer how, u8 code)
{
	req->note |= how;
	req->status = code;
	strait_request_answer(req);
}

/* Takes the request. */
void iser_reject(struct strait_request *req, u8 reason)
{
	answer(req, ISER_ANSWER_REJECT, reason);
}

/* It is answered whether or not the login has announced it. */
static void receive_hello(struct strait_request *req)
{
	struct iser_conn *conn = req->conn;
	struct iser_wire_hello *hello = &conn->hello;
	const char *fault;

	if (!conn->serving || READ_ONCE(conn->heard) != ISER_HEARD_NEVER)
		fault = "a Hello is not the first message after the login";
	else
		fault = iser_wire_decode_hello(&req->message, hello);
	if (fault)
		return strait_request_fail(req, fault);

	WRITE_ONCE(conn->heard, ISER_HEARD_LATELY);
	req->last = !iser_wire_hello_is_acceptable(hello);
	if (req->last)
		pr_warn_ratelimited(
			"rejected a Hello from %pISc: it has versions %u to %u and an IRD of %u, and needs version %u and at least 1\n",
			&conn->peer, hello->min_version, hello->max_version,
			hello->ird, ISER_WIRE_VERSION);
	answer(req, ISER_ANSWER_HELLO, 0);
}

/* Takes a message that is no well-formed PDU, for the reason in @fault. */
void iser_control_receive_other(struct strait_request *req, const char *fault)
{
	if (iser_wire_is_hello(&req->message))
		receive_hello(req);
	else
		strait_request_fail(req, fault);
}

static u8 lio_tmf(u8 function)
{
	switch (function) {
	case ISCSI_TM_FUNC_ABORT_TASK:
		return TMR_ABORT_TASK;
	case ISCSI_TM_FUNC_ABORT_TASK_SET:
		return TMR_ABORT_TASK_SET;
	case ISCSI_TM_FUNC_CLEAR_ACA:
		return TMR_CLEAR_ACA;
	case ISCSI_TM_FUNC_CLEAR_TASK_SET:
		return TMR_CLEAR_TASK_SET;
	case ISCSI_TM_FUNC_LOGICAL_UNIT_RESET:
		return TMR_LUN_RESET;
	case ISCSI_TM_FUNC_TARGET_WARM_RESET:
		return TMR_TARGET_WARM_RESET;
	case ISCSI_TM_FUNC_TARGET_COLD_RESET:
		return TMR_TARGET_COLD_RESET;
	default:
		return TMR_UNKNOWN;
	}
}

static u8 iscsi_tmf_response(u8 response)
{
	switch (response) {
	case TMR_FUNCTION_COMPLETE:
		return ISCSI_TMF_RSP_COMPLETE;
	case TMR_TASK_DOES_NOT_EXIST:
		return ISCSI_TMF_RSP_NO_TASK;
	case TMR_LUN_DOES_NOT_EXIST:
		return ISCSI_TMF_RSP_NO_LUN;
	case TMR_TASK_MGMT_FUNCTION_NOT_SUPPORTED:
		return ISCSI_TMF_RSP_NOT_SUPPORTED;
	default:
		return ISCSI_TMF_RSP_REJECTED;
	}
}

static void receive_tmf(struct strait_request *req, const struct iscsi_tm *tmf)
{
	struct iser_conn *conn = req->conn;
	u8 function = ISCSI_TM_FUNC_VALUE(tmf);

	if (!iser_accept_cmd_sn(req))
		return;
	if (function == ISCSI_TM_FUNC_TASK_REASSIGN)
		return answer(req, ISER_ANSWER_TMF, ISCSI_TMF_RSP_NO_FAILOVER);
	if (lio_tmf(function) == TMR_UNKNOWN)
		return answer(req, ISER_ANSWER_TMF, ISCSI_TMF_RSP_NOT_SUPPORTED);

	req->note |= ISER_NOTE_TASK | ISER_ANSWER_TMF;
	conn->nr_tasks++;
	req->tag = (__force u32)tmf->itt;
	req->lun = strait_decode_lun(tmf->lun.scsi_lun);
	strait_request_manage(req, lio_tmf(function), (__force u32)tmf->rtt);
}

static void receive_nop(struct strait_request *req,
			const struct iscsi_nopout *nop)
{
	/* It wants no answer: hearing it was the point. */
	if (nop->itt == RESERVED_ITT)
		strait_request_discard(req);
	else if (iser_accept_cmd_sn(req))
		answer(req, ISER_ANSWER_NOP, 0);
}

void iser_control_prompted(struct strait_request *req)
{
	req->note = 0;
	req->invalidate = false;
	answer(req, ISER_ANSWER_PING, 0);
}

/* Its reply follows that of every task, and then the channel closes. */
static void receive_logout(struct strait_request *req,
			   const struct iscsi_logout *logout)
{
	u8 reason = logout->flags & ISCSI_FLAG_LOGOUT_REASON_MASK;
	struct iser_conn *conn = req->conn;

	if (reason > ISCSI_LOGOUT_REASON_RECOVERY)
		return iser_reject(req, ISCSI_REASON_BOOKMARK_INVALID);
	if (!iser_accept_cmd_sn(req))
		return;
	if (reason == ISCSI_LOGOUT_REASON_RECOVERY)
		return answer(req, ISER_ANSWER_LOGOUT,
			      ISCSI_LOGOUT_RECOVERY_UNSUPPORTED);
	if (reason == ISCSI_LOGOUT_REASON_CLOSE_CONNECTION &&
	    be16_to_cpu(logout->cid) != iser_lio_connection_id(conn->lio))
		return answer(req, ISER_ANSWER_LOGOUT,
			      ISCSI_LOGOUT_CID_NOT_FOUND);

	iser_lio_count_logout(conn->lio,
			      reason == ISCSI_LOGOUT_REASON_CLOSE_SESSION);
	conn->logout = req;
	req->note |= ISER_ANSWER_LOGOUT;
	req->status = ISCSI_LOGOUT_SUCCESS;
	req->last = true;
	strait_request_hold(req);
	if (!conn->nr_tasks)
		strait_request_release(req);
}

/* Takes any request of a session but a Data-Out or a command that it can run. */
void iser_control_receive(struct strait_request *req)
{
	const struct iser_pdu *pdu = iser_pdu_of(&req->message);
	struct iser_conn *conn = req->conn;

	if (iser_wire_opcode(pdu) == ISCSI_OP_NOOP_OUT)
		return receive_nop(req, &pdu->nop_out);
	if (conn->logout)
		return strait_request_discard(req);

	switch (iser_wire_opcode(pdu)) {
	case ISCSI_OP_TEXT:
		return iser_text_receive(req);
	case ISCSI_OP_LOGOUT:
		return receive_logout(req, &pdu->logout);
	case ISCSI_OP_SCSI_TMFUNC:
		if (conn->discovery)
			return iser_reject(req, ISCSI_REASON_PROTOCOL_ERROR);
		return receive_tmf(req, &pdu->tmf);
	case ISCSI_OP_SCSI_CMD:
		return iser_reject(req, conn->discovery ?
						ISCSI_REASON_PROTOCOL_ERROR :
						ISCSI_REASON_IMM_CMD_REJECT);
	case ISCSI_OP_LOGIN:
		return strait_request_fail(req,
					   "a login request came after the login");
	default:
		return iser_reject(req, ISCSI_REASON_CMD_NOT_SUPPORTED);
	}
}

/* Return: whether the reply has yet to be numbered. */
bool iser_control_encode(struct strait_request *req, struct iser_pdu *reply)
{
	const struct iser_pdu *asked = iser_pdu_of(&req->message);

	switch ((enum iser_answer)(req->note & ISER_NOTE_ANSWER)) {
	case ISER_ANSWER_HELLO: /* never gets here */
	case ISER_ANSWER_LOGIN:
		return false;
	case ISER_ANSWER_LOGIN_REFUSAL:
		iser_login_encode_refusal(reply, asked->hdr.itt,
					  ISCSI_STATUS_CLS_INITIATOR_ERR,
					  req->status);
		return false;
	case ISER_ANSWER_TEXT:
		break;
	case ISER_ANSWER_NOP:
		iser_wire_start(reply, ISCSI_OP_NOOP_IN, asked->hdr.itt);
		reply->nop_in.ttt = cpu_to_be32(ISCSI_RESERVED_TAG);
		iser_wire_add_data(reply, req->message.tail,
				   min(iser_wire_data_length(asked),
				       ISER_MAX_REPLY_DATA));
		break;
	case ISER_ANSWER_PING:
		iser_wire_start(reply, ISCSI_OP_NOOP_IN, RESERVED_ITT);
		reply->nop_in.ttt = cpu_to_be32(PING_TAG);
		break;
	case ISER_ANSWER_TMF:
		iser_wire_start(reply, ISCSI_OP_SCSI_TMFUNC_RSP, asked->hdr.itt);
		reply->tmf_rsp.response =
			req->outcome == STRAIT_OUTCOME_TMF ?
				iscsi_tmf_response(req->status) :
				req->status;
		break;
	case ISER_ANSWER_LOGOUT:
		iser_wire_start(reply, ISCSI_OP_LOGOUT_RSP, asked->hdr.itt);
		reply->logout_rsp.response = req->status;
		break;
	case ISER_ANSWER_REJECT:
		iser_wire_start(reply, ISCSI_OP_REJECT, RESERVED_ITT);
		reply->reject.reason = req->status;
		iser_wire_add_data(reply, &asked->hdr, sizeof(asked->hdr));
		break;
	}
	return true;
}
