// SPDX-License-Identifier: GPL-2.0
/* Unreliable datagrams, which includes QP0 and QP1, and multicast. */
#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>

#include "hca.h"

#define MULTICAST_QPN 0xffffff
#define USE_OWN_QKEY BIT(31)
#define GRH_NEXT_HEADER 0x1b

struct attachment {
	struct list_head link;
	union ib_gid group;
	struct hca_qp *qp;
};

static LIST_HEAD(attachments); /* under hca_mutex */

static void write_grh(struct ib_grh *grh, const struct ib_global_route *route,
		      u32 length)
{
	grh->version_tclass_flow =
		cpu_to_be32(6 << 28 | route->traffic_class << 20 |
			    route->flow_label);
	grh->paylen = cpu_to_be16(length);
	grh->next_hdr = GRH_NEXT_HEADER;
	grh->hop_limit = route->hop_limit;
	grh->sgid.global.subnet_prefix = READ_ONCE(hca->port.gid_prefix);
	grh->sgid.global.interface_id = hca->port_guid;
	grh->dgid = route->dgid;
}

/* A directed route leads out of the port, whatever its LIDs say. */
static void mark_directed_route(struct sk_buff *skb)
{
	struct ib_mad_hdr *mad = hca_payload(skb) + HCA_GRH_SIZE;
	struct hca_header *header = (void *)skb->data;

	if (mad->mgmt_class != IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		return;
	header->flags |= HCA_DIRECTED;
	header->slid = be16_to_cpu(IB_LID_PERMISSIVE);
}

static enum ib_wc_status send_one(struct hca_qp *qp, struct hca_send *send)
{
	bool global = rdma_ah_get_ah_flags(&send->ud.ah) & IB_AH_GRH;
	u16 index = qp->ibqp.qp_type == IB_QPT_GSI ? send->ud.pkey_index :
						     qp->attr.pkey_index;
	struct hca_header header = {
		.opcode = HCA_DATAGRAM,
		.flags = global ? HCA_HAS_GRH : 0,
		.sl = rdma_ah_get_sl(&send->ud.ah),
		.dlid = rdma_ah_get_dlid(&send->ud.ah),
		.pkey = READ_ONCE(hca->pkeys[index]),
		.length = HCA_GRH_SIZE + send->length,
		.src_qp = qp->ibqp.qp_num,
		.dest_qp = send->ud.qp,
		.key = send->ud.qkey & USE_OWN_QKEY ? qp->attr.qkey :
						      send->ud.qkey,
	};
	enum ib_wc_status status;
	struct sk_buff *skb;

	if (send->length > HCA_MTU)
		return IB_WC_LOC_LEN_ERR;
	skb = hca_packet_alloc(&header);
	if (!skb)
		return IB_WC_SUCCESS;

	memset(hca_payload(skb), 0, HCA_GRH_SIZE);
	if (global)
		write_grh(hca_payload(skb), rdma_ah_read_grh(&send->ud.ah),
			  send->length);
	status = hca_gather(qp, send, 0, hca_payload(skb) + HCA_GRH_SIZE,
			    send->length);
	if (status) {
		kfree_skb(skb);
		return status;
	}
	if (qp->ibqp.qp_type == IB_QPT_SMI)
		mark_directed_route(skb);
	hca_packet_send(skb);
	return IB_WC_SUCCESS;
}

void hca_datagrams_send(struct hca_qp *qp)
{
	struct hca_send *send;

	while ((send = hca_next_send(qp))) {
		qp->sq.begun++;
		hca_complete_send(qp, send_one(qp, send));
	}
}

/* QP1 takes all of the port's partitions. Return: an index, or -1. */
static int find_pkey(const struct hca_qp *qp, u16 pkey)
{
	int i;

	for (i = 0; i < HCA_PKEYS; i++)
		if ((qp->ibqp.qp_type == IB_QPT_GSI || i == qp->attr.pkey_index) &&
		    hca_pkeys_match(pkey, READ_ONCE(hca->pkeys[i])))
			return i;
	hca->counters[HCA_BAD_PKEYS]++;
	return -1;
}

static void deliver(struct hca_qp *qp, const struct hca_header *header,
		    void *payload)
{
	bool management = qp->ibqp.qp_type == IB_QPT_SMI;
	int index = management ? 0 : find_pkey(qp, header->pkey);
	struct hca_receive *receive = qp->responder.receive;
	struct ib_wc wc = {
		.byte_len = header->length,
		.src_qp = header->src_qp,
		.slid = header->slid,
		.sl = header->sl,
		.pkey_index = index,
		.wc_flags = header->flags & HCA_HAS_GRH ? IB_WC_GRH : 0,
	};

	if (qp->ibqp.qp_type == IB_QPT_RC || index < 0 ||
	    (qp->attr.qp_state != IB_QPS_RTR && qp->attr.qp_state != IB_QPS_RTS) ||
	    (!management && header->key != qp->attr.qkey) ||
	    !hca_take_receive(qp))
		return;

	wc.status = hca_copy_sges(qp, receive->sge, receive->num_sge, 0, payload,
				  header->length, IB_ACCESS_LOCAL_WRITE);
	hca_complete_receive(qp, &wc);
}

static bool is_lost_on_purpose(const struct hca_header *header,
			       const struct ib_mad_hdr *mad)
{
	unsigned int rtus = hca_switch(lose_rtus);

	if (header->dest_qp != 1 ||
	    header->length < HCA_GRH_SIZE + sizeof(*mad) ||
	    mad->mgmt_class != IB_MGMT_CLASS_CM)
		return false;
	if (!rtus || mad->attr_id != CM_RTU_ATTR_ID)
		return hca_switch(cut_above);
	WRITE_ONCE(hca_switches.lose_rtus, rtus - 1);
	return true;
}

void hca_datagram_receive(const struct hca_header *header, void *payload)
{
	const struct ib_grh *grh = payload;
	struct attachment *attachment;
	struct hca_qp *qp;

	if (header->length < HCA_GRH_SIZE)
		return;
	if (header->dest_qp == MULTICAST_QPN) {
		list_for_each_entry(attachment, &attachments, link)
			if (!memcmp(&attachment->group, &grh->dgid,
				    sizeof(grh->dgid)))
				deliver(attachment->qp, header, payload);
		return;
	}

	qp = hca_qp_find(header->dest_qp);
	if (qp && !is_lost_on_purpose(header, payload + HCA_GRH_SIZE))
		deliver(qp, header, payload);
}

/* With a NULL @group, from all. Under hca_mutex. */
static void detach(struct hca_qp *qp, const union ib_gid *group)
{
	struct attachment *attachment, *next;

	list_for_each_entry_safe(attachment, next, &attachments, link) {
		if (attachment->qp != qp ||
		    (group && memcmp(&attachment->group, group, sizeof(*group))))
			continue;
		list_del(&attachment->link);
		kfree(attachment);
	}
}

void hca_datagrams_detach_all(struct hca_qp *qp)
{
	detach(qp, NULL);
}

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	struct attachment *attachment = kmalloc(sizeof(*attachment), GFP_KERNEL);

	if (!attachment)
		return -ENOMEM;
	attachment->group = *group;
	attachment->qp = to_qp(ibqp);
	mutex_lock(&hca_mutex);
	detach(attachment->qp, group);
	list_add_tail(&attachment->link, &attachments);
	mutex_unlock(&hca_mutex);
	return 0;
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *group, u16 lid)
{
	mutex_lock(&hca_mutex);
	detach(to_qp(ibqp), group);
	mutex_unlock(&hca_mutex);
	return 0;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		     struct ib_udata *udata)
{
	struct hca_ah *ah = container_of(ibah, struct hca_ah, ibah);

	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	return 0;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = container_of(ibah, struct hca_ah, ibah)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops hca_datagram_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.query_ah = query_ah,
	.destroy_ah = destroy_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hca_ah, ibah),
};
