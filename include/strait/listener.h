/* SPDX-License-Identifier: GPL-2.0 */
/* Listening for connections, by RDMA CM or by InfiniBand's own CM. */
#ifndef STRAIT_LISTENER_H
#define STRAIT_LISTENER_H

#include <linux/socket.h>

struct ib_device;
struct strait_cm;
struct strait_listener;

/**
 * struct strait_link - a connection, whichever manager it belongs to
 * @cm: that manager's operations; the core's
 * @id: that manager's ID; the core's
 * @ibdev: the adapter
 * @port_num: its port
 * @native: it came by IB CM, and each address is a GID in the form of IPv6
 * @peer: the initiator's address
 * @local: our own
 */
struct strait_link {
	const struct strait_cm *cm;
	void *id;
	struct ib_device *ibdev;
	u32 port_num;
	bool native;
	struct sockaddr_storage peer;
	struct sockaddr_storage local;
};

/**
 * struct strait_offer - a connect request
 * @link: what it would become
 * @private_data: the initiator's
 * @private_data_len: its length, which may include padding
 * @initiator_depth: how many RDMA READs we may have under way
 * @responder_resources: how many the initiator would like to
 */
struct strait_offer {
	struct strait_link link;
	const void *private_data;
	u8 private_data_len;
	u8 initiator_depth;
	u8 responder_resources;
};

/*
 * Answers a connect request. Returns 0 if a channel now owns the link, which is
 * otherwise destroyed. May sleep.
 */
typedef int (*strait_connect_fn)(void *context,
				 const struct strait_offer *offer);

/**
 * struct strait_listener_params - where to listen by RDMA CM, and for whom
 * @address: IPv4 or IPv6, with its port; may be a wildcard
 * @ipv6_only: an IPv6 wildcard leaves IPv4 to others
 * @connect: gets the requests
 * @context: for @connect
 */
struct strait_listener_params {
	struct sockaddr_storage address;
	bool ipv6_only;
	strait_connect_fn connect;
	void *context;
};

/*
 * A listener follows its address to another port or adapter, whenever that
 * appears. Destroying it waits for calls of @connect, and leaves channels alone.
 */
struct strait_listener *
strait_listener_create(const struct strait_listener_params *params);
void strait_listener_destroy(struct strait_listener *listener);

/**
 * struct strait_native_listener - an IB CM service on all ports of one adapter
 * @connect: gets the requests
 * @context: for @connect
 * @id: the core's
 */
struct strait_native_listener {
	strait_connect_fn connect;
	void *context;
	struct ib_cm_id *id;
};

/* Stop it before the adapter goes. That too waits for calls of @connect. */
int strait_native_listener_start(struct strait_native_listener *listener,
				 struct ib_device *ibdev, u64 service_id);
void strait_native_listener_stop(struct strait_native_listener *listener);

/* Whether its adapter can check T10-PI, and pass it on. */
bool strait_link_offers_protection(const struct strait_link *link);

/* Tells the initiator why not. The caller then returns an error. */
void strait_offer_reject(const struct strait_offer *offer,
			 const void *private_data, u8 length);

#endif /* STRAIT_LISTENER_H */
