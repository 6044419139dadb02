// SPDX-License-Identifier: GPL-2.0
/* RDMA CM: listeners, and the events of connections. */
#include <strait/listener.h>

#include "core.h"

#define BACKLOG 128
#define RNR_RETRY_FOR_EVER 7
#define RENEWAL_INTERVAL HZ

struct strait_listener {
	struct strait_listener_params params;
	struct delayed_work renewal;
	struct mutex mutex; /* protects the rest; never taken by a CM handler */
	struct rdma_cm_id *id; /* NULL while its address is on no adapter */
	bool ending;
};

static int channel_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_CHANGE:
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		strait_channel_close(cm_id->context);
		break;
	default:
		break;
	}
	return 0;
}

void strait_channel_accept(struct strait_channel *ch,
			   const struct rdma_conn_param *offer,
			   const void *private_data, u8 length)
{
	const struct ib_device_attr *attrs = &ch->ibdev->attrs;
	struct rdma_conn_param param = {
		.private_data = private_data,
		.private_data_len = length,
		.initiator_depth = min_t(u32, offer->initiator_depth,
					 attrs->max_qp_init_rd_atom),
		.responder_resources = min_t(u32, offer->responder_resources,
					     attrs->max_qp_rd_atom),
		.rnr_retry_count = RNR_RETRY_FOR_EVER,
		.flow_control = 1,
	};
	int err;

	/* No other event comes until the request's handler has returned. */
	ch->cm_id->context = ch;
	ch->cm_id->event_handler = channel_event;

	/* By default a message that finds no receive would wait for 655 ms. */
	rdma_set_min_rnr_timer(ch->cm_id, IB_RNR_TIMER_000_64);
	err = rdma_accept(ch->cm_id, &param);
	if (err)
		strait_channel_fail(ch, "cannot accept the connection (%pe)",
				    ERR_PTR(err));
}
EXPORT_SYMBOL_GPL(strait_channel_accept);

static int listener_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct strait_listener *listener = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return listener->params.connect(listener->params.context, cm_id,
						&event->param.conn);
	case RDMA_CM_EVENT_ADDR_CHANGE: /* a bond has moved to another port */
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		mod_delayed_work(strait_control_wq, &listener->renewal, 0);
		return 0;
	default:
		return 0;
	}
}

static int start_listening(struct strait_listener *listener)
{
	struct sockaddr_storage address = listener->params.address;
	struct rdma_cm_id *id;
	int err = 0;

	id = rdma_create_id(&init_net, listener_event, listener, RDMA_PS_TCP,
			    IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);

	/* Whatever the bindv6only sysctl says. */
	if (address.ss_family == AF_INET6)
		err = rdma_set_afonly(id, listener->params.ipv6_only);
	if (!err)
		err = rdma_bind_addr(id, (struct sockaddr *)&address);
	if (!err)
		err = rdma_listen(id, BACKLOG);
	if (err)
		rdma_destroy_id(id);
	else
		listener->id = id;
	return err;
}

static void stop_listening(struct strait_listener *listener)
{
	if (listener->id)
		rdma_destroy_id(listener->id);
	listener->id = NULL;
}

static void renew(struct work_struct *work)
{
	struct strait_listener *listener =
		container_of(work, struct strait_listener, renewal.work);

	mutex_lock(&listener->mutex);
	stop_listening(listener);
	if (!listener->ending && start_listening(listener))
		queue_delayed_work(strait_control_wq, &listener->renewal,
				   RENEWAL_INTERVAL);
	mutex_unlock(&listener->mutex);
}

struct strait_listener *
strait_listener_create(const struct strait_listener_params *params)
{
	struct strait_listener *listener;
	int err;

	listener = kzalloc(sizeof(*listener), GFP_KERNEL);
	if (!listener)
		return ERR_PTR(-ENOMEM);
	listener->params = *params;
	INIT_DELAYED_WORK(&listener->renewal, renew);
	mutex_init(&listener->mutex);

	mutex_lock(&listener->mutex);
	err = start_listening(listener);
	mutex_unlock(&listener->mutex);
	if (err) {
		strait_listener_destroy(listener);
		return ERR_PTR(err);
	}
	return listener;
}
EXPORT_SYMBOL_GPL(strait_listener_create);

void strait_listener_destroy(struct strait_listener *listener)
{
	mutex_lock(&listener->mutex);
	listener->ending = true;
	stop_listening(listener);
	mutex_unlock(&listener->mutex);

	cancel_delayed_work_sync(&listener->renewal);
	kfree(listener);
}
EXPORT_SYMBOL_GPL(strait_listener_destroy);
