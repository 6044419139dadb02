// SPDX-License-Identifier: GPL-2.0
/* The RDMA CM listener: one for all addresses and all targets. */
#include <strait/listener.h>

#include "srp.h"

/* Not srp_mutex: destroying the listener waits for logins, which take that. */
static DEFINE_MUTEX(listener_mutex);
static struct strait_listener *listener;
static u16 listener_port;

static struct strait_listener *listen_on(u16 port)
{
	struct strait_listener_params params = { .connect = srp_login };
	struct sockaddr_in6 *any6 = (struct sockaddr_in6 *)&params.address;
	struct sockaddr_in *any4 = (struct sockaddr_in *)&params.address;
	struct strait_listener *new;

	any6->sin6_family = AF_INET6;
	any6->sin6_port = htons(port);
	new = strait_listener_create(&params);
	if (!IS_ERR(new))
		return new;

	any4->sin_family = AF_INET;
	any4->sin_port = htons(port);
	new = strait_listener_create(&params);
	if (IS_ERR(new))
		pr_warn("cannot listen on RDMA CM port %u (%pe)\n", port, new);
	return new;
}

/* Keeps the old listener if the new one fails. */
static int move_listener(u16 port)
{
	struct strait_listener *new = port ? listen_on(port) : NULL;

	if (IS_ERR(new))
		return PTR_ERR(new);
	if (listener)
		strait_listener_destroy(listener);
	listener = new;
	WRITE_ONCE(listener_port, port);
	return 0;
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
