// SPDX-License-Identifier: GPL-2.0
/*
 * The port, and the subnet management agent through which a manager sets it up.
 * Its state is the PortInfo that the manager reads, under hca_lock.
 */
#include <rdma/ib_mad.h>

#include "hca.h"

#define PHYS_POLLING 2
#define PHYS_LINK_UP 5
#define SPEEDS_UP_TO_QDR 7
#define CLIENT_REREGISTER 0x80
#define SUBNET_TIMEOUT_MASK 0x1f

static struct hca_job trap;
static bool unregistered; /* under hca_mutex */

void hca_raise_port_event(enum ib_event_type type)
{
	struct ib_event event = {
		.device = &hca->ibdev,
		.element.port_num = 1,
		.event = type,
	};

	ib_dispatch_event(&event);
}

static void set_state(enum ib_port_state state)
{
	u8 physical = state == IB_PORT_DOWN ? PHYS_POLLING : PHYS_LINK_UP;

	WRITE_ONCE(hca->port.linkspeed_portstate, SPEEDS_UP_TO_QDR << 4 | state);
	hca->port.portphysstate_linkdown = physical << 4 | PHYS_POLLING;
}

/* Under hca_mutex. The port keeps its LID and its P_Keys. */
void hca_port_set_link(bool up)
{
	enum ib_port_state before;

	spin_lock_irq(&hca_lock);
	before = hca_port_state();
	if (!up || before == IB_PORT_DOWN)
		set_state(up ? IB_PORT_INIT : IB_PORT_DOWN);
	spin_unlock_irq(&hca_lock);
	if (!up && before == IB_PORT_ACTIVE && !hca->dead && !unregistered)
		hca_raise_port_event(IB_EVENT_PORT_ERR);
}

static u16 get_node_info(struct ib_node_info *info)
{
	*info = (struct ib_node_info){
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = RDMA_NODE_IB_CA,
		.num_ports = 1,
		.sys_guid = hca->ibdev.node_guid,
		.node_guid = hca->ibdev.node_guid,
		.port_guid = hca->port_guid,
		.partition_cap = cpu_to_be16(HCA_PKEYS),
		.local_port_num = 1,
	};
	return 0;
}

static u16 set_port_state(enum ib_port_state to)
{
	enum ib_port_state from = hca_port_state();

	if (to == IB_PORT_NOP || to == from)
		return 0;
	if (to == IB_PORT_DOWN) {
		hca_link_retrain();
		return 0;
	}
	if (to != from + 1 || to == IB_PORT_INIT || to > IB_PORT_ACTIVE)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	set_state(to);
	if (to == IB_PORT_ACTIVE)
		hca_raise_port_event(IB_EVENT_PORT_ACTIVE);
	return 0;
}

/* The manager sends the whole structure back, read-only fields and all. */
static u16 set_port_info(const struct ib_port_info *info)
{
	struct ib_port_info *port = &hca->port, old = *port;

	port->gid_prefix = info->gid_prefix;
	WRITE_ONCE(port->lid, info->lid);
	port->sm_lid = info->sm_lid;
	port->mkey_lease_period = info->mkey_lease_period;
	port->neighbormtu_mastersmsl = IB_MTU_4096 << 4 |
				       (info->neighbormtu_mastersmsl & 0xf);
	port->clientrereg_resv_subnetto = info->clientrereg_resv_subnetto &
					  SUBNET_TIMEOUT_MASK;
	port->localphyerrors_overrunerrors = info->localphyerrors_overrunerrors;

	if (port->gid_prefix != old.gid_prefix)
		hca_raise_port_event(IB_EVENT_GID_CHANGE);
	if (port->lid != old.lid)
		hca_raise_port_event(IB_EVENT_LID_CHANGE);
	if (port->sm_lid != old.sm_lid)
		hca_raise_port_event(IB_EVENT_SM_CHANGE);
	if (info->clientrereg_resv_subnetto & CLIENT_REREGISTER)
		hca_raise_port_event(IB_EVENT_CLIENT_REREGISTER);
	return set_port_state(info->linkspeed_portstate & 0xf);
}

static u16 port_info(struct ib_port_info *info, u32 port, bool set)
{
	u16 status = 0;

	if (port > 1)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	if (set)
		status = set_port_info(info);
	*info = hca->port;
	return status;
}

