// SPDX-License-Identifier: GPL-2.0
/*
 * Text requests, of which we know only SendTargets. LIO lists the targets. A
 * list that is too long for one reply goes on when the initiator asks again.
 */
#include "iser.h"

#define KEY "SendTargets="
#define KEY_LENGTH (sizeof(KEY) - 1)

static bool is_new(const struct iser_pdu *pdu)
{
	return pdu->text.ttt == cpu_to_be32(ISCSI_RESERVED_TAG);
}

/* In the poller. Takes the request. */
void iser_text_receive(struct strait_request *req)
{
	const struct iser_pdu *pdu = iser_pdu_of(&req->message);
	bool known = iser_wire_data_length(pdu) >= KEY_LENGTH &&
		     !memcmp(req->message.tail, KEY, KEY_LENGTH);

	if (pdu->text.flags != ISCSI_FLAG_CMD_FINAL || (is_new(pdu) && !known))
		return iser_reject(req, ISCSI_REASON_CMD_NOT_SUPPORTED);
	if (!iser_accept_cmd_sn(req))
		return;
	if (!iser_conn_deliver(req->conn, req))
		strait_request_fail(
			req, "a text request came before the last was answered");
}

/* Without a value, it asks for the session's own target. */
static int start_query(struct iser_conn *conn, const struct strait_message *msg)
{
	u32 length = iser_wire_data_length(iser_pdu_of(msg)) - KEY_LENGTH;
	const char *own = iser_lio_target_name(conn->lio);
	const char *value = (const char *)msg->tail + KEY_LENGTH;

	if (own && !strnlen(value, length)) {
		value = own;
		length = strlen(value);
	}
	kfree(conn->query);
	conn->query = kasprintf(GFP_KERNEL, KEY "%.*s",
				min_t(int, length, ISER_NAME_SIZE), value);
	conn->query_offset = 0;
	return conn->query ? 0 : -ENOMEM;
}

static int fill_reply(struct iser_conn *conn, struct strait_request *req)
{
	const struct iser_pdu *asked = iser_pdu_of(&req->message);
	struct iser_pdu *reply;
	int err;

	reply = strait_request_long_reply(req, ISER_HEAD_SIZE + ISER_MAX_TEXT);
	if (!reply)
		return -ENOMEM;
	iser_wire_start(reply, ISCSI_OP_TEXT_RSP, asked->hdr.itt);

	if (is_new(asked))
		err = start_query(conn, &req->message);
	else
		err = conn->query ? 0 : -EPROTO;
	if (err)
		return err;
	return iser_lio_list_targets(conn->lio, conn->query,
				     !strcmp(conn->query, KEY "All"),
				     &conn->query_offset, reply);
}

/* In LIO's receive thread. Releases the request. An error ends the connection. */
int iser_text_answer(struct iser_conn *conn, struct strait_request *req)
{
	int err = fill_reply(conn, req);

	/* The request keeps the channel, and so @conn->ch, in place. */
	if (err)
		strait_channel_fail(conn->ch,
				    "cannot answer a text request (%pe)",
				    ERR_PTR(err));
	else if (conn->discovery)
		iser_conn_await_peer(conn, iser_deadline());

	req->note |= ISER_ANSWER_TEXT;
	strait_request_release(req);
	return err;
}
