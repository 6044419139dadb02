// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA CM listener, one for all addresses, and the events of connections.
 * An ID whose context is NULL is the listener, or a request not yet answered.
 */
#include "srp.h"

#define BACKLOG 128

/* Not srp_mutex: destroying the listener waits for logins, which take that. */
static DEFINE_MUTEX(listener_mutex);
static struct rdma_cm_id *listener;
static u16 listener_port;

static void renew_listener(struct work_struct *work);
static DECLARE_WORK(renew_work, renew_listener);

static int handle_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct srp_conn *conn = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return srp_login(cm_id, &event->param.conn);
	case RDMA_CM_EVENT_ADDR_CHANGE:
		/* After a bond's failover, an ID is tied to the wrong port. */
		if (!conn)
			schedule_work(&renew_work);
		fallthrough;
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		if (conn)
			strait_channel_close(conn->ch);
		return 0;
	default:
		return 0;
	}
}

static struct rdma_cm_id *listen_on(struct sockaddr *address)
{
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(&init_net, handle_event, NULL, RDMA_PS_TCP,
			    IB_QPT_RC);
	if (IS_ERR(id))
		return id;

	/* IPv4 too, whatever the bindv6only sysctl says. */
	err = address->sa_family == AF_INET6 ? rdma_set_afonly(id, 0) : 0;
	if (!err)
		err = rdma_bind_addr(id, address);
	if (!err)
		err = rdma_listen(id, BACKLOG);
	if (err) {
		rdma_destroy_id(id);
		return ERR_PTR(err);
	}
	return id;
}

static struct rdma_cm_id *create_listener(u16 port)
{
	struct sockaddr_in6 any6 = {
		.sin6_family = AF_INET6,
		.sin6_port = htons(port),
	};
	struct sockaddr_in any4 = {
		.sin_family = AF_INET,
		.sin_port = htons(port),
	};
	struct rdma_cm_id *id = listen_on((struct sockaddr *)&any6);

	if (IS_ERR(id))
		id = listen_on((struct sockaddr *)&any4);
	if (IS_ERR(id))
		pr_warn("cannot listen on RDMA CM port %u (%pe)\n", port, id);
	return id;
}

/* Keeps the old listener if the new one fails. */
static int move_listener(u16 port)
{
	struct rdma_cm_id *id = port ? create_listener(port) : NULL;

	lockdep_assert_held(&listener_mutex);

	if (IS_ERR(id))
		return PTR_ERR(id);
	if (listener)
		rdma_destroy_id(listener);
	listener = id;
	WRITE_ONCE(listener_port, port);
	return 0;
}

static void renew_listener(struct work_struct *work)
{
	u16 port;

	mutex_lock(&listener_mutex);
	port = listener_port;
	move_listener(0);
	move_listener(port);
	mutex_unlock(&listener_mutex);
}

u16 srp_listener_port(void)
{
	return READ_ONCE(listener_port);
}

/* Listens on @port, or not at all if it is 0. Sessions are left alone. */
int srp_listen(u16 port)
{
	int err = 0;

	mutex_lock(&listener_mutex);
	if (port != listener_port)
		err = move_listener(port);
	mutex_unlock(&listener_mutex);
	return err;
}

void srp_listener_exit(void)
{
	srp_listen(0);
	cancel_work_sync(&renew_work);
}
