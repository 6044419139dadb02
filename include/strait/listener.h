/* SPDX-License-Identifier: GPL-2.0 */
/* Listening for RDMA CM connections. */
#ifndef STRAIT_LISTENER_H
#define STRAIT_LISTENER_H

#include <rdma/rdma_cm.h>

struct strait_listener;

/**
 * struct strait_listener_params - where to listen, and for whom
 * @address: IPv4 or IPv6, with its port; may be a wildcard
 * @ipv6_only: an IPv6 wildcard leaves IPv4 to others
 * @connect: answers a connect request. Returns 0 if a channel now owns the ID,
 *	which is otherwise destroyed. May sleep.
 * @context: for @connect
 */
struct strait_listener_params {
	struct sockaddr_storage address;
	bool ipv6_only;
	int (*connect)(void *context, struct rdma_cm_id *cm_id,
		       const struct rdma_conn_param *offer);
	void *context;
};

/*
 * A listener follows its address to another port or adapter, whenever that
 * appears. Destroying it waits for calls of @connect, and leaves channels alone.
 */
struct strait_listener *
strait_listener_create(const struct strait_listener_params *params);
void strait_listener_destroy(struct strait_listener *listener);

#endif /* STRAIT_LISTENER_H */
