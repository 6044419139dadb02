// SPDX-License-Identifier: GPL-2.0
/*
 * Portals: from a connect request to LIO's login thread.
 *
 * That thread serves all logins of a portal in turn, so it is given only
 * connections whose first request is there already. The others are capped and
 * timed out. At the cap the oldest silent one goes, and not the newcomer.
 */
#include <rdma/ib_verbs.h>

#include "iser.h"

static struct iser_conn *oldest(struct iser_portal *portal,
				enum iser_state state)
{
	struct iser_conn *conn;

	lockdep_assert_held(&iser_lock);

	list_for_each_entry(conn, &portal->pending, link)
		if (conn->state == state)
			return conn;
	return NULL;
}

static bool make_room(struct iser_portal *portal)
{
	unsigned int limit = READ_ONCE(iser_max_pending);
	struct iser_conn *silent;
	bool room;

	spin_lock(&iser_lock);
	while (portal->nr_pending >= limit &&
	       (silent = oldest(portal, ISER_SILENT))) {
		iser_conn_set_state(silent, ISER_ENDED);
		strait_channel_fail(
			silent->ch,
			"it is the oldest of max_pending (%u) that have sent nothing",
			limit);
	}
	room = portal->nr_pending < limit;
	spin_unlock(&iser_lock);
	return room;
}

static void add(struct iser_portal *portal, struct iser_conn *conn)
{
	spin_lock(&iser_lock);
	if (!conn->closing) {
		conn->portal = portal;
		list_add_tail(&conn->link, &portal->pending);
		portal->nr_pending++;
	}
	spin_unlock(&iser_lock);
}

static int refuse(const struct strait_offer *offer, const char *cause, int err)
{
	pr_warn_ratelimited("refused a connection from %pISc: %s (%pe)\n",
			    &offer->link.peer, cause, ERR_PTR(err));
	strait_offer_reject(offer, NULL, 0);
	return err;
}

static bool can_invalidate(const struct strait_offer *offer)
{
	const struct iser_cm_hdr *peer_hdr = offer->private_data;

	return offer->private_data_len >= sizeof(*peer_hdr) &&
	       !(peer_hdr->flags & ISER_SEND_W_INV_NOT_SUP) &&
	       (offer->link.ibdev->attrs.device_cap_flags &
		IB_DEVICE_MEM_MGT_EXTENSIONS);
}

static int connect(void *context, const struct strait_offer *offer)
{
	struct iser_cm_hdr terms = { .flags = ISERT_ZBVA_NOT_USED };
	struct iser_portal *portal = context;
	struct iser_conn *conn;

	if (!offer->initiator_depth)
		return refuse(offer, "it allows no RDMA READ", -EPROTO);
	if (!make_room(portal))
		return refuse(offer, "max_pending logins are waiting", -EBUSY);
	conn = iser_conn_create(offer);
	if (IS_ERR(conn))
		return refuse(offer, "cannot set up a channel", PTR_ERR(conn));

	conn->read_depth = min_t(u32, offer->initiator_depth,
				 offer->link.ibdev->attrs.max_qp_init_rd_atom);
	conn->invalidates = can_invalidate(offer);
	if (!conn->invalidates)
		terms.flags |= ISERT_SEND_W_INV_NOT_USED;

	/* The channel cannot get beyond closing until it has been accepted. */
	add(portal, conn);
	iser_conn_await_peer(conn, iser_deadline());
	strait_channel_accept(conn->ch, offer, &terms, sizeof(terms));
	return 0;
}

struct iser_portal *iser_portal_create(const struct sockaddr_storage *address)
{
	struct iser_portal *portal = kzalloc(sizeof(*portal), GFP_KERNEL);
	struct strait_listener_params params = {
		.address = *address,
		.ipv6_only = true,
		.connect = connect,
		.context = portal,
	};
	int err;

	if (!portal)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&portal->pending);
	init_waitqueue_head(&portal->wait);

	portal->listener = strait_listener_create(&params);
	err = PTR_ERR_OR_ZERO(portal->listener);
	if (err) {
		pr_warn("cannot listen on %pISpc (%pe): it must be free, and a wildcard or an RDMA port's address\n",
			address, portal->listener);
		kfree(portal);
		return ERR_PTR(err);
	}
	return portal;
}

/*
 * The login thread goes on using a connection after it has sent its reply, and
 * the login work could free it meanwhile. So that starts only now, when the
 * thread is back for the next.
 */
static void pass_to_login_work(struct iser_portal *portal)
{
	struct iser_conn *conn;

	spin_lock(&iser_lock);
	conn = portal->accepted;
	portal->accepted = NULL;
	if (conn && iser_conn_set_state(conn, ISER_NEGOTIATING) &&
	    (conn->delivered || conn->closing))
		iser_conn_wake_lio(conn);
	spin_unlock(&iser_lock);

	if (conn)
		iser_conn_put(conn);
}

static bool take(struct iser_portal *portal, struct iscsit_conn *lio)
{
	struct iser_conn *conn;

	spin_lock(&iser_lock);
	conn = oldest(portal, ISER_QUEUED);
	if (conn) {
		iser_conn_set_state(conn, ISER_ACCEPTED);
		kref_get(&conn->kref);
		conn->lio = lio;
		kref_get(&conn->kref);
		portal->accepted = conn;
	}
	spin_unlock(&iser_lock);
	return conn;
}

/*
 * In the portal's login thread. Returns a connection with a reference for @lio,
 * or NULL if LIO has interrupted the thread with a signal.
 */
struct iser_conn *iser_portal_accept(struct iser_portal *portal,
				     struct iscsit_conn *lio)
{
	pass_to_login_work(portal);
	if (wait_event_interruptible(portal->wait, take(portal, lio)))
		return NULL;
	/* Only this thread changes it. */
	return portal->accepted;
}

/* The login thread has ended. Sessions do not depend on their portal. */
void iser_portal_destroy(struct iser_portal *portal)
{
	struct iser_conn *conn, *next;

	strait_listener_destroy(portal->listener);
	pass_to_login_work(portal);

	spin_lock(&iser_lock);
	list_for_each_entry_safe(conn, next, &portal->pending, link) {
		iser_conn_set_state(conn, ISER_ENDED);
		strait_channel_close(conn->ch);
	}
	spin_unlock(&iser_lock);
	kfree(portal);
}
