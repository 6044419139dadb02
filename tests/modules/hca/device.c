// SPDX-License-Identifier: GPL-2.0
/*
 * The adapter as ib_core and the tests see it: its limits, its switches, and its
 * death. It exists for as long as the module is loaded.
 */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/utsname.h>
#include <net/addrconf.h>

#include "../strict_dma.h"
#include "hca.h"

/* From the drivers' source, and the usual firmware. */
static const struct hca_profile profiles[] = {
	{
		.name = "mlx4",
		.max_qp_wr = 16351,
		.max_sge = 32,
		.max_pages = 511,
		.max_reads = 128,
		.own_node_guid = true,
	},
	{
		.name = "mlx5",
		.max_qp_wr = 32768,
		.max_sge = 30,
		.max_sgl_rd = 3,
		.max_inline = 828,
		.max_pages = 65536,
		.max_reads = 16,
		.counts_blocks = true,
		.adaptive = true,
		.gaps = true,
		.signatures = true,
	},
};

struct hca *hca;
DEFINE_MUTEX(hca_mutex); /* see hca.h */
DEFINE_SPINLOCK(hca_lock); /* likewise */

struct hca_switches hca_switches = {
	.slots_by_poll = true,
	.hard_interrupts = true,
	.fatal_overflows = true,
	.check_dma = true,
	.spoil_failures = true,
	.moderation_scale = 20,
	.late_us = 200,
	.flip_byte = -1,
};

#define SWITCH(name, type, description)                          \
	module_param_named(name, hca_switches.name, type, 0644); \
	MODULE_PARM_DESC(name, description)

SWITCH(slots_by_poll, bool, "Only polling a completion frees slots");
SWITCH(hard_interrupts, bool, "Call handlers in an interrupt, not a worker");
SWITCH(fatal_overflows, bool, "Warn of a full queue; fail a full CQ");
SWITCH(check_dma, bool, "With bounce, touch only what the adapter owns");
SWITCH(spoil_failures, bool, "Garble the fields of a failed completion");
SWITCH(moderation_scale, uint, "Stretches moderation; 0: no delay");
SWITCH(late_us, uint, "Leave a request and its memory alone for so long");
SWITCH(irdma, bool, "Add the habits of that driver");
SWITCH(virtual_function, bool, "Refuse changes to the port");
SWITCH(lose_rtus, uint, "Drop so many of the RTUs that arrive");
SWITCH(cut_above, uint, "Drop the CM's messages, and all of higher queue pairs");
SWITCH(flip_byte, int, "Damage this byte of the next RDMA data to arrive");

static char *name = "hca0", *cable_name = "eth0", *profile_name = "mlx5";
module_param(name, charp, 0444);
MODULE_PARM_DESC(name, "Of the adapter");
module_param_named(netdev, cable_name, charp, 0444);
MODULE_PARM_DESC(netdev, "The Ethernet interface that stands for the cable");
module_param_named(profile, profile_name, charp, 0444);
MODULE_PARM_DESC(profile, "mlx4 or mlx5");

static bool bounce;
module_param(bounce, bool, 0444);
MODULE_PARM_DESC(bounce, "Map memory by strict_dma.c");

static bool plugged = true;

static int set_cable(const char *value, const struct kernel_param *kp)
{
	int err = hca ? param_set_bool(value, kp) : -ENODEV;

	if (!err)
		hca_link_plug(plugged && !hca->dead);
	return err;
}

module_param_call(cable, set_cable, param_get_bool, &plugged, 0644);
MODULE_PARM_DESC(cable, "Whether it is plugged in");

/* The real drivers then remove the device and add it anew. That is the test's. */
static int set_fatal(const char *value, const struct kernel_param *kp)
{
	if (!hca)
		return -ENODEV;

	mutex_lock(&hca_mutex);
	/* Its connections take requests, and never complete them. It tells nobody. */
	hca->mute = hca_switch(irdma);
	if (!hca->mute) {
		spin_lock_irq(&hca_lock);
		hca->dead = true;
		spin_unlock_irq(&hca_lock);
		hca_qps_fail(NULL);
		hca_raise_port_event(IB_EVENT_DEVICE_FATAL);
	}
	mutex_unlock(&hca_mutex);
	hca_link_plug(false);
	return 0;
}

