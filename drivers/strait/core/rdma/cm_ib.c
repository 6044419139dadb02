// SPDX-License-Identifier: GPL-2.0
/* InfiniBand's own CM, which leaves the states of a queue pair to its user. */
#include <linux/random.h>
#include <rdma/ib_cm.h>

#include "compat-kernel.h"
#include "internal.h"

#define PSN_MASK GENMASK(23, 0)

static int connection_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	struct strait_qp *qp = id->context;

	switch (event->event) {
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		WRITE_ONCE(qp->connected, true);
		break;
	case IB_CM_REP_ERROR:
	case IB_CM_REJ_RECEIVED:
	case IB_CM_DREQ_ERROR:
	case IB_CM_DREQ_RECEIVED:
	case IB_CM_DREP_RECEIVED:
	case IB_CM_TIMEWAIT_EXIT:
		strait_qp_disconnected(qp);
		break;
	default:
		break;
	}
	return 0;
}

/* The manager's mask for each state picks out the values that go with it. */
static int move_qp(struct ib_cm_id *id, struct ib_qp *ibqp, enum ib_qp_state to,
		   const struct ib_cm_rep_param *terms)
{
	struct ib_qp_attr attr = { .qp_state = to };
	int mask, err = ib_cm_init_qp_attr(id, &attr, &mask);

	if (err)
		return err;

	/* The initiator has no business in our memory. */
	attr.qp_access_flags = IB_ACCESS_LOCAL_WRITE;
	attr.min_rnr_timer = STRAIT_RNR_TIMER;
	if (terms) {
		attr.rq_psn = terms->starting_psn;
		attr.max_dest_rd_atomic = terms->responder_resources;
		attr.max_rd_atomic = terms->initiator_depth;
	}
	return ib_modify_qp(ibqp, &attr, mask);
}

static struct ib_qp *create_qp(struct strait_qp *qp,
			       struct ib_qp_init_attr *attr)
{
	struct ib_qp *ibqp;
	int err;

	attr->port_num = qp->link.port_num;
	ibqp = ib_create_qp(qp->adapter->pd, attr);
	if (IS_ERR(ibqp))
		return ibqp;

	err = move_qp(qp->link.id, ibqp, IB_QPS_INIT, NULL);
	if (err) {
		ib_destroy_qp(ibqp);
		return ERR_PTR(err);
	}
	return ibqp;
}

static void destroy_qp(struct strait_qp *qp)
{
	ib_destroy_qp(qp->ibqp);
}

static int accept(struct strait_qp *qp, const struct strait_offer *terms)
{
	struct ib_cm_id *id = qp->link.id;
	struct ib_cm_rep_param param = {
		.qp_num = qp->ibqp->qp_num,
		.starting_psn = get_random_u32() & PSN_MASK,
		.private_data = terms->private_data,
		.private_data_len = terms->private_data_len,
		.responder_resources = terms->responder_resources,
		.initiator_depth = terms->initiator_depth,
		.flow_control = 1,
		.rnr_retry_count = STRAIT_RNR_RETRY_FOR_EVER,
		.srq = !!qp->ibqp->srq,
	};

	/* No other event comes until the request's handler has returned. */
	id->context = qp;
	id->cm_handler = connection_event;
	return move_qp(id, qp->ibqp, IB_QPS_RTR, &param)	 ?:
		       move_qp(id, qp->ibqp, IB_QPS_RTS, &param) ?:
		       ib_send_cm_rep(id, &param);
}

static void reject(void *id, const void *private_data, u8 length)
{
	ib_send_cm_rej(id, IB_CM_REJ_CONSUMER_DEFINED, NULL, 0, private_data,
		       length);
}

static void established(void *id)
{
	ib_cm_notify(id, IB_EVENT_COMM_EST);
}

/* Only one of these suits the link's state, if any. */
static void disconnect(void *id)
{
	if (ib_send_cm_dreq(id, NULL, 0))
		ib_send_cm_drep(id, NULL, 0);
}

static void destroy(void *id)
{
	ib_destroy_cm_id(id);
}

static const struct strait_cm ib_cm = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,
	.accept = accept,
	.reject = reject,
	.established = established,
	.disconnect = disconnect,
	.destroy = destroy,
};

static void gid_as_address(struct sockaddr_storage *address,
			   const union ib_gid *gid)
{
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)address;

	in6->sin6_family = AF_INET6;
	memcpy(&in6->sin6_addr, gid->raw, sizeof(gid->raw));
}

/* A request comes with a new ID, which an error destroys. */
static int listener_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	const struct ib_cm_req_event_param *request = &event->param.req_rcvd;
	struct strait_native_listener *listener = id->context;
	struct strait_offer offer = {
		.link.cm = &ib_cm,
		.link.id = id,
		.link.ibdev = id->device,
		.link.native = true,
		.private_data = event->private_data,
		.private_data_len = IB_CM_REQ_PRIVATE_DATA_SIZE,
	};

	if (event->event != IB_CM_REQ_RECEIVED || request->qp_type != IB_QPT_RC)
		return -EPROTO;

	offer.link.port_num = request->port;
	gid_as_address(&offer.link.peer, &request->primary_path->dgid);
	gid_as_address(&offer.link.local, &request->primary_path->sgid);
	offer.initiator_depth = request->initiator_depth;
	offer.responder_resources = request->responder_resources;
	return listener->connect(listener->context, &offer);
}

int strait_native_listener_start(struct strait_native_listener *listener,
				 struct ib_device *ibdev, u64 service_id)
{
	struct ib_cm_id *id = ib_create_cm_id(ibdev, listener_event, listener);
	int err;

	if (IS_ERR(id))
		return PTR_ERR(id);
	err = compat_cm_listen(id, cpu_to_be64(service_id));
	if (err)
		ib_destroy_cm_id(id);
	else
		listener->id = id;
	return err;
}
EXPORT_SYMBOL_GPL(strait_native_listener_start);

/* Accepts a zeroed listener that was never started. */
void strait_native_listener_stop(struct strait_native_listener *listener)
{
	if (listener->id)
		ib_destroy_cm_id(listener->id);
	listener->id = NULL;
}
EXPORT_SYMBOL_GPL(strait_native_listener_stop);
