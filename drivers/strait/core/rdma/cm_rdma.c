// SPDX-License-Identifier: GPL-2.0
/* RDMA CM: listeners, and the events of connections. */
#include <rdma/ib_cm.h>
#include <rdma/rdma_cm.h>

#include "internal.h"

#define BACKLOG 128
#define RENEWAL_INTERVAL HZ

struct strait_listener {
	struct strait_listener_params params;
	struct delayed_work renewal;
	struct mutex mutex; /* protects the rest; never taken by a CM handler */
	struct rdma_cm_id *id; /* NULL while its address is on no adapter */
	bool ending;
};

static int connection_event(struct rdma_cm_id *cm_id,
			    struct rdma_cm_event *event)
{
	struct strait_qp *qp = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_ESTABLISHED:
		WRITE_ONCE(qp->connected, true);
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		strait_qp_close(qp);
		break;
	case RDMA_CM_EVENT_REJECTED:
	case RDMA_CM_EVENT_UNREACHABLE:
	case RDMA_CM_EVENT_CONNECT_ERROR:
	case RDMA_CM_EVENT_DISCONNECTED:
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		strait_qp_disconnected(qp);
		break;
	default:
		break;
	}
	return 0;
}

static struct ib_qp *create_qp(struct strait_qp *qp,
			       struct ib_qp_init_attr *attr)
{
	struct rdma_cm_id *id = qp->link.id;
	int err = rdma_create_qp(id, qp->adapter->pd, attr);

	return err ? ERR_PTR(err) : id->qp;
}

/*
 * iWARP's ID refers to its queue pair, and irdma does not wait for that during a
 * reset. So there the ID goes first, unless this is its request's handler.
 */
static void destroy_qp(struct strait_qp *qp)
{
	if (!qp->drain_started ||
	    !rdma_protocol_iwarp(qp->link.ibdev, qp->link.port_num))
		return rdma_destroy_qp(qp->link.id);

	rdma_destroy_id(qp->link.id);
	qp->link.id = NULL;
	WRITE_ONCE(qp->connected, false);
	ib_destroy_qp(qp->ibqp);
}

static int accept(struct strait_qp *qp, const struct strait_offer *terms)
{
	struct rdma_cm_id *id = qp->link.id;
	struct rdma_conn_param param = {
		.private_data = terms->private_data,
		.private_data_len = terms->private_data_len,
		.initiator_depth = terms->initiator_depth,
		.responder_resources = terms->responder_resources,
		.rnr_retry_count = STRAIT_RNR_RETRY_FOR_EVER,
		.flow_control = 1,
	};

	/* No other event comes until the request's handler has returned. */
	id->context = qp;
	id->event_handler = connection_event;
	rdma_set_min_rnr_timer(id, STRAIT_RNR_TIMER);
	return rdma_accept(id, &param);
}

static void reject(void *id, const void *private_data, u8 length)
{
	rdma_reject(id, private_data, length, IB_CM_REJ_CONSUMER_DEFINED);
}

static void established(void *id)
{
	rdma_notify(id, IB_EVENT_COMM_EST);
}

static void disconnect(void *id)
{
	rdma_lock_handler(id);
	rdma_disconnect(id);
	rdma_unlock_handler(id);
}

static void destroy(void *id)
{
	if (id)
		rdma_destroy_id(id);
}

static const struct strait_cm rdma_cm = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.accept = accept,
	.reject = reject,
	.established = established,
	.disconnect = disconnect,
	.destroy = destroy,
};

static int pass_on(struct strait_listener *listener, struct rdma_cm_id *id,
		   const struct rdma_conn_param *request)
{
	struct strait_offer offer = {
		.link.cm = &rdma_cm,
		.link.id = id,
		.link.ibdev = id->device,
		.link.port_num = id->port_num,
		.link.peer = id->route.addr.dst_addr,
		.link.local = id->route.addr.src_addr,
		.private_data = request->private_data,
		.private_data_len = request->private_data_len,
		.initiator_depth = request->initiator_depth,
		.responder_resources = request->responder_resources,
	};

	return listener->params.connect(listener->params.context, &offer);
}

static int listener_event(struct rdma_cm_id *cm_id, struct rdma_cm_event *event)
{
	struct strait_listener *listener = cm_id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return pass_on(listener, cm_id, &event->param.conn);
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
