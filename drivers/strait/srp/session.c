// SPDX-License-Identifier: GPL-2.0
/*
 * Sessions. All channels between an initiator port and a target port share one
 * LIO session, so that to SCSI they are the one nexus that they should be. A
 * session ends with its last channel.
 */
#include <linux/wait_bit.h>
#include <target/target_core_fabric.h>

#include "compat-fabric.h"
#include "srp.h"

static LIST_HEAD(sessions);
/* Counts a session until it is freed, which is after it leaves the list. */
static atomic_t nr_sessions;

static bool is_of(const struct srp_session *session,
		  const struct srp_port *port, const u8 *id)
{
	return session->port == port &&
	       (!id || !memcmp(session->initiator_id, id, SRP_PORT_ID_SIZE));
}

/* Naming a session's port ID is not enough to join it: the ACL must match. */
struct srp_session *srp_session_find(struct srp_port *port,
				     struct ib_device *ibdev, const u8 *id,
				     const struct srp_admission *admission)
{
	struct srp_session *session;

	lockdep_assert_held(&srp_mutex);

	list_for_each_entry(session, &sessions, link) {
		struct se_node_acl *acl = session->se_sess->se_node_acl;

		if (!session->closing && is_of(session, port, id) &&
		    session->ibdev == ibdev &&
		    acl->se_tpg == &admission->group->tpg &&
		    !strcmp(acl->initiatorname, admission->acl))
			return session;
	}
	return NULL;
}

static void remove_lio_session(struct se_session *se_sess)
{
	compat_stop_session(se_sess);
	target_remove_session(se_sess);
}

/* The caller gives the session a channel, or calls srp_session_put(). */
struct srp_session *srp_session_create(struct srp_port *port,
				       struct ib_device *ibdev, const u8 *id,
				       const struct srp_admission *admission)
{
	struct se_portal_group *tpg = &admission->group->tpg;
	char initiator[SRP_ID_NAME_SIZE];
	struct strait_session_params params = {
		.initiator = initiator,
		.target = port->names[SRP_BY_GID],
	};
	struct srp_session *session;
	int err;

	lockdep_assert_held(&srp_mutex);

	session = kzalloc(sizeof(*session), GFP_KERNEL);
	if (!session)
		return ERR_PTR(-ENOMEM);

	params.se_sess = target_setup_session(tpg, 0, 0, TARGET_PROT_NORMAL,
					      admission->acl, session, NULL);
	err = PTR_ERR_OR_ZERO(params.se_sess);
	if (err)
		goto free_session;

	/* An ACL deleted just now has missed us, and would wait for ever. */
	err = -EACCES;
	if (!target_tpg_has_node_acl(tpg, admission->acl))
		goto remove_from_lio;

	err = -ENOMEM;
	session->core = strait_session_create(&srp_protocol);
	if (!session->core)
		goto remove_from_lio;
	srp_format_id(initiator, id);
	err = strait_session_open(session->core, &params);
	if (err)
		goto destroy_core;

	session->port = port;
	session->ibdev = ibdev;
	session->se_sess = params.se_sess;
	memcpy(session->initiator_id, id, SRP_PORT_ID_SIZE);
	INIT_LIST_HEAD(&session->conns);
	list_add_tail(&session->link, &sessions);
	atomic_inc(&nr_sessions);
	return session;

destroy_core:
	strait_session_destroy(session->core);
remove_from_lio:
	remove_lio_session(params.se_sess);
free_session:
	kfree(session);
	return ERR_PTR(err);
}

/* Drops srp_mutex, and ends the session if it has no channel. */
void srp_session_put(struct srp_session *session)
{
	bool unused = !session->nr_conns;

	if (unused)
		list_del(&session->link);
	mutex_unlock(&srp_mutex);
	if (!unused)
		return;

	strait_session_destroy(session->core);
	remove_lio_session(session->se_sess);
	kfree(session);
	if (atomic_dec_and_test(&nr_sessions))
		wake_up_var(&nr_sessions);
}

void srp_conn_closed(void *data)
{
	struct srp_conn *conn = data;
	struct srp_session *session = conn->session;

	mutex_lock(&srp_mutex);
	list_del(&conn->link);
	session->nr_conns--;
	kfree(conn);
	srp_session_put(session);
}

static void close_session(struct srp_session *session)
{
	struct srp_conn *conn;

	session->closing = true;
	list_for_each_entry(conn, &session->conns, link)
		strait_channel_close(conn->ch);
}

/**
 * srp_sessions_close() - start closing sessions, without waiting for them
 * @port: the target port
 * @id: the initiator port, or NULL for all
 *
 * Return: whether there was one to close.
 */
bool srp_sessions_close(struct srp_port *port, const u8 *id)
{
	struct srp_session *session;
	bool found = false;

	lockdep_assert_held(&srp_mutex);

	list_for_each_entry(session, &sessions, link) {
		if (is_of(session, port, id) && !session->closing) {
			close_session(session);
			found = true;
		}
	}
	return found;
}

/* LIO holds no reference to @se_sess, so it is only compared, never followed. */
void srp_session_close_for_lio(struct se_session *se_sess)
{
	struct srp_session *session;

	mutex_lock(&srp_mutex);
	list_for_each_entry(session, &sessions, link)
		if (session->se_sess == se_sess)
			close_session(session);
	mutex_unlock(&srp_mutex);
}

/* Every ACL is gone by now, so only the tails of teardowns are left. */
void srp_sessions_exit(void)
{
	wait_var_event(&nr_sessions, !atomic_read(&nr_sessions));
	strait_channels_sync();
}