module_param_call(fatal, set_fatal, NULL, NULL, 0200);
MODULE_PARM_DESC(fatal, "Writing it is an internal error of the adapter");

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	const struct hca_profile *profile = hca->profile;

	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.max_mr_size = U64_MAX,
		.page_size_cap = ~(u64)(SZ_4K - 1),
		.device_cap_flags =
			IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_RC_RNR_NAK_GEN |
			IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID,
		.kernel_cap_flags = IBK_LOCAL_DMA_LKEY,
		.max_qp = SZ_128K,
		.max_qp_wr = profile->max_qp_wr,
		.max_send_sge = profile->max_sge,
		.max_recv_sge = profile->max_sge,
		.max_sge_rd = 30,
		.max_sgl_rd = profile->max_sgl_rd,
		.max_cq = SZ_64K,
		.max_cqe = SZ_4M - 1,
		.max_mr = SZ_512K,
		.max_pd = SZ_32K,
		.max_ah = INT_MAX,
		.max_qp_rd_atom = 16,
		.max_qp_init_rd_atom = profile->max_reads,
		.max_res_rd_atom = SZ_2M,
		.max_mcast_grp = SZ_8K,
		.max_mcast_qp_attach = 240,
		.max_total_mcast_qp_attach = SZ_8K * 240,
		.max_srq = SZ_64K,
		.max_srq_wr = SZ_16K - 1,
		.max_srq_sge = 31,
		.max_fast_reg_page_list_len = profile->max_pages,
		.max_pkeys = HCA_PKEYS,
		.local_ca_ack_delay = 15,
	};
	if (profile->gaps)
		attr->kernel_cap_flags |= IBK_SG_GAPS_REG;
	if (profile->signatures) {
		attr->kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
		attr->max_pi_fast_reg_page_list_len = profile->max_pages / 2;
		attr->sig_prot_cap = IB_PROT_T10DIF_TYPE_1 |
				     IB_PROT_T10DIF_TYPE_2 |
				     IB_PROT_T10DIF_TYPE_3;
		attr->sig_guard_cap = IB_GUARD_T10DIF_CRC | IB_GUARD_T10DIF_CSUM;
	}
	return 0;
}

static int alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return READ_ONCE(hca->dead) ? -EIO : 0;
}

static int dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return 0;
}

static int alloc_ucontext(struct ib_ucontext *context, struct ib_udata *udata)
{
	return 0;
}

/* A program has nothing of ours mapped. */
static void forget_ucontext(struct ib_ucontext *context)
{
}

/* The first four have mlx5's names. */
static const struct rdma_stat_desc counters[HCA_NR_COUNTERS] = {
	[HCA_OUT_OF_BUFFER].name = "out_of_buffer",
	[HCA_OUT_OF_SEQUENCE].name = "out_of_sequence",
	[HCA_DUPLICATE_REQUEST].name = "duplicate_request",
	[HCA_ACK_TIMEOUTS].name = "local_ack_timeout_err",
	[HCA_BAD_PKEYS].name = "bad_pkeys",
	[HCA_SIGNED_BLOCKS].name = "signed_blocks",
};

static struct rdma_hw_stats *alloc_stats(struct ib_device *ibdev, u32 port)
{
	return rdma_alloc_hw_stats_struct(counters, HCA_NR_COUNTERS, 0);
}

static int get_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		     u32 port, int index)
{
	memcpy(stats->value, hca->counters, sizeof(hca->counters));
	return HCA_NR_COUNTERS;
}

struct hca_pd {
	struct ib_pd ibpd;
};

