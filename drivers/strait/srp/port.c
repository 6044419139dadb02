// SPDX-License-Identifier: GPL-2.0
/* RDMA ports: what they are called, and which have targets. */
#include <linux/unaligned.h>
#include <rdma/ib_cache.h>

#include "srp.h"

#define DEFAULT_MAX_RDMA_SIZE 65536
#define DEFAULT_MAX_RSP_SIZE 256
#define DEFAULT_SQ_SIZE 4096

/* This and their places change under both srp_mutex and the lock. */
static LIST_HEAD(ports);
static DEFINE_SPINLOCK(ports_lock);

/* @name has room for SRP_ID_NAME_SIZE; @id is a GID or a port ID. */
void srp_format_id(char *name, const u8 *id)
{
	snprintf(name, SRP_ID_NAME_SIZE, "0x%016llx%016llx",
		 get_unaligned_be64(id), get_unaligned_be64(id + 8));
}

/* The same, for the GUID in @gid. */
void srp_format_guid(char *name, const u8 *gid)
{
	snprintf(name, SRP_ID_NAME_SIZE, "%2phN:%2phN:%2phN:%2phN", gid + 8,
		 gid + 10, gid + 12, gid + 14);
}

static void format_names(char names[][SRP_ID_NAME_SIZE], const union ib_gid *gid)
{
	srp_format_id(names[SRP_BY_GID], gid->raw);
	srp_format_guid(names[SRP_BY_GUID], gid->raw);
}

/* Return: how @name names the port with @gid, or -ENODEV. */
int srp_naming_of(const char *name, const union ib_gid *gid)
{
	char names[SRP_NR_NAMINGS][SRP_ID_NAME_SIZE];
	int naming;

	format_names(names, gid);
	for (naming = 0; naming < SRP_NR_NAMINGS; naming++)
		if (!strcmp(name, names[naming]))
			return naming;
	return -ENODEV;
}

/*
 * A subnet manager may change the prefix of a port that has a target already,
 * so the GUID decides. iWARP has none, and puts its MAC address in the prefix.
 */
static bool has_gid(const struct srp_port *port, const union ib_gid *gid)
{
	return port->gid.global.interface_id == gid->global.interface_id &&
	       (gid->global.interface_id ||
		port->gid.global.subnet_prefix == gid->global.subnet_prefix);
}

static bool is_at(const struct srp_port *port, const struct ib_device *ibdev,
		  u32 port_num)
{
	return port->ibdev == ibdev && port->port_num == port_num;
}

/*
 * Returns the port that takes the logins at that place, or NULL.
 *
 * On Ethernet the GID follows the MAC address, which a bond may change or swap at
 * any failover. So a target stays where it was, and its GID finds it only when
 * nothing else is there, as after an adapter has come back.
 */
struct srp_port *srp_port_find(struct ib_device *ibdev, u32 port_num)
{
	struct srp_port *port, *by_place = NULL, *by_gid = NULL;
	union ib_gid gid;
	bool gid_known = !rdma_query_gid(ibdev, port_num, 0, &gid);

	list_for_each_entry(port, &ports, link) {
		bool here = is_at(port, ibdev, port_num);
		bool named = gid_known && has_gid(port, &gid);

		if (here && named)
			return port;
		if (here && !by_place)
			by_place = port;
		if (named)
			by_gid = port;
	}
	return by_place ?: by_gid;
}

static void place(struct srp_port *port, const struct ib_device *ibdev,
		  u32 port_num)
{
	spin_lock(&ports_lock);
	port->ibdev = ibdev;
	port->port_num = port_num;
	spin_unlock(&ports_lock);
}

/* As srp_port_find(). A port whose adapter has come back has its place again. */
struct srp_port *srp_port_follow(struct ib_device *ibdev, u32 port_num)
{
	struct srp_port *port = srp_port_find(ibdev, port_num);

	lockdep_assert_held(&srp_mutex);

	if (port && !port->ibdev)
		place(port, ibdev, port_num);
	return port;
}

void srp_ports_forget_device(const struct ib_device *ibdev)
{
	struct srp_port *port;

	lockdep_assert_held(&srp_mutex);

	list_for_each_entry(port, &ports, link)
		if (port->ibdev == ibdev)
			place(port, NULL, 0);
}

/* For discovery, which must not wait for a login. */
u32 srp_port_max_rdma_size(struct ib_device *ibdev, u32 port_num)
{
	struct srp_port *port;
	u32 size;

	spin_lock(&ports_lock);
	port = srp_port_find(ibdev, port_num);
	size = port ? READ_ONCE(port->max_rdma_size) : DEFAULT_MAX_RDMA_SIZE;
	spin_unlock(&ports_lock);
	return size;
}

static struct srp_port *find_by_gid(const union ib_gid *gid)
{
	struct srp_port *port;

	list_for_each_entry(port, &ports, link)
		if (has_gid(port, gid))
			return port;
	return NULL;
}

static struct srp_port *create_port(const union ib_gid *gid)
{
	struct srp_port *port = kzalloc(sizeof(*port), GFP_KERNEL);

	if (!port)
		return NULL;
	port->gid = *gid;
	format_names(port->names, gid);
	port->max_rdma_size = DEFAULT_MAX_RDMA_SIZE;
	port->max_rsp_size = DEFAULT_MAX_RSP_SIZE;
	port->sq_size = DEFAULT_SQ_SIZE;
	spin_lock(&ports_lock);
	list_add_tail(&port->link, &ports);
	spin_unlock(&ports_lock);
	return port;
}

/* Makes @target the one for the port that @name names. */
int srp_port_attach(struct srp_target *target, const char *name)
{
	struct ib_device *ibdev;
	struct srp_port *port;
	union ib_gid gid;
	u32 port_num;
	int naming;

	lockdep_assert_held(&srp_mutex);

	naming = srp_devices_find_port(name, &ibdev, &port_num, &gid);
	if (naming < 0) {
		pr_warn("no RDMA port is called '%*pE': use its GID 0 as 0x and 32 lower-case digits, or the low half as xxxx:xxxx:xxxx:xxxx\n",
			(int)strlen(name), name);
		return -EINVAL;
	}

	port = find_by_gid(&gid) ?: create_port(&gid);
	if (!port)
		return -ENOMEM;
	if (port->targets[naming]) {
		pr_warn("port %s has a target already, as %s\n", name,
			port->names[naming]);
		return -EEXIST;
	}
	place(port, ibdev, port_num);
	port->targets[naming] = target;
	target->port = port;
	target->naming = naming;
	return 0;
}

void srp_port_detach(struct srp_target *target)
{
	struct srp_port *port = target->port;

	lockdep_assert_held(&srp_mutex);

	port->targets[target->naming] = NULL;
	if (port->targets[SRP_BY_GUID] || port->targets[SRP_BY_GID])
		return;
	spin_lock(&ports_lock);
	list_del(&port->link);
	spin_unlock(&ports_lock);
	kfree(port);
}

void srp_port_enable(struct srp_port *port, bool enable)
{
	lockdep_assert_held(&srp_mutex);

	port->enabled = enable;
	if (!enable)
		srp_sessions_close(port, NULL);
}