static u16 pkey_table(__be16 *pkeys, u32 block, bool set)
{
	bool changed = false;
	int i;

	if (block)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	for (i = 0; i < HCA_PKEYS; i++) {
		if (set && hca->pkeys[i] != be16_to_cpu(pkeys[i])) {
			WRITE_ONCE(hca->pkeys[i], be16_to_cpu(pkeys[i]));
			changed = true;
		}
		pkeys[i] = cpu_to_be16(hca->pkeys[i]);
	}
	if (changed)
		hca_raise_port_event(IB_EVENT_PKEY_CHANGE);
	return 0;
}

/* Turns the data of a request into that of its answer, and returns the status. */
static u16 answer(struct ib_smp *smp)
{
	bool set = smp->method == IB_MGMT_METHOD_SET;
	u32 modifier = be32_to_cpu(smp->attr_mod);

	if (smp->attr_id == IB_SMP_ATTR_PORT_INFO)
		return port_info((void *)smp->data, (u8)modifier, set);
	if (smp->attr_id == IB_SMP_ATTR_PKEY_TABLE)
		return pkey_table((void *)smp->data, (u16)modifier, set);
	if (smp->attr_id == IB_SMP_ATTR_NODE_INFO && !set)
		return get_node_info((void *)smp->data);
	if (smp->attr_id != IB_SMP_ATTR_NODE_DESC || set)
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	memcpy(smp->data, hca->ibdev.node_desc, sizeof(smp->data));
	return 0;
}

