// SPDX-License-Identifier: GPL-2.0
/*
 * A session, in LIO's receive thread: size the channel from what was negotiated,
 * send the last login reply, and then answer what needs a thread until the end.
 */
#include "iser.h"

/* A burst of Data-Out for the whole window, unless it would take more. */
#define MAX_DATA_OUT_BYTES SZ_4M

/* The most data that a PDU will carry. */
static u32 segment_size(const struct iser_agreement *agreed)
{
	u32 useful = ISER_MAX_TEXT;

	if (agreed->terms.immediate_data || agreed->terms.data_out)
		useful = max(useful, agreed->terms.first_burst);
	/* Whatever LIO has agreed to, the channel was made for no more. */
	useful = min_t(u32, useful, ISER_MAX_SEGMENT);
	return ALIGN(min(agreed->max_segment ?: ISER_MAX_TEXT, useful), 4);
}

static struct strait_capacity capacity_for(const struct iser_agreement *agreed,
					   u32 window, u32 segment)
{
	struct strait_capacity capacity = {
		.depth = window + ISER_IMMEDIATE_PDUS,
		.message_size = ISER_HEAD_SIZE + segment,
		.data_seconds = agreed->data_seconds,
		.protection = agreed->protection,
	};
	u32 per_burst = DIV_ROUND_UP(agreed->terms.first_burst, segment);

	if (agreed->terms.data_out)
		capacity.data_messages = min3(window * per_burst,
					      MAX_DATA_OUT_BYTES / segment,
					      ISER_MAX_DATA_OUTS);
	return capacity;
}

static __printf(4, 5) int refuse(struct iser_conn *conn, u8 class, u8 detail,
				 const char *fmt, ...)
{
	struct va_format cause;
	va_list args;

	va_start(args, fmt);
	cause.fmt = fmt;
	cause.va = &args;
	iser_login_log_refusal(conn, "%pV", &cause);
	va_end(args);

	conn->serving = false;
	iser_login_encode_refusal(conn->answer, conn->answer->login_rsp.itt,
				  class, detail);
	iser_login_send(conn, true);
	return -ECONNREFUSED;
}

/* For a normal session. After an error the initiator has been refused. */
int iser_session_start(struct iser_conn *conn,
		       const struct iser_agreement *agreed)
{
	u32 window = clamp(agreed->window, 1U, ISER_MAX_WINDOW);
	u32 max_cmd_sn = *conn->numbers.exp_cmd_sn + window - 1;
	u32 segment = segment_size(agreed);
	struct strait_session_params params = {
		.se_sess = agreed->se_sess,
		.initiator = agreed->initiator,
		.target = agreed->target,
	};
	struct strait_capacity capacity;
	int err = -ENOMEM;

	if (!agreed->rdma_extensions)
		return refuse(conn, ISCSI_STATUS_CLS_INITIATOR_ERR,
			      ISCSI_LOGIN_STATUS_INIT_ERR,
			      "it has not agreed to RDMAExtensions=Yes");

	conn->terms = agreed->terms;
	conn->protects = agreed->protection;
	atomic_set(conn->numbers.max_cmd_sn, max_cmd_sn);
	conn->answer->login_rsp.max_cmdsn = cpu_to_be32(max_cmd_sn);
	capacity = capacity_for(agreed, window, segment);
	if (params.initiator && params.target)
		err = strait_session_open(conn->session, &params);
	if (!err)
		err = strait_channel_grow(conn->answering, &capacity);
	if (err)
		return refuse(conn, ISCSI_STATUS_CLS_TARGET_ERR,
			      ISCSI_LOGIN_STATUS_NO_RESOURCES,
			      "cannot set up its channel (%pe)", ERR_PTR(err));

	iser_conn_start_pings(conn, agreed->ping_interval, agreed->ping_timeout);
	return 0;
}

/* Returns when the connection is to end. LIO asks for that with a signal. */
void iser_session_serve(struct iser_conn *conn)
{
	struct strait_request *req;

	iser_login_send(conn, false);
	do {
		if (wait_event_interruptible(conn->wait,
					     READ_ONCE(conn->delivered) ||
						     READ_ONCE(conn->closing)))
			return;
		req = iser_conn_collect(conn);
	} while (req && !iser_text_answer(conn, req));
}
