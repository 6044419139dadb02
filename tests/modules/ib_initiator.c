// SPDX-License-Identifier: GPL-2.0
/*
 * An initiator's side of IB CM and of discovery, over Soft-RoCE. The stock tools
 * get their path from a subnet manager; this builds one by hand. It carries
 * bytes and knows nothing of SRP, whose messages the test composes.
 *
 * A step is written to the parameter "step", which then reads as its result:
 *
 *   ask METHOD ATTRIBUTE MODIFIER   a datagram: its status and its data
 *   connect SERVICE PRIVATE_DATA    "accepted DATA" or "rejected REASON DATA"
 *   send MESSAGE                    the target's next message, or "closed"
 *   disconnect
 *
 * All numbers and bytes are in hex.
 */
#include <linux/delay.h>
#include <linux/etherdevice.h>
#ifdef HAVE_HEX_H
#include <linux/hex.h>
#endif
#include <linux/inet.h>
#include <linux/module.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#define PORT 1
#define PATIENCE_MS 30000
#define MESSAGE_SIZE 256
#define READS_ALLOWED 4
#define CM_TIMEOUT 20

static char *source, *target, *target_mac;
module_param(source, charp, 0444);
MODULE_PARM_DESC(source, "Our IPv6 address");
module_param(target, charp, 0444);
MODULE_PARM_DESC(target, "The target's");
module_param(target_mac, charp, 0444);
MODULE_PARM_DESC(target_mac, "The target's MAC address");

/* One step runs at a time, and waits for the handlers that it sets off. */
static struct ib_device *ibdev;
static struct sa_path_rec path;
static const struct ib_gid_attr *own_gid;
static struct ib_pd *pd;
static struct ib_cm_id *cm_id;
static struct ib_cq *cq;
static struct ib_qp *qp;
static bool closed;
static DECLARE_COMPLETION(answered);
static char result[1024];

/* On Soft-RoCE a kernel address serves as a DMA address. */
static struct {
	u8 in[MESSAGE_SIZE];
	u8 out[MESSAGE_SIZE];
} *memory;

static __printf(3, 4) void report(const void *bytes, size_t length,
				  const char *fmt, ...)
{
	va_list args;
	int used;

	va_start(args, fmt);
	used = vscnprintf(result, sizeof(result) - 2 * length, fmt, args);
	va_end(args);
	*bin2hex(result + used, bytes, length) = '\0';
}

static int parse_bytes(const char *hex, u8 *bytes, size_t room)
{
	size_t length = strcspn(hex, "\n") / 2;

	return length > room || hex2bin(bytes, hex, length) ? -EINVAL : length;
}

static void datagram_sent(struct ib_mad_agent *agent, struct ib_mad_send_wc *wc)
{
	complete(&answered);
}

static void datagram_received(struct ib_mad_agent *agent,
			      struct ib_mad_send_buf *request,
			      struct ib_mad_recv_wc *wc)
{
	struct ib_mad *mad = wc->recv_buf.mad;

	report((u8 *)mad + IB_MGMT_DEVICE_HDR, IB_MGMT_DEVICE_DATA, "%04x ",
	       be16_to_cpu(mad->mad_hdr.status));
	ib_free_recv_mad(wc);
}

static int exchange(struct ib_mad_agent *agent, const struct ib_mad_hdr *header)
{
	struct ib_mad_send_buf *request;
	struct rdma_ah_attr address;
	int err;

	err = ib_init_ah_attr_from_path(ibdev, PORT, &path, &address, own_gid);
	if (err)
		return err;
	request = ib_create_send_mad(agent, 1, 0, 0, IB_MGMT_DEVICE_HDR,
				     IB_MGMT_DEVICE_DATA, GFP_KERNEL,
				     IB_MGMT_BASE_VERSION);
	err = PTR_ERR_OR_ZERO(request);
	if (err)
		goto forget_address;
	request->ah = rdma_create_ah(agent->qp->pd, &address, 0);
	err = PTR_ERR_OR_ZERO(request->ah);
	if (err)
		goto free_request;

	memcpy(request->mad, header, sizeof(*header));
	request->timeout_ms = 1000;
	request->retries = 4;
	report(NULL, 0, "silence");
	err = ib_post_send_mad(request, NULL);
	if (!err)
		wait_for_completion(&answered);
	rdma_destroy_ah(request->ah, 0);
free_request:
	ib_free_send_mad(request);
forget_address:
	rdma_destroy_ah_attr(&address);
	return err;
}