/* Every MAD is offered here first, also from within its sender's post. */
static int process_mad(struct ib_device *ibdev, int mad_flags, u32 port,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *in, struct ib_mad *out,
		       size_t *out_size, u16 *out_pkey_index)
{
	const struct ib_mad_hdr *request = &in->mad_hdr;
	bool directed = request->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	struct ib_smp *smp = (struct ib_smp *)out;
	unsigned long flags;

	if (READ_ONCE(hca->dead))
		return IB_MAD_RESULT_FAILURE;
	if (!directed && request->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED)
		return IB_MAD_RESULT_SUCCESS;
	if (request->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	if (request->method != IB_MGMT_METHOD_GET &&
	    request->method != IB_MGMT_METHOD_SET)
		return IB_MAD_RESULT_SUCCESS;
	if (request->attr_id == IB_SMP_ATTR_SM_INFO &&
	    READ_ONCE(hca->port.cap_mask) & cpu_to_be32(IB_PORT_SM))
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	spin_lock_irqsave(&hca_lock, flags);
	smp->status = cpu_to_be16(answer(smp));
	spin_unlock_irqrestore(&hca_lock, flags);
	smp->method = IB_MGMT_METHOD_GET_RESP;
	if (directed)
		smp->status |= IB_SMP_DIRECTION;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/* Trap 144, by which srp_daemon hears of a target that has come late. */
static void report_capabilities(struct hca_job *job)
{
	static u64 transaction;
	struct hca_header header = {
		.opcode = HCA_DATAGRAM,
		.dlid = be16_to_cpu(READ_ONCE(hca->port.sm_lid)),
		.length = HCA_GRH_SIZE + sizeof(struct ib_smp),
	};
	struct sk_buff *skb = header.dlid ? hca_packet_alloc(&header) : NULL;
	struct ib_mad_notice_attr *notice;
	struct ib_smp *smp;

	if (!skb)
		return;
	memset(hca_payload(skb), 0, header.length);
	smp = hca_payload(skb) + HCA_GRH_SIZE;
	smp->base_version = IB_MGMT_BASE_VERSION;
	smp->mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	smp->class_version = 1;
	smp->method = IB_MGMT_METHOD_TRAP;
	smp->tid = cpu_to_be64(++transaction);
	smp->attr_id = IB_SMP_ATTR_NOTICE;

	notice = (void *)smp->data;
	notice->generic_type = IB_NOTICE_TYPE_INFO;
	notice->prod_type_lsb = IB_NOTICE_PROD_CA;
	notice->trap_num = IB_NOTICE_TRAP_CAP_MASK_CHG;
	notice->issuer_lid = cpu_to_be16(hca_lid());
	notice->details.ntc_144.lid = notice->issuer_lid;
	notice->details.ntc_144.new_cap_mask = READ_ONCE(hca->port.cap_mask);
	hca_packet_send(skb);
}

static int modify_port(struct ib_device *ibdev, u32 port, int mask,
		       struct ib_port_modify *change)
{
	u32 old, new;

	if (hca_switch(virtual_function))
		return -EPERM;
	if (READ_ONCE(hca->dead))
		return -EIO;

	spin_lock_irq(&hca_lock);
	old = be32_to_cpu(hca->port.cap_mask);
	new = (old | change->set_port_cap_mask) & ~change->clr_port_cap_mask;
	WRITE_ONCE(hca->port.cap_mask, cpu_to_be32(new));
	spin_unlock_irq(&hca_lock);
	if (new != old)
		hca_schedule(&trap, ktime_get());
	return 0;
}

static int query_port(struct ib_device *ibdev, u32 port,
		      struct ib_port_attr *attr)
{
	const struct ib_port_info *info = &hca->port;
	unsigned long flags;

	spin_lock_irqsave(&hca_lock, flags);
	*attr = (struct ib_port_attr){
		.state = hca_port_state(),
		.phys_state = info->portphysstate_linkdown >> 4,
		.lid = be16_to_cpu(info->lid),
		.sm_lid = be16_to_cpu(info->sm_lid),
		.sm_sl = info->neighbormtu_mastersmsl & 0xf,
		.subnet_timeout = info->clientrereg_resv_subnetto,
		.port_cap_flags = be32_to_cpu(info->cap_mask),
		.max_mtu = IB_MTU_4096,
		.active_mtu = IB_MTU_4096,
		.gid_tbl_len = 1,
		.pkey_tbl_len = HCA_PKEYS,
		.max_msg_sz = SZ_1G,
		.max_vl_num = 1,
		.active_width = IB_WIDTH_4X,
		.active_speed = IB_SPEED_QDR,
	};
	spin_unlock_irqrestore(&hca_lock, flags);
	return 0;
}

static int get_port_immutable(struct ib_device *ibdev, u32 port,
			      struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = HCA_PKEYS;
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static int query_gid(struct ib_device *ibdev, u32 port, int index,
		     union ib_gid *gid)
{
	gid->global.subnet_prefix = READ_ONCE(hca->port.gid_prefix);
	gid->global.interface_id = hca->port_guid;
	return index ? -EINVAL : 0;
}

static int query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index >= HCA_PKEYS)
		return -EINVAL;
	*pkey = READ_ONCE(hca->pkeys[index]);
	return 0;
}

const struct ib_device_ops hca_port_ops = {
	.process_mad = process_mad,
	.modify_port = modify_port,
	.query_port = query_port,
	.get_port_immutable = get_port_immutable,
	.query_gid = query_gid,
	.query_pkey = query_pkey,
};

/* If the MTUs or the lanes differed from their limits, opensm would retrain. */
void hca_port_init(void)
{
	hca->port = (struct ib_port_info){
		.gid_prefix = cpu_to_be64(0xfe80000000000000ULL),
		.cap_mask =
			cpu_to_be32(IB_PORT_TRAP_SUP | IB_PORT_CLIENT_REG_SUP |
				    IB_PORT_SYS_IMAGE_GUID_SUP |
				    IB_PORT_CAP_MASK_NOTICE_SUP),
		.local_port_num = 1,
		.link_width_enabled = IB_WIDTH_1X | IB_WIDTH_4X,
		.link_width_supported = IB_WIDTH_1X | IB_WIDTH_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeedactive_enabled = IB_SPEED_QDR << 4 | SPEEDS_UP_TO_QDR,
		.neighbormtu_mastersmsl = IB_MTU_4096 << 4,
		.inittypereply_mtucap = IB_MTU_4096,
		.vlcap_inittype = 1 << 4,
		.operationalvl_pei_peo_fpi_fpo = 1 << 4,
		.guid_cap = 1,
		.clientrereg_resv_subnetto = 18,
		.resv_resptimevalue = 16,
	};
	set_state(IB_PORT_DOWN);
	hca->pkeys[0] = IB_DEFAULT_PKEY_FULL;
	hca_job_init(&trap, report_capabilities);
}

/* ib_core has let go of the adapter, and must get no more events. */
void hca_port_stop(void)
{
	mutex_lock(&hca_mutex);
	unregistered = true;
	mutex_unlock(&hca_mutex);
}