struct hca_ucontext {
	struct ib_ucontext ibucontext;
};

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	/* With these two, the stock ipathverbs provider calls the kernel for all. */
	.driver_id = RDMA_DRIVER_QIB,
	.uverbs_abi_ver = 1,

	.query_device = query_device,
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	.alloc_ucontext = alloc_ucontext,
	.dealloc_ucontext = forget_ucontext,
	.disassociate_ucontext = forget_ucontext,
	.alloc_hw_port_stats = alloc_stats,
	.get_hw_stats = get_stats,
	INIT_RDMA_OBJ_SIZE(ib_pd, hca_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, hca_ucontext, ibucontext),
};

static void describe(struct ib_device *ibdev, const struct net_device *netdev)
{
	/* As Soft-RoCE's, so that a port has one name on both fabrics. */
	addrconf_addr_eui48((u8 *)&hca->port_guid, netdev->dev_addr);
	ibdev->node_guid = hca->port_guid;
	if (hca->profile->own_node_guid)
		ibdev->node_guid ^= cpu_to_be64(0x100);
	snprintf(ibdev->node_desc, sizeof(ibdev->node_desc), "%.32s %.30s",
		 init_utsname()->nodename, name);

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = nr_cpu_ids;
	ibdev->local_dma_lkey = HCA_DMA_LKEY;
	ibdev->use_cq_dim = hca->profile->adaptive;
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_RECV) |
				  BIT_ULL(IB_USER_VERBS_CMD_POST_SRQ_RECV) |
				  BIT_ULL(IB_USER_VERBS_CMD_POLL_CQ) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);

	ib_set_device_ops(ibdev, &device_ops);
	ib_set_device_ops(ibdev, &hca_cq_ops);
	ib_set_device_ops(ibdev, &hca_datagram_ops);
	ib_set_device_ops(ibdev, &hca_memory_ops);
	ib_set_device_ops(ibdev, &hca_port_ops);
	ib_set_device_ops(ibdev, &hca_post_ops);
	ib_set_device_ops(ibdev, &hca_qp_ops);
	if (hca->profile->signatures)
		ib_set_device_ops(ibdev, &hca_signature_ops);
}

static struct net_device *netdev;
static struct device *parent;

static int start(void)
{
	int err;

	describe(&hca->ibdev, netdev);
	hca->ibdev.dev.parent = parent;
	hca->bounces = bounce;
	hca_port_init();

	err = hca_interrupts_start();
	if (err)
		return err;
	err = hca_engine_start();
	if (err)
		goto stop_interrupts;
	err = ib_register_device(&hca->ibdev, name, bounce ? parent : NULL);
	if (err)
		goto stop_engine;
	hca_link_start(netdev);
	return 0;

stop_engine:
	hca_engine_stop();
stop_interrupts:
	hca_interrupts_stop();
	return err;
}

static int __init hca_init(void)
{
	const struct hca_profile *profile = NULL;
	int i, err;

	for (i = 0; i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(profile_name, profiles[i].name))
			profile = &profiles[i];
	if (!profile)
		return -EINVAL;

	netdev = dev_get_by_name(&init_net, cable_name);
	if (!netdev)
		return -ENODEV;
	parent = strict_dma_start();
	err = PTR_ERR_OR_ZERO(parent);
	if (err)
		goto put_netdev;
	hca = ib_alloc_device(hca, ibdev);
	err = -ENOMEM;
	if (!hca)
		goto stop_dma;
	hca->profile = profile;
	err = start();
	if (!err)
		return 0;

	ib_dealloc_device(&hca->ibdev);
stop_dma:
	strict_dma_stop(parent);
put_netdev:
	dev_put(netdev);
	return err;
}

static void __exit hca_exit(void)
{
	ib_unregister_device(&hca->ibdev);
	hca_port_stop();
	hca_link_stop();
	hca_engine_stop();
	hca_interrupts_stop();
	ib_dealloc_device(&hca->ibdev);
	strict_dma_stop(parent);
	dev_put(netdev);
}

module_init(hca_init);
module_exit(hca_exit);

MODULE_DESCRIPTION("Strait: a software InfiniBand adapter, for tests");
MODULE_LICENSE("GPL");
