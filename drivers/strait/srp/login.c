// SPDX-License-Identifier: GPL-2.0
/*
 * Login: parse, find the port, authorise, join a session, connect, accept.
 * Each step returns 0 or SRP's reason for refusing, with the cause in words.
 */
#include <linux/inet.h>
#include <linux/unaligned.h>
#include <rdma/ib_cache.h>
#include <net/ipv6.h>
#include <target/target_core_fabric.h>

#include "srp.h"

/* A command with one descriptor. */
#define MIN_MESSAGE_SIZE 64
#define PLAIN_HEAD_SIZE 128
/* A response without sense, rounded up to what adapters deal in. */
#define INLINE_SIZE 64

struct login {
	const struct strait_offer *offer;
	struct srp_wire_login request;
	char initiator[SRP_ID_NAME_SIZE];
	char address[INET6_ADDRSTRLEN]; /* or by IB CM, the port GUID */

	struct srp_port *port;
	struct srp_admission admission;
	struct srp_session *session;
	struct srp_conn *conn;
	u8 flags; /* for the reply */
	char cause[256];
};

static __printf(3, 4) u32
	refuse(struct login *login, u32 reason, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vsnprintf(login->cause, sizeof(login->cause), fmt, args);
	va_end(args);
	return reason;
}

/* An IPv4 peer of an IPv6 listener still goes by its IPv4 address. */
static void format_address(char *text, const struct strait_link *link)
{
	const struct in6_addr *in6 =
		&((const struct sockaddr_in6 *)&link->peer)->sin6_addr;

	if (link->native)
		srp_format_guid(text, in6->s6_addr);
	else if (link->peer.ss_family == AF_INET6 && ipv6_addr_v4mapped(in6))
		snprintf(text, INET6_ADDRSTRLEN, "%pI4", &in6->s6_addr32[3]);
	else
		snprintf(text, INET6_ADDRSTRLEN, "%pIS", &link->peer);
}

static u32 parse(struct login *login)
{
	const struct strait_link *link = &login->offer->link;
	u32 limit = srp_message_limit();
	struct srp_wire_login *request = &login->request;
	const char *fault;

	fault = srp_wire_decode_login(login->offer->private_data,
				      login->offer->private_data_len,
				      link->native, request);
	srp_format_id(login->initiator, request->initiator_id);
	format_address(login->address, link);
	if (fault)
		return refuse(login, SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL,
			      "%s", fault);

	if (link->native && !srp_takes_ib_cm(link->ibdev, link->port_num))
		return refuse(
			login, SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL,
			"it uses IB CM on a RoCE port, and ib_cm_on_roce is off");
	if (!login->offer->initiator_depth)
		return refuse(login, SRP_LOGIN_REJ_UNABLE_ESTABLISH_CHANNEL,
			      "it allows no RDMA READ");
	if (request->message_size < MIN_MESSAGE_SIZE ||
	    request->message_size > limit)
		return refuse(login, SRP_LOGIN_REJ_REQ_IT_IU_LENGTH_TOO_LARGE,
			      "it wants requests of %u bytes, and %u to %u are possible (srp_max_req_size)",
			      request->message_size, MIN_MESSAGE_SIZE, limit);
	if (request->formats & ~(SRP_BUF_FORMAT_DIRECT | SRP_BUF_FORMAT_INDIRECT))
		return refuse(login, SRP_LOGIN_REJ_UNSUPPORTED_DESCRIPTOR_FMT,
			      "it needs unknown buffer formats (%#x)",
			      request->formats);
	return 0;
}

static u32 find_port(struct login *login)
{
	const u8 *target_id = login->request.target_id;
	const struct strait_link *link = &login->offer->link;
	char name[SRP_ID_NAME_SIZE];
	union ib_gid gid = {};

	login->port = srp_port_find(link->ibdev, link->port_num);
	if (!login->port) {
		rdma_query_gid(link->ibdev, link->port_num, 0, &gid);
		srp_format_id(name, gid.raw);
		return refuse(login, SRP_LOGIN_REJ_INSUFFICIENT_RESOURCES,
			      "there is no target srpt/%s", name);
	}
	if (!login->port->enabled)
		return refuse(login, SRP_LOGIN_REJ_INSUFFICIENT_RESOURCES,
			      "target %s is not enabled",
			      login->port->names[SRP_BY_GID]);
	if (get_unaligned_be64(target_id) != srp_service_guid ||
	    get_unaligned_be64(target_id + 8) != srp_service_guid)
		return refuse(login, SRP_LOGIN_REJ_UNABLE_ASSOCIATE_CHANNEL,
			      "it asks for target port 0x%16phN; id_ext and ioc_guid must both be %016llx",
			      target_id, srp_service_guid);
	return 0;
}

static bool admits(struct login *login, struct srp_group *group, const char *acl)
{
	if (!target_tpg_has_node_acl(&group->tpg, acl))
		return false;
	login->admission = (struct srp_admission){ group, acl };
	return true;
}

