// SPDX-License-Identifier: GPL-2.0
/*
 * Carries login PDUs between the poller and LIO, which negotiates.
 *
 * The channel is in its lobby, and a request keeps the one receive until it is
 * answered. So the peer cannot get ahead, and LIO never has to wait for it.
 */
#include "iser.h"

/* For a peer to take its refusal. It counts against no cap meanwhile. */
#define FAREWELL_PATIENCE (2 * HZ)

void iser_login_encode_refusal(struct iser_pdu *reply, itt_t itt, u8 class,
			       u8 detail)
{
	iser_wire_start(reply, ISCSI_OP_LOGIN_RSP, itt);
	reply->login_rsp.flags = 0;
	reply->login_rsp.status_class = class;
	reply->login_rsp.status_detail = detail;
}

/* straitctl reads these lines. */
void iser_login_log_refusal(const struct iser_conn *conn, const char *fmt, ...)
{
	struct va_format cause;
	va_list args;

	va_start(args, fmt);
	cause.fmt = fmt;
	cause.va = &args;
	pr_warn_ratelimited("refused login of %*pE at %pISc: %pV\n",
			    (int)strlen(conn->initiator), conn->initiator,
			    &conn->peer, &cause);
	va_end(args);
}

/* LIO logs these too, but without saying whose login it was. */
static void log_lio_refusal(const struct iser_conn *conn,
			    const struct iscsi_login_rsp *rsp)
{
	if (rsp->status_class == ISCSI_STATUS_CLS_INITIATOR_ERR &&
	    rsp->status_detail == ISCSI_LOGIN_STATUS_AUTH_FAILED)
		iser_login_log_refusal(
			conn, "its CHAP name or secret is missing or wrong");
	else if (rsp->status_class == ISCSI_STATUS_CLS_TARGET_ERR &&
		 rsp->status_detail == ISCSI_LOGIN_STATUS_SVC_UNAVAILABLE &&
		 conn->target[0])
		iser_login_log_refusal(conn,
				       "no target %*pE is enabled on this portal",
				       (int)strlen(conn->target), conn->target);
}

static void refuse_to_join(struct iser_conn *conn, struct strait_request *req)
{
	pr_warn_ratelimited(
		"refused a login from %pISc: a session can have only its first connection\n",
		&conn->peer);
	req->note = ISER_ANSWER_LOGIN_REFUSAL;
	req->status = ISCSI_LOGIN_STATUS_CONN_ADD_FAILED;
	req->last = true;
	strait_request_answer(req);
}

/* In the poller. Takes any request from before the session has begun. */
void iser_login_receive(struct strait_request *req)
{
	const struct iser_pdu *pdu = iser_pdu_of(&req->message);
	struct iser_conn *conn = req->conn;

	if (iser_wire_opcode(pdu) != ISCSI_OP_LOGIN)
		strait_request_fail(req,
				    "a PDU came before the login had ended");
	else if (pdu->login.tsih)
		refuse_to_join(conn, req);
	else if (!iser_conn_deliver(conn, req))
		strait_request_discard(req);
}

/* What LIO compares every further request with. */
static void note_first_request(struct iscsi_login *login,
			       const struct iscsi_login_req *first)
{
	login->leading_connection = true;
	login->tsih = 0;
	login->cid = be16_to_cpu(first->cid);
	memcpy(login->isid, first->isid, sizeof(login->isid));
	login->init_task_tag = first->itt;
	login->cmd_sn = be32_to_cpu(first->cmdsn);
	login->initial_exp_statsn = be32_to_cpu(first->exp_statsn);
	login->current_stage = ISCSI_LOGIN_CURRENT_STAGE(first->flags);
	login->version_min = first->min_version;
	login->version_max = first->max_version;
	login->conn->login_itt = first->itt;
}

/* LIO keeps the names only of a login that has found its target. */
static void note_names(struct iser_conn *conn, const char *text, u32 length)
{
	iser_wire_find_key(text, length, "InitiatorName=", conn->initiator,
			   sizeof(conn->initiator));
	iser_wire_find_key(text, length, "TargetName=", conn->target,
			   sizeof(conn->target));
}

