// SPDX-License-Identifier: GPL-2.0
/*
 * Makes Soft-RoCE as demanding as an mlx4 or an mlx5 adapter, from below the
 * verbs, so that Strait runs the code that it would run on one. What the real
 * adapter would fail on raises a warning. Sizes are smaller than the real ones,
 * which Strait never reaches.
 *
 * There is no way back: delete the adapter, and then unload this.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <rdma/ib_verbs.h>

#include "strict_dma.h"

struct profile {
	const char *name;
	bool has_inline;
	u32 read_sges;
	u32 unregistered_read_sges; /* beyond it rdma_rw registers; 0: never */
	u32 vectors; /* 0: as many as there are */
	u32 largest_send_queue; /* whatever max_qp_wr says */
	u32 largest_cq; /* whatever max_cqe says */
	bool adaptive;
};

static const struct profile profiles[] = {
	{ "mlx4", false, 2, 0, 0, U32_MAX, 8191, false },
	{ "mlx5", true, 30, 3, 1, 128, U32_MAX, true },
};

static char *name;
module_param_named(profile, name, charp, 0444);
MODULE_PARM_DESC(profile, "mlx4 or mlx5");

static unsigned int last_count, last_period, moderations;
module_param(last_count, uint, 0444);
MODULE_PARM_DESC(last_count, "Of the last moderation that was set");
module_param(last_period, uint, 0444);
MODULE_PARM_DESC(last_period, "Of the same");
module_param(moderations, uint, 0444);
MODULE_PARM_DESC(moderations, "How many have been set");

static unsigned int linger_ms;
module_param(linger_ms, uint, 0644);
MODULE_PARM_DESC(linger_ms, "Keep the CPU after each notification of Strait");

static int node = NUMA_NO_NODE;
module_param(node, int, 0444);
MODULE_PARM_DESC(node, "The adapter's NUMA node");

static const struct profile *profile;
static struct device *real_parent;
static struct device *dma_device;
static struct ib_device *adapter;
static typeof(adapter->ops) real;
static ib_comp_handler real_handler;
static DEFINE_PER_CPU(struct ib_cq *, notifying);

#ifndef HAVE_CQ_BUNDLE
#define uverbs_attr_bundle ib_udata
#endif

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *user)
{
	if (WARN_ON(attr->comp_vector >= cq->device->num_comp_vectors))
		return -EINVAL;
	if (attr->cqe > profile->largest_cq)
		return -ENOMEM;
	return real.create_cq(cq, attr, user);
}

static int modify_cq(struct ib_cq *cq, u16 count, u16 period)
{
	/* It is a command to the firmware. */
	WARN_ON_ONCE(!preemptible());
	WRITE_ONCE(last_count, count);
	WRITE_ONCE(last_period, period);
	WRITE_ONCE(moderations, moderations + 1);
	return 0;
}

static void notify_and_linger(struct ib_cq *cq, void *context)
{
	this_cpu_write(notifying, cq);
	real_handler(cq, context);
	mdelay(READ_ONCE(linger_ms));
	this_cpu_write(notifying, NULL);
}

/* Only Strait arms a queue that is polled directly. */
static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	if (READ_ONCE(linger_ms) && cq->poll_ctx == IB_POLL_DIRECT &&
	    cq->comp_handler != notify_and_linger) {
		real_handler = cq->comp_handler;
		cq->comp_handler = notify_and_linger;
	}
	return real.req_notify_cq(cq, flags);
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	int cpu, err = real.destroy_cq(cq, udata);

	for_each_possible_cpu(cpu)
		WARN_ONCE(READ_ONCE(per_cpu(notifying, cpu)) == cq,
			  "a queue is freed during its notification\n");
	return err;
}

static int create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr,
		     struct ib_udata *udata)
{
	/* What rdma_rw adds for its contexts is left out of the limit. */
	bool limited = attr->qp_type == IB_QPT_RC && !attr->cap.max_rdma_ctxs;
	int err;

	if (limited && attr->cap.max_send_wr > profile->largest_send_queue)
		return -ENOMEM;
	err = real.create_qp(qp, attr, udata);
	if (!profile->has_inline)
		attr->cap.max_inline_data = 0;
	return err;
}

static void check_sges(struct ib_qp *qp, const struct ib_sge *sges, int count,
		       enum dma_data_direction dir)
{
	if (qp && qp->qp_type != IB_QPT_RC)
		return;

