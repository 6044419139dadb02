// SPDX-License-Identifier: GPL-2.0
/*
 * A session, in LIO's receive thread: size the channel from what was negotiated,
 * send the last login reply, and then answer what needs a thread until the end.
 */
#include "iser.h"

/* A burst of Data-Out for the whole window, unless it would take more. */
#define MAX_DATA_OUT_BYTES SZ_4M

/* The most data that a PDU will carry. */
static u32 segment_size(const struct iser_conn *conn)
{
	u32 agreed = conn->lio->conn_ops->TargetRecvDataSegmentLength;
	u32 useful = ISER_MAX_TEXT;

	if (conn->terms.immediate_data || conn->terms.data_out)
		useful = max(useful, conn->terms.first_burst);
	return ALIGN(min(agreed ?: ISER_MAX_TEXT, useful), 4);
}

static struct strait_capacity capacity_for(const struct iser_conn *conn,
					   u32 window, u32 segment)
{
	struct strait_capacity capacity = {
		.depth = window + ISER_IMMEDIATE_PDUS,
		.message_size = ISER_HEAD_SIZE + segment,
	};
	u32 per_burst = DIV_ROUND_UP(conn->terms.first_burst, segment);

	if (conn->terms.data_out)
		capacity.data_messages = min3(window * per_burst,
					      MAX_DATA_OUT_BYTES / segment,
					      ISER_MAX_DATA_OUTS);
	return capacity;
}

/* The names are those of the two SCSI ports. */
static int open_in_core(struct iser_conn *conn)
{
	struct iscsi_portal_group *tpg = conn->lio->tpg;
	struct se_session *se_sess = conn->sess->se_sess;
	struct strait_session_params params = {
		.se_sess = se_sess,
		.initiator = kasprintf(GFP_KERNEL, "%s,i,0x%6phN",
				       se_sess->se_node_acl->initiatorname,
				       conn->sess->isid),
		.target = kasprintf(GFP_KERNEL, "%s,t,0x%04x",
				    tpg->tpg_tiqn->tiqn, tpg->tpgt),
	};
	int err = -ENOMEM;

	if (params.initiator && params.target)
		err = strait_session_open(conn->session, &params);
	kfree(params.initiator);
	kfree(params.target);
	return err;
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
	iser_login_encode_refusal(conn->answer, conn->lio->login_itt, class,
				  detail);
	iser_login_send(conn, true);
	return -ECONNREFUSED;
}

static int start_normal_session(struct iser_conn *conn)
{
	struct iscsit_session *sess = conn->sess;
	const struct iscsi_sess_ops *agreed = sess->sess_ops;
	const struct iscsi_node_attrib *acl =
		&to_iscsi_nacl(sess->se_sess->se_node_acl)->node_attrib;
	u32 window = clamp(sess->cmdsn_window, 1U, ISER_MAX_WINDOW), segment;
	struct strait_capacity capacity;
	int err;

	if (!agreed->RDMAExtensions)
		return refuse(conn, ISCSI_STATUS_CLS_INITIATOR_ERR,
			      ISCSI_LOGIN_STATUS_INIT_ERR,
			      "it has not agreed to RDMAExtensions=Yes");

	conn->terms.immediate_data = agreed->ImmediateData;
	conn->terms.data_out = !agreed->InitialR2T;
	conn->terms.first_burst = agreed->FirstBurstLength;
	segment = segment_size(conn);
	if (segment > ISER_MAX_SEGMENT)
		return refuse(conn, ISCSI_STATUS_CLS_TARGET_ERR,
			      ISCSI_LOGIN_STATUS_NO_RESOURCES,
			      "it may send PDUs with %u bytes of data, and the limit is %u; lower FirstBurstLength, or the initiator's MaxXmitDataSegmentLength",
			      segment, ISER_MAX_SEGMENT);

	atomic_set(&sess->max_cmd_sn, sess->exp_cmd_sn + window - 1);
	conn->answer->login_rsp.max_cmdsn =
		cpu_to_be32(atomic_read(&sess->max_cmd_sn));
	capacity = capacity_for(conn, window, segment);
	capacity.data_seconds =
		acl->dataout_timeout * acl->dataout_timeout_retries;
	err = open_in_core(conn);
	if (!err)
		err = strait_channel_grow(conn->answering, &capacity);
	if (err)
		return refuse(conn, ISCSI_STATUS_CLS_TARGET_ERR,
			      ISCSI_LOGIN_STATUS_NO_RESOURCES,
			      "cannot set up its channel (%pe)", ERR_PTR(err));

	iser_conn_start_pings(conn, acl->nopin_timeout,
			      acl->nopin_response_timeout);
	return 0;
}

/* Returning ends the connection. LIO asks for that with a signal. */
void iser_get_rx_pdu(struct iscsit_conn *lio)
{
	struct iser_conn *conn = lio->context;
	struct strait_request *req;

	/* No receive is posted, so the poller is not looking. */
	conn->sess = lio->sess;
	conn->stat_sn = lio->stat_sn;
	conn->discovery = lio->sess->sess_ops->SessionType;
	conn->serving = true;

	/* A discovery session takes one request at a time, in the lobby. */
	if (!conn->discovery && start_normal_session(conn))
		return;
	iser_login_send(conn, false);

	do {
		if (wait_event_interruptible(conn->wait,
					     READ_ONCE(conn->inbox) ||
						     READ_ONCE(conn->closing)))
			return;
		req = iser_conn_collect(conn);
	} while (req && !iser_text_answer(conn, req));
}
