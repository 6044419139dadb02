// SPDX-License-Identifier: GPL-2.0
/*
 * Carries login PDUs between the poller and LIO, which negotiates.
 *
 * The channel has only its login receive, and a request keeps that until it is
 * answered. So the peer cannot get ahead, and LIO never has to wait for it.
 */
#include "iser.h"

/* For a peer to take its refusal. It counts against no cap meanwhile. */
#define REFUSAL_TIMEOUT (2 * HZ)

#define HELLO_KEY "iSERHelloRequired="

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

	strait_count_refused_login();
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
	else if (rsp->status_class)
		strait_count_refused_login();
}

static void refuse_to_join(struct iser_conn *conn, struct strait_request *req)
{
	strait_count_refused_login();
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

/* LIO keeps the names only of a login that has found its target. */
static void note_names(struct iser_conn *conn, const char *text, u32 length)
{
	iser_wire_find_key(text, length, "InitiatorName=", conn->initiator,
			   sizeof(conn->initiator));
	iser_wire_find_key(text, length, "TargetName=", conn->target,
			   sizeof(conn->target));
}

/* For LIO. Return: the request to answer next, or NULL if the channel closes. */
const struct iser_pdu *iser_login_next_request(struct iser_conn *conn,
					       bool first)
{
	const struct iser_pdu *pdu;

	conn->answering = iser_conn_collect(conn);
	if (!conn->answering)
		return NULL;

	pdu = iser_pdu_of(&conn->answering->message);
	if (first) {
		note_names(conn, conn->answering->message.tail,
			   iser_wire_data_length(pdu));
		/* A login keeps all others out of its portal group. */
		conn->login_deadline = iser_deadline();
	}
	return pdu;
}

/* Edits LIO's copy of a request's text. Return: its new length. */
u32 iser_login_edit_offer(struct iser_conn *conn, char *text, u32 length)
{
	char value[sizeof("Yes") + 1];

	/* A declaration needs no answer, and LIO's would be NotUnderstood. */
	iser_wire_find_key(text, length, HELLO_KEY, value, sizeof(value));
	if (!strcmp(value, "Yes"))
		conn->hello_required = true;
	length = iser_wire_remove_key(text, length, HELLO_KEY);

	/* The lesser of both sides' values counts, but LIO echoes the offer. */
	return iser_wire_lower_key(text, length, "TargetRecvDataSegmentLength=",
				   ISER_MAX_SEGMENT);
}

/* Sends &iser_conn.answer. If it is the @last, the channel then closes. */
void iser_login_send(struct iser_conn *conn, bool last)
{
	struct strait_request *req = conn->answering;

	spin_lock(&iser_lock);
	conn->refused = last;
	spin_unlock(&iser_lock);

	conn->answering = NULL;
	req->note = ISER_ANSWER_LOGIN;
	req->last = last;
	if (last)
		iser_conn_await_peer(conn, jiffies + REFUSAL_TIMEOUT);
	else if (!conn->serving)
		iser_conn_await_peer(conn, conn->login_deadline);
	else if (conn->discovery)
		iser_conn_await_peer(conn, iser_deadline());
	strait_request_release(req);
}

/**
 * iser_login_answer() - take LIO's answer to the last request
 * @conn: the connection
 * @header: of the login response
 * @text: its data
 * @length: of @text
 * @complete: unless it is a refusal, it ends the login
 *
 * The answer that ends a login is kept for LIO's receive thread, which sends it
 * when the session is ready for commands.
 *
 * Return: 1 if it was kept, 0 if it is on its way, or an error.
 */
int iser_login_answer(struct iser_conn *conn, const void *header,
		      const void *text, u32 length, bool complete)
{
	struct iscsi_login_rsp *rsp;

	if (!conn->answering)
		return -ECONNRESET;
	conn->answer = strait_request_long_reply(conn->answering,
						 ISER_HEAD_SIZE + length);
	if (!conn->answer)
		return -ENOMEM;
	rsp = &conn->answer->login_rsp;
	conn->answer->ctrl.flags = ISCSI_CTRL;
	memcpy(rsp, header, sizeof(*rsp));
	memcpy(conn->answer + 1, text, length);

	if (rsp->status_class || !complete) {
		log_lio_refusal(conn, rsp);
		iser_login_send(conn, rsp->status_class);
		return 0;
	}

	spin_lock(&iser_lock);
	iser_conn_set_state(conn, ISER_LOGGED_IN);
	spin_unlock(&iser_lock);
	return 1;
}
