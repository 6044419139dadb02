// SPDX-License-Identifier: GPL-2.0
/*
 * Everything that Strait knows of iscsi_target_mod: the transport that it calls,
 * and the fields of its portals, logins, sessions and connections.
 */
#include <linux/module.h>
#include <target/iscsi/iscsi_transport.h>

#include "compat-types.h"
#include "iser.h"

/* The compiler sees to pointers, locks and lists by itself. */
COMPAT_EXPECT_MEMBER(iscsi_conn_ops, MaxRecvDataSegmentLength, u32);
COMPAT_EXPECT_MEMBER(iscsi_conn_ops, TargetRecvDataSegmentLength, u32);
COMPAT_EXPECT_MEMBER(iscsi_login, cid, u16);
COMPAT_EXPECT_MEMBER(iscsi_login, cmd_sn, u32);
COMPAT_EXPECT_MEMBER(iscsi_login, initial_exp_statsn, u32);
COMPAT_EXPECT_MEMBER(iscsi_login, isid, char[6]);
COMPAT_EXPECT_MEMBER(iscsi_login, req, char[ISCSI_HDR_LEN]);
COMPAT_EXPECT_MEMBER(iscsi_login, rsp, char[ISCSI_HDR_LEN]);
COMPAT_EXPECT_MEMBER(iscsi_node_attrib, dataout_timeout, u32);
COMPAT_EXPECT_MEMBER(iscsi_node_attrib, nopin_response_timeout, u32);
COMPAT_EXPECT_MEMBER(iscsi_node_attrib, nopin_timeout, u32);
COMPAT_EXPECT_MEMBER(iscsi_sess_ops, FirstBurstLength, u32);
COMPAT_EXPECT_MEMBER(iscsit_cmd, read_data_done, u32);
COMPAT_EXPECT_MEMBER(iscsit_conn, stat_sn, u32);
COMPAT_EXPECT_MEMBER(iscsit_session, cmdsn_window, u32);
COMPAT_EXPECT_MEMBER(iscsit_session, exp_cmd_sn, u32);
COMPAT_EXPECT_MEMBER(iscsit_session, session_usage_count, int);
COMPAT_EXPECT_FUNCTION(iscsi_target_check_login_request,
		       int(struct iscsit_conn *, struct iscsi_login *));
COMPAT_EXPECT_FUNCTION(iscsit_allocate_cmd,
		       struct iscsit_cmd *(struct iscsit_conn *, int));
COMPAT_EXPECT_FUNCTION(iscsit_build_text_rsp,
		       int(struct iscsit_cmd *, struct iscsit_conn *,
			   struct iscsi_text_rsp *, enum iscsit_transport_type));

/* Portals */

static int setup_np(struct iscsi_np *np, struct sockaddr_storage *address)
{
	struct iser_portal *portal = iser_portal_create(address);

	if (IS_ERR(portal))
		return PTR_ERR(portal);
	np->np_sockaddr = *address;
	np->np_context = portal;
	return 0;
}

static int accept_np(struct iscsi_np *np, struct iscsit_conn *lio)
{
	struct iser_conn *conn = iser_portal_accept(np->np_context, lio);

	if (!conn)
		return -EINTR;
	lio->context = conn;
	lio->login_family = np->np_sockaddr.ss_family;
	lio->login_sockaddr = conn->peer;
	lio->local_sockaddr = conn->local;
	return 0;
}

static void free_np(struct iscsi_np *np)
{
	iser_portal_destroy(np->np_context);
	np->np_context = NULL;
}

/* Logins */

/* On the queue that LIO's own timer uses, so it cannot run twice at once. */
void iser_lio_start_login_work(struct iscsit_conn *lio)
{
	schedule_delayed_work(&lio->login_work, 0);
}

