// SPDX-License-Identifier: GPL-2.0
/*
 * The adapters that are present: their IB CM listeners, and what follows the
 * events of their ports.
 */
#include <rdma/ib_cache.h>

#include "srp.h"

/* Belongs to the device's work item. */
struct port_state {
	struct ib_mad_agent *discovery; /* NULL while the port refuses one */
	u32 lid; /* the last that it had, or 0 */
};

struct srp_device {
	struct list_head link;
	struct ib_device *ibdev;
	struct strait_native_listener listener;
	struct ib_event_handler events;
	struct work_struct refresh;
	struct port_state ports[]; /* by number */
};

static LIST_HEAD(devices);

/* Return: how @name names a present port, which the others then tell; or -ENODEV. */
int srp_devices_find_port(const char *name, struct ib_device **ibdev,
			  u32 *port_num, union ib_gid *gid)
{
	struct srp_device *device;
	unsigned int i;
	int naming;

	lockdep_assert_held(&srp_mutex);

	list_for_each_entry(device, &devices, link) {
		rdma_for_each_port(device->ibdev, i) {
			if (rdma_query_gid(device->ibdev, i, 0, gid))
				continue;
			naming = srp_naming_of(name, gid);
			if (naming < 0)
				continue;
			*ibdev = device->ibdev;
			*port_num = i;
			return naming;
		}
	}
	return -ENODEV;
}

/* On RoCE it would be a way in that rdma_cm_port=0 does not shut. */
bool srp_takes_ib_cm(struct ib_device *ibdev, u32 port_num)
{
	return rdma_cap_ib_cm(ibdev, port_num) &&
	       (srp_ib_cm_on_roce || !rdma_protocol_roce(ibdev, port_num));
}

static void start_ib_cm(struct srp_device *device)
{
	struct ib_device *ibdev = device->ibdev;
	unsigned int port_num;
	bool wanted = false;
	int err;

	rdma_for_each_port(ibdev, port_num)
		wanted |= srp_takes_ib_cm(ibdev, port_num);
	if (!wanted)
		return;

	device->listener.connect = srp_login;
	err = strait_native_listener_start(&device->listener, ibdev,
					   srp_service_guid);
	if (err)
		pr_warn("%s takes no IB CM logins: cannot listen for srpt_service_guid %016llx (%pe)\n",
			dev_name(&ibdev->dev), srp_service_guid, ERR_PTR(err));
}

/* Initiators would go on sending to the old LID until they time out. */
static void follow_lid(struct srp_port *port, struct port_state *state, u32 lid)
{
	u32 old = state->lid;

	if (!lid || lid == be16_to_cpu(IB_LID_PERMISSIVE))
		return;
	state->lid = lid;
	if (port && old && old != lid && srp_sessions_close(port, NULL))
		pr_notice("closing the sessions of %s, whose LID has changed from %u to %u\n",
			  port->names[SRP_BY_GID], old, lid);
}

/* Also finds the target of an adapter that has come back, while its GID tells. */
static void follow_port(struct ib_device *ibdev, u32 port_num,
			struct port_state *state)
{
	struct ib_port_attr attr;
	u32 lid = ib_query_port(ibdev, port_num, &attr) ? 0 : attr.lid;

	mutex_lock(&srp_mutex);
	follow_lid(srp_port_follow(ibdev, port_num), state, lid);
	mutex_unlock(&srp_mutex);
}

static void refresh(struct work_struct *work)
{
	struct srp_device *device =
		container_of(work, struct srp_device, refresh);
	unsigned int port_num;

	rdma_for_each_port(device->ibdev, port_num) {
		struct port_state *state = &device->ports[port_num];

		follow_port(device->ibdev, port_num, state);
		if (state->discovery)
			srp_discovery_advertise(state->discovery);
		else
			state->discovery =
				srp_discovery_start(device->ibdev, port_num);
	}
}

/* A port that goes down keeps its channels: the link may be back in time. */
static void port_event(struct ib_event_handler *events, struct ib_event *event)
{
	struct srp_device *device =
		container_of(events, struct srp_device, events);

	switch (event->event) {
	case IB_EVENT_PORT_ACTIVE:
	case IB_EVENT_LID_CHANGE:
	case IB_EVENT_GID_CHANGE:
	case IB_EVENT_PKEY_CHANGE:
	case IB_EVENT_SM_CHANGE:
	case IB_EVENT_CLIENT_REREGISTER:
		queue_work(system_long_wq, &device->refresh);
		break;
	default:
		break;
	}
}

static struct ib_client client;

static int add_device(struct ib_device *ibdev)
{
	struct srp_device *device;

	device = kzalloc(struct_size(device, ports, rdma_end_port(ibdev) + 1),
			 GFP_KERNEL);
	if (!device)
		return -ENOMEM;
	device->ibdev = ibdev;
	INIT_WORK(&device->refresh, refresh);
	INIT_IB_EVENT_HANDLER(&device->events, ibdev, port_event);
	ib_set_client_data(ibdev, &client, device);

	mutex_lock(&srp_mutex);
	list_add_tail(&device->link, &devices);
	if (!srp_service_guid)
		WRITE_ONCE(srp_service_guid, be64_to_cpu(ibdev->node_guid));
	mutex_unlock(&srp_mutex);

	start_ib_cm(device);
	ib_register_event_handler(&device->events);
	queue_work(system_long_wq, &device->refresh);
	flush_work(&device->refresh);
	return 0;
}

/* The core closes the adapter's channels. */
static void remove_device(struct ib_device *ibdev, void *data)
{
	struct srp_device *device = data;
	unsigned int port_num;

	ib_unregister_event_handler(&device->events);
	cancel_work_sync(&device->refresh);
	rdma_for_each_port(ibdev, port_num)
		if (device->ports[port_num].discovery)
			srp_discovery_stop(device->ports[port_num].discovery);
	strait_native_listener_stop(&device->listener);

	mutex_lock(&srp_mutex);
	list_del(&device->link);
	srp_ports_forget_device(ibdev);
	mutex_unlock(&srp_mutex);
	kfree(device);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int srp_devices_init(void)
{
	return ib_register_client(&client);
}

void srp_devices_exit(void)
{
	ib_unregister_client(&client);
}