static int ask(const char *args)
{
	struct ib_mad_hdr header = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_DEVICE_MGMT,
		.class_version = 1,
	};
	struct ib_mad_agent *agent;
	u32 attribute, modifier;
	int err;

	if (sscanf(args, "%hhx %x %x", &header.method, &attribute, &modifier) !=
	    3)
		return -EINVAL;
	agent = ib_register_mad_agent(ibdev, PORT, IB_QPT_GSI, NULL, 0,
				      datagram_sent, datagram_received, NULL, 0);
	if (IS_ERR(agent))
		return PTR_ERR(agent);

	header.tid = cpu_to_be64((u64)agent->hi_tid << 32 | get_random_u32());
	header.attr_id = cpu_to_be16(attribute);
	header.attr_mod = cpu_to_be32(modifier);
	err = exchange(agent, &header);
	ib_unregister_mad_agent(agent);
	return err;
}

static int move_qp(enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask;

	return ib_cm_init_qp_attr(cm_id, &attr, &mask) ?:
		       ib_modify_qp(qp, &attr, mask);
}

static int cm_event(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	int err;

	switch (event->event) {
	case IB_CM_REP_RECEIVED:
		err = move_qp(IB_QPS_INIT)	  ?:
			      move_qp(IB_QPS_RTR) ?:
			      move_qp(IB_QPS_RTS) ?:
						    ib_send_cm_rtu(id, NULL, 0);
		report(event->private_data, 52, err ? "failed " : "accepted ");
		break;
	case IB_CM_REJ_RECEIVED:
		report(event->private_data, 32, "rejected %x ",
		       event->param.rej_rcvd.reason);
		break;
	case IB_CM_REQ_ERROR:
		report(NULL, 0, "silence");
		break;
	case IB_CM_DREQ_RECEIVED:
		WRITE_ONCE(closed, true);
		ib_send_cm_drep(id, NULL, 0);
		return 0;
	default:
		return 0;
	}
	complete(&answered);
	return 0;
}

static int disconnect(const char *args)
{
	if (!IS_ERR_OR_NULL(cm_id))
		ib_destroy_cm_id(cm_id);
	if (!IS_ERR_OR_NULL(qp))
		ib_destroy_qp(qp);
	if (!IS_ERR_OR_NULL(cq))
		ib_free_cq(cq);
	cm_id = NULL;
	qp = NULL;
	cq = NULL;
	closed = false;
	report(NULL, 0, "disconnected");
	return 0;
}

static int create_queues(void)
{
	struct ib_qp_init_attr attr = {
		.cap = { 4, 4, 1, 1 },
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.qp_type = IB_QPT_RC,
	};

	cq = ib_alloc_cq(ibdev, NULL, 8, 0, IB_POLL_DIRECT);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	attr.send_cq = cq;
	attr.recv_cq = cq;
	qp = ib_create_qp(pd, &attr);
	if (IS_ERR(qp))
		return PTR_ERR(qp);
	cm_id = ib_create_cm_id(ibdev, cm_event, NULL);
	return PTR_ERR_OR_ZERO(cm_id);
}

static int connect(const char *args)
{
	struct ib_cm_req_param request = {
		.primary_path = &path,
		.ppath_sgid_attr = own_gid,
		.qp_type = IB_QPT_RC,
		.starting_psn = (u16)get_random_u32(),
		.private_data = memory->out,
		.responder_resources = READS_ALLOWED,
		.remote_cm_response_timeout = CM_TIMEOUT,
		.local_cm_response_timeout = CM_TIMEOUT,
		.retry_count = 7,
		.rnr_retry_count = 7,
		.max_cm_retries = 5,
	};
	int err, skip, length;
	u64 service;

	if (sscanf(args, "%llx %n", &service, &skip) != 1)
		return -EINVAL;
	length = parse_bytes(args + skip, memory->out, MESSAGE_SIZE);
	disconnect(NULL);
	err = length < 0 ? length : create_queues();
	if (err)
		return err;

	request.service_id = cpu_to_be64(service);
	request.private_data_len = length;
	request.qp_num = qp->qp_num;
	err = ib_send_cm_req(cm_id, &request);
	if (!err)
		wait_for_completion(&answered);
	return err;
}