int iser_get_login_rx(struct iscsit_conn *lio, struct iscsi_login *login)
{
	struct iser_conn *conn = lio->context;
	const struct iser_pdu *pdu;

	/* The lobby's size has limited the request to what LIO has room for. */
	BUILD_BUG_ON(ISER_MAX_TEXT != ISCSI_DEF_MAX_RECV_SEG_LEN);

	conn->answering = iser_conn_collect(conn);
	if (!conn->answering)
		return -ECONNRESET;

	pdu = iser_pdu_of(&conn->answering->message);
	memcpy(login->req, &pdu->login, sizeof(login->req));
	memset(login->req_buf, 0, ISER_MAX_TEXT);
	memcpy(login->req_buf, conn->answering->message.tail,
	       iser_wire_data_length(pdu));
	if (login->first_request) {
		note_first_request(login, &pdu->login);
		note_names(conn, login->req_buf, iser_wire_data_length(pdu));
		/* A login keeps all others out of its portal group. */
		conn->login_deadline = iser_deadline();
	}
	return iscsi_target_check_login_request(lio, login);
}

/* Sends &iser_conn.answer. If it is the @last, the channel then closes. */
void iser_login_send(struct iser_conn *conn, bool last)
{
	struct strait_request *req = conn->answering;

	spin_lock(&iser_lock);
	conn->farewell = last;
	spin_unlock(&iser_lock);

	conn->answering = NULL;
	req->note = ISER_ANSWER_LOGIN;
	req->last = last;
	if (last)
		iser_conn_await_peer(conn, jiffies + FAREWELL_PATIENCE);
	else if (!conn->serving)
		iser_conn_await_peer(conn, conn->login_deadline);
	else if (conn->discovery)
		iser_conn_await_peer(conn, iser_deadline());
	strait_request_release(req);
}

int iser_put_login_tx(struct iscsit_conn *lio, struct iscsi_login *login,
		      u32 length)
{
	struct iser_conn *conn = lio->context;

	if (!conn->answering)
		return -ECONNRESET;
	conn->answer = strait_request_long_reply(conn->answering,
						 ISER_HEAD_SIZE + length);
	if (!conn->answer)
		return -ENOMEM;
	conn->answer->ctrl.flags = ISCSI_CTRL;
	memcpy(&conn->answer->login_rsp, login->rsp, sizeof(login->rsp));
	memcpy(conn->answer + 1, login->rsp_buf, length);

	/* Not @login->login_failed, which LIO's timer sets behind its back. */
	if (conn->answer->login_rsp.status_class || !login->login_complete) {
		log_lio_refusal(conn, &conn->answer->login_rsp);
		iser_login_send(conn, conn->answer->login_rsp.status_class);
		return 0;
	}

	/*
	 * Keeps LIO from starting its Time2Retain timer when it closes the
	 * session. At error recovery level 0 the timer has nothing to do, and
	 * starting it takes tpg_state_lock in an order that can deadlock.
	 */
	atomic_set(&lio->sess->session_continuation, 1);

	/* The receive thread sends it, when the session is ready for commands. */
	spin_lock(&iser_lock);
	conn->phase = ISER_LOGGED_IN;
	spin_unlock(&iser_lock);
	return 0;
}

/* Overrides the portal group's settings, before anything is negotiated. */
int iser_validate_params(struct iscsit_conn *lio)
{
	static const char *const terms[] = {
		"MaxConnections=1",
		"ErrorRecoveryLevel=0",
		"HeaderDigest=None",
		"DataDigest=None",
	};
	int i;

	if (lio->tpg->tpg_attrib.t10_pi)
		pr_notice_ratelimited(
			"t10_pi is set, but T10-PI is not supported: sessions go without it\n");

	for (i = 0; i < ARRAY_SIZE(terms); i++)
		if (iscsi_change_param_sprintf(lio, "%s", terms[i]))
			return -EINVAL;
	return 0;
}
