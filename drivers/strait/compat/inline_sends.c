// SPDX-License-Identifier: GPL-2.0
/*
 * From Linux 6.4 to 6.9, and in EL 9, Soft-RoCE takes the data of an inline send
 * from the wrong address, and sends that. No header shows which kernel has the
 * fix, so the adapter sends a datagram to itself.
 */
#include <linux/iopoll.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_verbs.h>

#include "compat-kernel.h"

#define PORT 1 /* Soft-RoCE has no other */
#define QKEY 1
#define MESSAGE "sent inline"

struct datagram {
	struct ib_grh header;
	char text[sizeof(MESSAGE)];
};

static int make_ready(struct ib_qp *qp)
{
	struct ib_qp_attr init = {
		.qp_state = IB_QPS_INIT,
		.port_num = PORT,
		.qkey = QKEY,
	};
	struct ib_qp_attr rtr = { .qp_state = IB_QPS_RTR };
	struct ib_qp_attr rts = { .qp_state = IB_QPS_RTS };
	int mask = IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY;

	return ib_modify_qp(qp, &init, mask)		   ?:
		       ib_modify_qp(qp, &rtr, IB_QP_STATE) ?:
		       ib_modify_qp(qp, &rts, IB_QP_STATE | IB_QP_SQ_PSN);
}

/* Return: whether it has arrived at @address. */
static bool send_to_self(struct ib_qp *qp, struct ib_ah *ah, char *text,
			 u64 address)
{
	struct ib_sge from = { (uintptr_t)text, sizeof(MESSAGE) };
	struct ib_sge to = { address, sizeof(struct datagram),
			     qp->pd->local_dma_lkey };
	struct ib_recv_wr receive = { .sg_list = &to, .num_sge = 1 };
	struct ib_ud_wr send = {
		.wr.opcode = IB_WR_SEND,
		.wr.send_flags = IB_SEND_INLINE,
		.wr.sg_list = &from,
		.wr.num_sge = 1,
		.ah = ah,
		.remote_qpn = qp->qp_num,
		.remote_qkey = QKEY,
		.port_num = PORT,
	};
	struct ib_wc wc;
	int count;

	if (make_ready(qp) || ib_post_recv(qp, &receive, NULL) ||
	    ib_post_send(qp, &send.wr, NULL))
		return false;
	read_poll_timeout(ib_poll_cq, count, count, 100, USEC_PER_SEC, false,
			  qp->recv_cq, 1, &wc);
	return count == 1 && wc.status == IB_WC_SUCCESS;
}

static bool try_on_queue_pair(struct ib_ah *ah, char *text, u64 address)
{
	struct ib_cq_init_attr size = { .cqe = 2 };
	struct ib_cq *cq = ib_create_cq(ah->device, NULL, NULL, NULL, &size);
	struct ib_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_UD,
		.cap.max_send_wr = 1,
		.cap.max_recv_wr = 1,
		.cap.max_send_sge = 1,
		.cap.max_recv_sge = 1,
		.cap.max_inline_data = sizeof(MESSAGE),
	};
	bool arrived = false;
	struct ib_qp *qp;

	if (IS_ERR(cq))
		return false;
	qp = ib_create_qp(ah->pd, &attr);
	if (!IS_ERR(qp)) {
		arrived = attr.cap.max_inline_data &&
			  send_to_self(qp, ah, text, address);
		ib_destroy_qp(qp);
	}
	ib_destroy_cq(cq);
	return arrived;
}

/* Soft-RoCE needs a route even to itself, which not every GID has. */
static bool try_with_gid(struct ib_pd *pd, int index, char *text, u64 address)
{
	struct rdma_ah_attr attr = { .type = RDMA_AH_ATTR_TYPE_ROCE };
	const struct ib_gid_attr *gid;
	struct ib_ah *ah;
	bool arrived;
	int err;

	gid = rdma_get_gid_attr(pd->device, PORT, index);
	if (IS_ERR(gid))
		return false;
	rdma_ah_set_port_num(&attr, PORT);
	rdma_ah_set_grh(&attr, (union ib_gid *)&gid->gid, 0, index, 1, 0);
	err = rdma_read_gid_l2_fields(gid, NULL, attr.roce.dmac);
	rdma_put_gid_attr(gid);

	ah = err ? ERR_PTR(err) :
		   rdma_create_ah(pd, &attr, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return false;
	arrived = try_on_queue_pair(ah, text, address);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	return arrived;
}

static void try_each_gid(struct ib_pd *pd, char *text, struct datagram *got)
{
	struct ib_device *ibdev = pd->device;
	int index = ibdev->port_data[PORT].immutable.gid_tbl_len;
	u64 address;

	address = ib_dma_map_single(ibdev, got, sizeof(*got), DMA_FROM_DEVICE);
	if (ib_dma_mapping_error(ibdev, address))
		return;
	while (index-- && !try_with_gid(pd, index, text, address))
		;
	ib_dma_unmap_single(ibdev, address, sizeof(*got), DMA_FROM_DEVICE);
}

/* Return: false also if it could not be found out. May sleep. */
bool compat_sends_inline_rightly(struct ib_pd *pd)
{
	struct datagram *got;
	bool right;
	char *text;

	/* It copies the bytes aside, and then sends from a list that it left empty. */
	if (pd->device->ops.driver_id == RDMA_DRIVER_BNXT_RE)
		return false;
	if (!__is_defined(STRAIT_HAVE_VIRT_DMA_PAGE) ||
	    pd->device->ops.driver_id != RDMA_DRIVER_RXE)
		return true;

	/* The wrong address is readable only if the right one is in the direct map. */
	text = kstrdup(MESSAGE, GFP_KERNEL);
	got = kzalloc(sizeof(*got), GFP_KERNEL);
	if (text && got)
		try_each_gid(pd, text, got);
	right = got && !memcmp(got->text, MESSAGE, sizeof(MESSAGE));
	kfree(got);
	kfree(text);
	return right;
}