/* In ib_srpt's order, but the address is the initiator's and not our own. */
static u32 authorise(struct login *login)
{
	struct srp_target *by_guid = login->port->targets[SRP_BY_GUID];
	struct srp_target *by_gid = login->port->targets[SRP_BY_GID];
	struct srp_group *group;

	if (by_guid)
		list_for_each_entry(group, &by_guid->groups, link)
			if (admits(login, group, login->address))
				return 0;
	if (by_gid)
		list_for_each_entry(group, &by_gid->groups, link)
			if (admits(login, group, login->initiator) ||
			    admits(login, group, login->initiator + 2))
				return 0;

	return refuse(login, SRP_LOGIN_REJ_CHANNEL_LIMIT_REACHED,
		      "no ACL matches; the ACL %s under srpt/%s would admit it",
		      by_gid ? login->initiator : login->address,
		      login->port->names[by_gid ? SRP_BY_GID : SRP_BY_GUID]);
}

static u32 join_session(struct login *login)
{
	unsigned int limit = max(READ_ONCE(srp_max_channels), 1U);
	struct ib_device *ibdev = login->offer->link.ibdev;
	const u8 *id = login->request.initiator_id;
	struct srp_session *session;

	if (login->request.keep_channels)
		login->flags = SRP_LOGIN_RSP_MULTICHAN_MAINTAINED;
	else if (srp_sessions_close(login->port, id))
		login->flags = SRP_LOGIN_RSP_MULTICHAN_TERMINATED;

	session = srp_session_find(login->port, ibdev, id, &login->admission);
	if (session && session->nr_conns >= limit)
		return refuse(login,
			      limit == 1 ?
				      SRP_LOGIN_REJ_MULTI_CHANNEL_UNSUPPORTED :
				      SRP_LOGIN_REJ_CHANNEL_LIMIT_REACHED,
			      "its session has max_channels (%u) already",
			      limit);

	if (!session)
		session = srp_session_create(login->port, ibdev, id,
					     &login->admission);
	if (IS_ERR(session))
		return refuse(login, SRP_LOGIN_REJ_INSUFFICIENT_RESOURCES,
			      "cannot set up a session (%pe)", session);
	login->session = session;
	return 0;
}

static bool grants_immediate(const struct srp_wire_login *request)
{
	return request->wants_immediate &&
	       request->immediate_offset >=
		       SRP_FIXED_SIZE + sizeof(struct srp_imm_buf) &&
	       request->immediate_offset <= SRP_MAX_HEAD_SIZE &&
	       request->immediate_offset < request->message_size;
}

static u32 connect(struct login *login)
{
	struct srp_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	struct strait_channel_params params = {
		.conn = conn,
		.offer = login->offer,
		/* The answer to a credit request needs no credit. */
		.capacity.depth = SRP_CREDITS + 1,
		.capacity.message_size = login->request.message_size,
		.head_size = PLAIN_HEAD_SIZE,
		.reply_size = SRP_MAX_REPLY,
		.inline_size = INLINE_SIZE,
		.max_send_wr = login->port->sq_size,
	};
	struct strait_channel *ch = ERR_PTR(-ENOMEM);

	if (conn) {
		conn->session = login->session;
		conn->max_sense =
			login->port->max_rsp_size - sizeof(struct srp_rsp);
		if (READ_ONCE(login->port->use_srq)) {
			/* Immediate data would keep a receive from the others. */
			params.shared_receives = srp_srq_size;
			params.shared_size = srp_message_limit();
		} else if (grants_immediate(&login->request)) {
			conn->immediate = true;
			params.head_size = login->request.immediate_offset;
			login->flags |= SRP_LOGIN_RSP_IMMED_SUPP;
		}
		ch = strait_channel_create(login->session->core, &params);
	}
	if (IS_ERR(ch)) {
		kfree(conn);
		return refuse(login, SRP_LOGIN_REJ_INSUFFICIENT_RESOURCES,
			      "cannot set up a channel (%pe)", ch);
	}

	conn->ch = ch;
	list_add_tail(&conn->link, &login->session->conns);
	login->session->nr_conns++;
	login->conn = conn;
	return 0;
}

static void send_accept(struct login *login)
{
	/*
	 * The reply size echoes the request as ib_srpt's does: an initiator
	 * cannot cope with its growing when it reconnects to the other driver.
	 */
	struct srp_wire_accept terms = {
		.tag = login->request.tag,
		.credits = SRP_CREDITS,
		.message_size = login->request.message_size,
		.reply_size = max(login->request.message_size, SRP_MAX_REPLY),
		.flags = login->flags,
	};
	struct srp_login_rsp rsp;

	srp_wire_encode_accept(&rsp, &terms);
	strait_channel_accept(login->conn->ch, login->offer, &rsp, sizeof(rsp));
}

static void send_reject(struct login *login, u32 reason)
{
	struct srp_login_rej rej;

	strait_count_refused_login();
	pr_warn_ratelimited("refused login of %s at %s: %s\n", login->initiator,
			    login->address, login->cause);
	srp_wire_encode_reject(&rej, login->request.tag, reason);
	strait_offer_reject(login->offer, &rej, sizeof(rej));
}

/* Answers a connect request; see strait_connect_fn. */
int srp_login(void *unused, const struct strait_offer *offer)
{
	static u32 (*const steps[])(struct login *login) = {
		parse, find_port, authorise, join_session, connect,
	};
	struct login login = { .offer = offer };
	u32 reason = 0;
	int i;

	mutex_lock(&srp_mutex);
	for (i = 0; i < ARRAY_SIZE(steps) && !reason; i++)
		reason = steps[i](&login);

	if (reason)
		send_reject(&login, reason);
	else
		send_accept(&login);

	if (login.session)
		srp_session_put(login.session);
	else
		mutex_unlock(&srp_mutex);
	return reason ? -ECONNREFUSED : 0;
}
