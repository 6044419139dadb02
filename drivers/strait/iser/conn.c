// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's life, its timer, and the handover of requests to LIO.
 *
 * Either side can end a connection. If the channel closes first, whichever of
 * LIO's threads has the connection is woken, and fails. If LIO is first, it
 * closes the channel; release.c has what follows for a session.
 */
#include <linux/wait_bit.h>

#include "iser.h"

DEFINE_SPINLOCK(iser_lock);
static atomic_t nr_conns;

static void release_conn(struct kref *kref)
{
	struct iser_conn *conn = container_of(kref, struct iser_conn, kref);

	kfree(conn->query);
	kfree(conn);
	if (atomic_dec_and_test(&nr_conns))
		wake_up_var(&nr_conns);
}

void iser_conn_put(struct iser_conn *conn)
{
	kref_put(&conn->kref, release_conn);
}

static bool may_follow(enum iser_state from, enum iser_state to)
{
	switch (to) {
	case ISER_QUEUED:
		return from == ISER_SILENT;
	case ISER_ACCEPTED:
		return from == ISER_QUEUED;
	case ISER_NEGOTIATING:
		return from == ISER_ACCEPTED;
	case ISER_LOGGED_IN:
		return from == ISER_ACCEPTED || from == ISER_NEGOTIATING;
	case ISER_ENDED:
		return from != ISER_ENDED;
	default:
		return false;
	}
}

/**
 * iser_conn_set_state() - the one place where a connection's state changes
 * @conn: the connection; it leaves its portal when it stops being pending
 * @to: the state that it should be in
 *
 * Context: under iser_lock.
 * Return: whether it has changed, which it does not unless @to may follow.
 */
bool iser_conn_set_state(struct iser_conn *conn, enum iser_state to)
{
	lockdep_assert_held(&iser_lock);

	if (!may_follow(conn->state, to))
		return false;
	if (conn->portal && to != ISER_QUEUED) {
		list_del(&conn->link);
		conn->portal->nr_pending--;
		conn->portal = NULL;
	}
	conn->state = to;
	return true;
}

static void set_timer(struct iser_conn *conn, unsigned long delay)
{
	lockdep_assert_held(&iser_lock);

	if (!conn->closing)
		mod_delayed_work(system_power_efficient_wq, &conn->timer, delay);
}

/* Any PDU is a sign of life, so a busy initiator is never pinged. */
static void check_keepalive(struct iser_conn *conn)
{
	enum iser_heard heard = READ_ONCE(conn->heard);

	if (heard == ISER_HEARD_LATELY) {
		WRITE_ONCE(conn->heard, ISER_HEARD_EARLIER);
		conn->pinged = false;
	} else if (heard == ISER_HEARD_NEVER && conn->hello_required) {
		/* Our first message has to be the reply, so it cannot be pinged. */
		strait_channel_fail(conn->ch, "its Hello has not come in %lu s",
				    conn->ping_interval / HZ);
	} else if (conn->pinged) {
		atomic_long_inc(conn->numbers.timeouts);
		strait_channel_fail(conn->ch,
				    "it has not answered a ping in %lu s",
				    conn->ping_timeout / HZ);
	} else {
		conn->pinged = conn->ping_timeout;
		strait_channel_prompt(conn->ch);
	}
	set_timer(conn, conn->pinged ? conn->ping_timeout : conn->ping_interval);
}

static void timer_expired(struct work_struct *work)
{
	struct iser_conn *conn =
		container_of(work, struct iser_conn, timer.work);

	spin_lock(&iser_lock);
	if (!conn->closing && conn->ping_interval)
		check_keepalive(conn);
	else if (!conn->closing)
		strait_channel_fail(
			conn->ch,
			"its next request has not come within login_timeout");
	spin_unlock(&iser_lock);
}

/* Until a normal session has begun, the peer has only so long for its next step. */
void iser_conn_await_peer(struct iser_conn *conn, unsigned long deadline)
{
	spin_lock(&iser_lock);
	set_timer(conn, max_t(long, deadline - jiffies, 0));
	spin_unlock(&iser_lock);
}

/* In seconds. Without @interval there are no pings, and without @timeout no end. */
void iser_conn_start_pings(struct iser_conn *conn, u32 interval, u32 timeout)
{
	spin_lock(&iser_lock);
	conn->ping_interval = interval * HZ;
	conn->ping_timeout = timeout * HZ;
	if (interval)
		set_timer(conn, conn->ping_interval);
	spin_unlock(&iser_lock);
}

/* Called from the handler of a connect request, which must accept it. */
struct iser_conn *iser_conn_create(const struct strait_offer *offer)
{
	struct iser_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	struct strait_channel_params params = {
		.conn = conn,
		.offer = offer,
		.capacity.depth = ISER_MAX_WINDOW + ISER_IMMEDIATE_PDUS,
		.capacity.data_messages = ISER_MAX_DATA_OUTS,
		.capacity.message_size = ISER_HEAD_SIZE + ISER_MAX_SEGMENT,
		.capacity.protection =
			strait_link_offers_protection(&offer->link),
		.login_size = ISER_HEAD_SIZE + ISER_MAX_TEXT,
		.head_size = ISER_HEAD_SIZE,
		.reply_size = ISER_HEAD_SIZE + ISER_MAX_REPLY_DATA,
		.inline_size = ISER_HEAD_SIZE,
		.max_send_wr = U32_MAX,
	};
	struct strait_channel *ch = ERR_PTR(-ENOMEM);