static int await_message(void)
{
	struct ib_wc wc;
	int waited;

	for (waited = 0; waited < PATIENCE_MS; waited += 20) {
		while (ib_poll_cq(cq, 1, &wc) > 0) {
			if (wc.status) {
				closed = true;
			} else if (wc.opcode == IB_WC_RECV) {
				report(memory->in, wc.byte_len, "%s", "");
				return 0;
			}
		}
		if (READ_ONCE(closed)) {
			report(NULL, 0, "closed");
			return 0;
		}
		msleep(20);
	}
	return -ETIMEDOUT;
}

static int send(const char *args)
{
	int length = parse_bytes(args, memory->out, MESSAGE_SIZE);
	u32 lkey = pd->local_dma_lkey;
	struct ib_sge in = { (uintptr_t)memory->in, MESSAGE_SIZE, lkey };
	struct ib_sge out = { (uintptr_t)memory->out, length, lkey };
	struct ib_recv_wr receive = { .sg_list = &in, .num_sge = 1 };
	struct ib_send_wr message = {
		.opcode = IB_WR_SEND,
		.sg_list = &out,
		.num_sge = 1,
	};

	if (length < 0 || IS_ERR_OR_NULL(cm_id))
		return -EINVAL;
	return ib_post_recv(qp, &receive, NULL)		?:
		       ib_post_send(qp, &message, NULL) ?:
							  await_message();
}

static int run_step(const char *step, const struct kernel_param *kp)
{
	static const struct {
		const char *verb;
		int (*run)(const char *args);
	} steps[] = {
		{ "ask ", ask },
		{ "connect ", connect },
		{ "send ", send },
		{ "disconnect", disconnect },
	};
	int i;

	reinit_completion(&answered);
	for (i = 0; memory && i < ARRAY_SIZE(steps); i++)
		if (str_has_prefix(step, steps[i].verb))
			return steps[i].run(step + strlen(steps[i].verb));
	return -EINVAL;
}

static int show_result(char *buffer, const struct kernel_param *kp)
{
	return sysfs_emit(buffer, "%s\n", result);
}

module_param_call(step, run_step, show_result, NULL, 0600);
MODULE_PARM_DESC(step, "Runs a step, and shows its result");

/* Over IPv4, ib_mad would not match a reply with its request. */
static bool parse_gid(const char *address, union ib_gid *gid)
{
	return address && in6_pton(address, -1, gid->raw, -1, NULL);
}

static int build_path(void)
{
	path.rec_type = SA_PATH_REC_TYPE_ROCE_V2;
	if (!parse_gid(source, &path.sgid) || !parse_gid(target, &path.dgid) ||
	    !target_mac || !mac_pton(target_mac, path.roce.dmac))
		return -EINVAL;
	path.roce.route_resolved = true;
	path.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	path.hop_limit = 64;
	path.reversible = 1;
	path.mtu = IB_MTU_4096;
	path.packet_life_time = 16;
	return 0;
}

static int __init initiator_init(void)
{
	struct net_device *netdev;
	int err = build_path();

	if (err)
		return err;
	netdev = dev_get_by_name(&init_net, "eth0");
	ibdev = netdev ? ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE) : NULL;
	dev_put(netdev);
	if (!ibdev)
		return -ENODEV;
	own_gid = rdma_find_gid(ibdev, &path.sgid, IB_GID_TYPE_ROCE_UDP_ENCAP,
				NULL);
	err = PTR_ERR_OR_ZERO(own_gid);
	if (err)
		goto put_device;
	pd = ib_alloc_pd(ibdev, 0);
	err = PTR_ERR_OR_ZERO(pd);
	if (err)
		goto put_gid;

	memory = kzalloc(sizeof(*memory), GFP_KERNEL);
	if (memory)
		return 0;

	err = -ENOMEM;
	ib_dealloc_pd(pd);
put_gid:
	rdma_put_gid_attr(own_gid);
put_device:
	ib_device_put(ibdev);
	return err;
}

static void __exit initiator_exit(void)
{
	disconnect(NULL);
	kfree(memory);
	ib_dealloc_pd(pd);
	rdma_put_gid_attr(own_gid);
	ib_device_put(ibdev);
}

module_init(initiator_init);
module_exit(initiator_exit);

MODULE_DESCRIPTION("Strait: IB CM and discovery without a subnet manager, for tests");
MODULE_LICENSE("GPL");