	for (; count--; sges++) {
		WARN_ONCE(!sges->length, "an empty SGE means 2 GiB\n");
		/* Any other key is that of a registration. */
		if (!qp || sges->lkey == qp->pd->local_dma_lkey)
			WARN_ONCE(!strict_dma_allows(sges->addr, sges->length,
						     dir),
				  "the adapter may not use this memory\n");
	}
}

static void check_send(struct ib_qp *qp, const struct ib_send_wr *wr)
{
	if (wr->send_flags & IB_SEND_INLINE) {
		WARN_ONCE(!profile->has_inline, "there are no inline sends\n");
		WARN_ONCE(strict_dma_is_mapped(wr->sg_list->addr),
			  "an inline send has a DMA address\n");
	} else if (wr->opcode == IB_WR_RDMA_READ) {
		WARN_ONCE(wr->num_sge > profile->read_sges,
			  "a READ has too many SGEs\n");
		check_sges(qp, wr->sg_list, wr->num_sge, DMA_FROM_DEVICE);
	} else if (wr->opcode != IB_WR_REG_MR && wr->opcode != IB_WR_LOCAL_INV) {
		check_sges(qp, wr->sg_list, wr->num_sge, DMA_TO_DEVICE);
	}
}

static int post_send(struct ib_qp *qp, const struct ib_send_wr *first,
		     const struct ib_send_wr **bad)
{
	const struct ib_send_wr *wr;

	for (wr = first; wr; wr = wr->next)
		check_send(qp, wr);
	return real.post_send(qp, first, bad);
}

static int post_recv(struct ib_qp *qp, const struct ib_recv_wr *first,
		     const struct ib_recv_wr **bad)
{
	const struct ib_recv_wr *wr;

	for (wr = first; wr; wr = wr->next)
		check_sges(qp, wr->sg_list, wr->num_sge, DMA_FROM_DEVICE);
	return real.post_recv(qp, first, bad);
}

static int post_srq_recv(struct ib_srq *srq, const struct ib_recv_wr *first,
			 const struct ib_recv_wr **bad)
{
	const struct ib_recv_wr *wr;

	for (wr = first; wr; wr = wr->next)
		check_sges(NULL, wr->sg_list, wr->num_sge, DMA_FROM_DEVICE);
	return real.post_srq_recv(srq, first, bad);
}

static int add_device(struct ib_device *ibdev)
{
	if (adapter || !ib_uses_virt_dma(ibdev))
		return -EOPNOTSUPP;
	__module_get(THIS_MODULE);
	adapter = ibdev;
	real = ibdev->ops;

	real_parent = ibdev->dev.parent;
	if (node != NUMA_NO_NODE) {
		set_dev_node(dma_device, node);
		ibdev->dev.parent = dma_device;
	}
	ibdev->dma_device = dma_device;
	ibdev->attrs.max_sge_rd = profile->read_sges;
	ibdev->attrs.max_sgl_rd = profile->unregistered_read_sges;
	ibdev->num_comp_vectors = profile->vectors ?: ibdev->num_comp_vectors;
	ibdev->use_cq_dim = profile->adaptive;
	ibdev->ops.create_cq = create_cq;
	ibdev->ops.modify_cq = modify_cq;
	ibdev->ops.req_notify_cq = req_notify_cq;
	ibdev->ops.destroy_cq = destroy_cq;
	ibdev->ops.create_qp = create_qp;
	ibdev->ops.post_send = post_send;
	ibdev->ops.post_recv = post_recv;
	ibdev->ops.post_srq_recv = post_srq_recv;
	return 0;
}

static void remove_device(struct ib_device *ibdev, void *data)
{
	ibdev->dev.parent = real_parent;
	adapter = NULL;
	module_put(THIS_MODULE);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

static int __init adapter_init(void)
{
	int i, err;

	for (i = 0; name && i < ARRAY_SIZE(profiles); i++)
		if (!strcmp(name, profiles[i].name))
			profile = &profiles[i];
	if (!profile)
		return -EINVAL;

	dma_device = strict_dma_start();
	if (IS_ERR(dma_device))
		return PTR_ERR(dma_device);
	err = ib_register_client(&client);
	if (err)
		strict_dma_stop(dma_device);
	return err;
}

static void __exit adapter_exit(void)
{
	ib_unregister_client(&client);
	strict_dma_stop(dma_device);
}

module_init(adapter_init);
module_exit(adapter_exit);

MODULE_DESCRIPTION("Strait: the limits of real adapters, for tests on Soft-RoCE");
MODULE_LICENSE("GPL");