void iser_lio_cancel_login_work(struct iscsit_conn *lio)
{
	cancel_delayed_work(&lio->login_work);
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

static int get_login_rx(struct iscsit_conn *lio, struct iscsi_login *login)
{
	struct iser_conn *conn = lio->context;
	const struct iser_pdu *pdu;
	u32 length;

	/* The login receive has limited the request to what LIO has room for. */
	BUILD_BUG_ON(ISER_MAX_TEXT != ISCSI_DEF_MAX_RECV_SEG_LEN);
	BUILD_BUG_ON(ISER_NAME_SIZE != ISCSI_IQN_LEN);

	pdu = iser_login_next_request(conn, login->first_request);
	if (!pdu)
		return -ECONNRESET;

	memcpy(login->req, &pdu->login, sizeof(login->req));
	memset(login->req_buf, 0, ISER_MAX_TEXT);
	length = iser_wire_data_length(pdu);
	memcpy(login->req_buf, conn->answering->message.tail, length);
	length = iser_login_edit_offer(conn, login->req_buf, length);
	hton24(((struct iscsi_login_req *)login->req)->dlength, length);
	if (login->first_request)
		note_first_request(login, &pdu->login);
	return iscsi_target_check_login_request(lio, login);
}

static int put_login_tx(struct iscsit_conn *lio, struct iscsi_login *login,
			u32 length)
{
	/* The header tells a refusal. LIO's timer can set @login_failed any time. */
	int kept = iser_login_answer(lio->context, login->rsp, login->rsp_buf,
				     length, login->login_complete);

	if (kept <= 0)
		return kept;

	/*
	 * Keeps LIO from starting its Time2Retain timer when it closes the
	 * session. At error recovery level 0 the timer has nothing to do, and
	 * starting it takes tpg_state_lock in an order that can deadlock.
	 */
	atomic_set(&lio->sess->session_continuation, 1);
	return 0;
}

/* Overrides the portal group's settings, before anything is negotiated. */
static int validate_params(struct iscsit_conn *lio)
{
	static const char *const terms[] = {
		"MaxConnections=1",
		"ErrorRecoveryLevel=0",
		"HeaderDigest=None",
		"DataDigest=None",
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(terms); i++)
		if (iscsi_change_param_sprintf(lio, "%s", terms[i]))
			return -EINVAL;
	return 0;
}

/* Sessions */

static int start_normal_session(struct iscsit_conn *lio)
{
	struct iscsit_session *sess = lio->sess;
	struct se_node_acl *acl = sess->se_sess->se_node_acl;
	const struct iscsi_node_attrib *attrib =
		&container_of(acl, struct iscsi_node_acl, se_node_acl)->node_attrib;
	struct iser_agreement agreed = {
		.se_sess = sess->se_sess,
		.initiator = kasprintf(GFP_KERNEL, "%s,i,0x%6phN",
				       acl->initiatorname, sess->isid),
		.target = kasprintf(GFP_KERNEL, "%s,t,0x%04x",
				    lio->tpg->tpg_tiqn->tiqn, lio->tpg->tpgt),
		.rdma_extensions = sess->sess_ops->RDMAExtensions,
		.protection = sess->se_sess->sup_prot_ops,
		.terms.immediate_data = sess->sess_ops->ImmediateData,
		.terms.data_out = !sess->sess_ops->InitialR2T,
		.terms.first_burst = sess->sess_ops->FirstBurstLength,
		.max_segment = lio->conn_ops->TargetRecvDataSegmentLength,
		.window = sess->cmdsn_window,
		.data_seconds = attrib->dataout_timeout *
				attrib->dataout_timeout_retries,
		.ping_interval = attrib->nopin_timeout,
		.ping_timeout = attrib->nopin_response_timeout,
	};
	int err = iser_session_start(lio->context, &agreed);

	kfree(agreed.initiator);
	kfree(agreed.target);
	return err;
}

/* The whole of LIO's receive thread. Returning ends the connection. */
static void get_rx_pdu(struct iscsit_conn *lio)
{
	struct iscsit_session *sess = lio->sess;
	struct iser_conn *conn = lio->context;

	/* No receive is posted, so the poller is not looking. */
	conn->numbers = (struct iser_numbers){
		.exp_cmd_sn = &sess->exp_cmd_sn,
		.max_cmd_sn = &sess->max_cmd_sn,
		.stat_sn = &lio->stat_sn,
		.commands = &sess->cmd_pdus,
		.responses = &sess->rsp_pdus,
		.bytes_received = &sess->rx_data_octets,
		.bytes_sent = &sess->tx_data_octets,
		.timeouts = &sess->conn_timeout_errors,
	};
	conn->stat_sn = lio->stat_sn;
	conn->discovery = sess->sess_ops->SessionType;
	conn->serving = true;

	/* A discovery session keeps its login receive, for one request at a time. */
	if (conn->discovery || !start_normal_session(lio))
		iser_session_serve(conn);
}

/* LIO then closes the connection, but waits before it frees the session. */
struct iscsit_session *iser_lio_get_session(struct iscsit_conn *lio)
{
	struct iscsit_session *sess = lio->sess;

	spin_lock_bh(&sess->session_usage_lock);
	sess->session_usage_count++;
	spin_unlock_bh(&sess->session_usage_lock);
	return sess;
}

void iser_lio_put_session(struct iscsit_session *sess)
{
	bool awaited;

	spin_lock_bh(&sess->session_usage_lock);
	awaited = !--sess->session_usage_count && sess->session_waiting_on_uc;
	spin_unlock_bh(&sess->session_usage_lock);
	if (awaited)
		complete(&sess->session_waiting_on_uc_comp);
}

u16 iser_lio_connection_id(const struct iscsit_conn *lio)
{
	return lio->cid;
}

/* NULL in a discovery session. */
const char *iser_lio_target_name(const struct iscsit_conn *lio)
{
	return lio->tpg->tpg_tiqn ? lio->tpg->tpg_tiqn->tiqn : NULL;
}

void iser_lio_count_logout(struct iscsit_conn *lio, bool normal)
{
	struct iscsi_tiqn *target = lio->tpg->tpg_tiqn;

	if (!target)
		return;

	spin_lock(&target->logout_stats.lock);
	if (normal)
		target->logout_stats.normal_logouts++;
	else
		target->logout_stats.abnormal_logouts++;
	spin_unlock(&target->logout_stats.lock);
}

/**
 * iser_lio_list_targets() - have LIO answer a SendTargets
 * @lio: the connection
 * @query: the key and its value
 * @all: the value is "All"
 * @offset: how much of the list has been sent; moves on
 * @reply: a text response with room for %ISER_MAX_TEXT
 *
 * LIO lists only for a command of its own, which never gets on its queues.
 *
 * Return: 0 or an error.
 */
int iser_lio_list_targets(struct iscsit_conn *lio, char *query, bool all,
			  u32 *offset, struct iser_pdu *reply)
{
	u32 *limit = &lio->conn_ops->MaxRecvDataSegmentLength;
	struct iscsit_cmd *cmd = iscsit_allocate_cmd(lio, TASK_RUNNING);
	int ret;

	if (!cmd)
		return -ENOMEM;
	cmd->immediate_cmd = true; /* leaves the window to the poller */
	cmd->init_task_tag = reply->hdr.itt;
	cmd->targ_xfer_tag = ISCSI_RESERVED_TAG;
	cmd->cmd_flags = all ? ICF_SENDTARGETS_ALL : ICF_SENDTARGETS_SINGLE;
	cmd->text_in_ptr = query;
	cmd->read_data_done = *offset;
	*limit = min(*limit ?: ISER_MAX_TEXT, ISER_MAX_TEXT);

	ret = iscsit_build_text_rsp(cmd, lio, &reply->text_rsp,
				    ISCSI_INFINIBAND);
	if (ret >= 0)
		iser_wire_add_data(reply, cmd->buf_ptr,
				   iser_wire_data_length(reply));
	*offset = cmd->read_data_done;
	cmd->text_in_ptr = NULL;
	iscsit_release_cmd(cmd);
	return min(ret, 0);
}

static void wait_conn(struct iscsit_conn *lio)
{
	struct iser_conn *conn = lio->context;

	iser_conn_end(conn);
	/* Others get here for a login that has failed. */
	if ((current == lio->rx_thread || current == lio->tx_thread) &&
	    !lio->sess->sess_ops->SessionType)
		iser_release_session(conn, lio->sess->se_sess);
}

static void free_conn(struct iscsit_conn *lio)
{
	iser_conn_put(lio->context);
}

/*
 * Tuples only pass through the adapter. Where just one side has them, LIO inserts
 * or strips them itself. With any of this, it also forbids unsolicited data.
 */
static enum target_prot_op get_sup_prot_ops(struct iscsit_conn *lio)
{
	struct iser_conn *conn = lio->context;

	if (!lio->tpg->tpg_attrib.t10_pi)
		return TARGET_PROT_NORMAL;
	if (conn->may_protect)
		return TARGET_PROT_DIN_PASS | TARGET_PROT_DOUT_PASS;

	pr_notice_ratelimited(
		"t10_pi is set, but the adapter at %pISc has no signature offload: sessions there go without T10-PI\n",
		&conn->local);
	return TARGET_PROT_NORMAL;
}

/* LIO is given no PDU after the login, and so has nothing to send. */
static int nothing_to_send(struct iscsit_conn *lio, struct iscsit_cmd *cmd,
			   int state)
{
	WARN_ON_ONCE(1);
	return -EINVAL;
}

static struct iscsit_transport transport = {
	.name = "IB/iSER",
	.transport_type = ISCSI_INFINIBAND,
	.rdma_shutdown = true,
	.owner = THIS_MODULE,
	.iscsit_setup_np = setup_np,
	.iscsit_accept_np = accept_np,
	.iscsit_free_np = free_np,
	.iscsit_get_login_rx = get_login_rx,
	.iscsit_put_login_tx = put_login_tx,
	.iscsit_validate_params = validate_params,
	.iscsit_get_sup_prot_ops = get_sup_prot_ops,
	.iscsit_get_rx_pdu = get_rx_pdu,
	.iscsit_immediate_queue = nothing_to_send,
	.iscsit_response_queue = nothing_to_send,
	.iscsit_wait_conn = wait_conn,
	.iscsit_free_conn = free_conn,
};

void iser_lio_init(void)
{
	iscsit_register_transport(&transport);
}

void iser_lio_exit(void)
{
	iscsit_unregister_transport(&transport);
}
