// SPDX-License-Identifier: GPL-2.0
/* RDMA ports: which are present, what they are called, and which have targets. */
#include <linux/unaligned.h>
#include <rdma/ib_cache.h>

#include "srp.h"

#define DEFAULT_MAX_RDMA_SIZE 65536
#define DEFAULT_MAX_RSP_SIZE 256
#define DEFAULT_SQ_SIZE 4096

struct srp_device {
	struct list_head link;
	struct ib_device *ibdev;
};

static LIST_HEAD(devices);
static LIST_HEAD(ports);

/* @name has room for SRP_ID_NAME_SIZE; @id is a GID or a port ID. */
void srp_format_id(char *name, const u8 *id)
{
	snprintf(name, SRP_ID_NAME_SIZE, "0x%016llx%016llx",
		 get_unaligned_be64(id), get_unaligned_be64(id + 8));
}

static void format_names(char names[][SRP_ID_NAME_SIZE], const union ib_gid *gid)
{
	const u8 *guid = gid->raw + 8;

	srp_format_id(names[SRP_BY_GID], gid->raw);
	snprintf(names[SRP_BY_GUID], SRP_ID_NAME_SIZE,
		 "%2phN:%2phN:%2phN:%2phN", guid, guid + 2, guid + 4, guid + 6);
}

/*
 * A subnet manager may change the prefix of a port that has a target already,
 * so the GUID decides. iWARP has none, and puts its MAC address in the prefix.
 */
struct srp_port *srp_port_find(const union ib_gid *gid)
{
	struct srp_port *port;

	lockdep_assert_held(&srp_mutex);

	list_for_each_entry(port, &ports, link)
		if (port->gid.global.interface_id == gid->global.interface_id &&
		    (gid->global.interface_id ||
		     port->gid.global.subnet_prefix == gid->global.subnet_prefix))
			return port;
	return NULL;
}

/* Return: how @name names a present port, or -ENODEV. */
static int resolve_name(const char *name, union ib_gid *gid)
{
	char names[SRP_NR_NAMINGS][SRP_ID_NAME_SIZE];
	struct srp_device *device;
	unsigned int port_num;
	int naming;

	list_for_each_entry(device, &devices, link) {
		rdma_for_each_port(device->ibdev, port_num) {
			if (rdma_query_gid(device->ibdev, port_num, 0, gid))
				continue;
			format_names(names, gid);
			for (naming = 0; naming < SRP_NR_NAMINGS; naming++)
				if (!strcmp(name, names[naming]))
					return naming;
		}
	}
	return -ENODEV;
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
	list_add_tail(&port->link, &ports);
	return port;
}

/* Makes @target the one for the port that @name names. */
int srp_port_attach(struct srp_target *target, const char *name)
{
	struct srp_port *port;
	union ib_gid gid;
	int naming;

	lockdep_assert_held(&srp_mutex);

	naming = resolve_name(name, &gid);
	if (naming < 0) {
		pr_warn("no RDMA port is called '%*pE': use its GID 0 as 0x and 32 lower-case digits, or the low half as xxxx:xxxx:xxxx:xxxx\n",
			(int)strlen(name), name);
		return -EINVAL;
	}

	port = srp_port_find(&gid) ?: create_port(&gid);
	if (!port)
		return -ENOMEM;
	if (port->targets[naming]) {
		pr_warn("port %s has a target already, as %s\n", name,
			port->names[naming]);
		return -EEXIST;
	}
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
	list_del(&port->link);
	kfree(port);
}

void srp_port_enable(struct srp_port *port, bool enable)
{
	lockdep_assert_held(&srp_mutex);

	port->enabled = enable;
	if (!enable)
		srp_sessions_close(port, NULL);
}

static struct ib_client client;

static int add_device(struct ib_device *ibdev)
{
	struct srp_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (!device)
		return -ENOMEM;
	device->ibdev = ibdev;
	ib_set_client_data(ibdev, &client, device);

	mutex_lock(&srp_mutex);
	list_add_tail(&device->link, &devices);
	if (!srp_service_guid)
		WRITE_ONCE(srp_service_guid, be64_to_cpu(ibdev->node_guid));
	mutex_unlock(&srp_mutex);
	return 0;
}

/* The core closes the adapter's channels. */
static void remove_device(struct ib_device *ibdev, void *data)
{
	struct srp_device *device = data;

	mutex_lock(&srp_mutex);
	list_del(&device->link);
	mutex_unlock(&srp_mutex);
	kfree(device);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int srp_ports_init(void)
{
	return ib_register_client(&client);
}

void srp_ports_exit(void)
{
	ib_unregister_client(&client);
}
