// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA CM listeners, for all addresses and all targets. Each IP version has
 * its own: on iWARP, RDMA CM drops an IPv4 peer of an IPv6 listener.
 */
#include <strait/listener.h>

#include "srp.h"

/* Not srp_mutex: destroying a listener waits for logins, which take that. */
static DEFINE_MUTEX(listener_mutex);
static struct strait_listener *listener4, *listener6;
static u16 listener_port;

static struct strait_listener *listen_on(sa_family_t family, u16 port)
{
	struct strait_listener_params params = {
		.address.ss_family = family,
		.ipv6_only = true,
		.connect = srp_login,
	};

	if (family == AF_INET6)
		((struct sockaddr_in6 *)&params.address)->sin6_port =
			htons(port);
	else
		((struct sockaddr_in *)&params.address)->sin_port = htons(port);
	return strait_listener_create(&params);
}

/* Keeps the old listeners if the new port fails. A host may lack IPv6. */
static int move_listeners(u16 port)
{
	struct strait_listener *new4 = NULL, *new6 = NULL;

	if (port) {
		new4 = listen_on(AF_INET, port);
		if (IS_ERR(new4)) {
			pr_warn("cannot listen on RDMA CM port %u (%pe)\n",
				port, new4);
			return PTR_ERR(new4);
		}
		new6 = listen_on(AF_INET6, port);
		if (IS_ERR(new6)) {
			pr_notice("RDMA CM port %u takes only IPv4 (%pe)\n",
				  port, new6);
			new6 = NULL;
		}
	}

	if (listener4)
		strait_listener_destroy(listener4);
	if (listener6)
		strait_listener_destroy(listener6);
	listener4 = new4;
	listener6 = new6;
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
		err = move_listeners(port);
	mutex_unlock(&listener_mutex);
	return err;
}