	if (!conn)
		return ERR_PTR(-ENOMEM);
	atomic_inc(&nr_conns);
	kref_init(&conn->kref);
	INIT_DELAYED_WORK(&conn->timer, timer_expired);
	init_waitqueue_head(&conn->wait);
	conn->may_protect = params.capacity.protection;
	conn->peer = offer->link.peer;
	conn->local = offer->link.local;

	conn->session = strait_session_create(&iser_protocol);
	if (!conn->session)
		goto put_conn;
	ch = strait_channel_create(conn->session, &params);
	if (IS_ERR(ch))
		goto destroy_session;

	spin_lock(&iser_lock);
	conn->ch = ch;
	spin_unlock(&iser_lock);
	return conn;

destroy_session:
	strait_session_destroy(conn->session);
put_conn:
	iser_conn_put(conn);
	return ERR_CAST(ch);
}

/* Tells whoever is next that there is a request, or that there will be none. */
void iser_conn_wake_lio(struct iser_conn *conn)
{
	lockdep_assert_held(&iser_lock);

	if (conn->state == ISER_NEGOTIATING)
		iser_lio_start_login_work(conn->lio);
	else if (conn->state == ISER_QUEUED)
		wake_up(&conn->portal->wait);
	else
		wake_up(&conn->wait);
}

/* In the poller. Return: whether it took the request, for one of LIO's threads. */
bool iser_conn_deliver(struct iser_conn *conn, struct strait_request *req)
{
	bool taken;

	spin_lock(&iser_lock);
	taken = !conn->delivered && !conn->closing && !conn->refused &&
		conn->state != ISER_ENDED;
	if (taken) {
		strait_request_hold(req);
		conn->delivered = req;
		if (!conn->ping_interval)
			cancel_delayed_work(&conn->timer);
		/* Only its first request changes its state. */
		iser_conn_set_state(conn, ISER_QUEUED);
		iser_conn_wake_lio(conn);
	}
	spin_unlock(&iser_lock);
	return taken;
}

/* Return: the request that was delivered, for the caller to release; or NULL. */
struct strait_request *iser_conn_collect(struct iser_conn *conn)
{
	struct strait_request *req;

	spin_lock(&iser_lock);
	req = conn->delivered;
	conn->delivered = NULL;
	spin_unlock(&iser_lock);
	return req;
}

void iser_conn_closing(void *data)
{
	struct iser_conn *conn = data;
	struct strait_request *req;

	spin_lock(&iser_lock);
	/* Pairs with iser_conn_end(), after which LIO frees what the poller has written to. */
	smp_store_release(&conn->closing, true);
	/* Before LIO looks, or it would answer this and then wait for the next. */
	req = conn->delivered;
	conn->delivered = NULL;
	if (conn->portal)
		iser_conn_set_state(conn, ISER_ENDED);
	iser_conn_wake_lio(conn);
	spin_unlock(&iser_lock);

	if (req)
		strait_request_release(req);
	/* No more replies are made, so its last task would never release it. */
	if (conn->logout && conn->nr_tasks)
		strait_request_release(conn->logout);
}

void iser_conn_closed(void *data)
{
	struct iser_conn *conn = data;

	cancel_delayed_work_sync(&conn->timer);
	strait_session_destroy(conn->session);

	spin_lock(&iser_lock);
	/* Pairs with iser_conn_await_channel(), after which LIO frees its session. */
	smp_store_release(&conn->ch, NULL);
	wake_up(&conn->wait);
	spin_unlock(&iser_lock);
	iser_conn_put(conn);
}

/* LIO is about to free its connection. */
void iser_conn_end(struct iser_conn *conn)
{
	spin_lock(&iser_lock);
	/* We may have queued it since LIO last cancelled it. */
	if (conn->state == ISER_NEGOTIATING)
		iser_lio_cancel_login_work(conn->lio);
	iser_conn_set_state(conn, ISER_ENDED);
	if (conn->ch && !conn->refused)
		strait_channel_close(conn->ch);
	spin_unlock(&iser_lock);

	if (conn->answering)
		strait_request_release(conn->answering);
	conn->answering = NULL;

	if (!conn->serving)
		return;
	/* Until then the poller may be using LIO's numbers; see iser_conn_closing(). */
	wait_event_idle(conn->wait, smp_load_acquire(&conn->closing));
}

/* Return: whether its channel is gone, and with it every command. */
bool iser_conn_await_channel(struct iser_conn *conn, long timeout)
{
	/* Pairs with iser_conn_closed(). */
	return wait_event_idle_timeout(conn->wait, !smp_load_acquire(&conn->ch),
				       timeout);
}

/* Every portal is gone by now, so only the tails of teardowns are left. */
void iser_conns_exit(void)
{
	wait_var_event(&nr_conns, !atomic_read(&nr_conns));
	strait_channels_sync();
}
