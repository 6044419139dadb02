// SPDX-License-Identifier: GPL-2.0
/*
 * Completion queues, with the habits of mlx4 and mlx5: a queue holds exactly what
 * was asked for, arming one that is not empty interrupts, and polling is what
 * frees the slots of work requests.
 */
#include "hca.h"

#ifndef HAVE_CQ_BUNDLE
#define uverbs_attr_bundle ib_udata
#endif

static struct hca_cqe *entry_at(struct hca_cq *cq, u32 position)
{
	return &cq->entries[(cq->first + position) % cq->ibcq.cqe];
}

static void interrupt(struct hca_cq *cq)
{
	/* A dead adapter's driver calls the handlers itself, and only once. */
	if (!cq->armed || hca->dead)
		return;
	cq->armed = false;
	hca_raise(&cq->completion);
}

static void end_moderation(struct hca_job *job)
{
	spin_lock_irq(&hca_lock);
	interrupt(container_of(job, struct hca_cq, moderation));
	spin_unlock_irq(&hca_lock);
}

static void interrupt_in_time(struct hca_cq *cq)
{
	u64 us = (u64)cq->moderation_us * hca_switch(moderation_scale);

	if (!cq->armed || !cq->used)
		return;
	if (us && (!cq->moderation_count || cq->used < cq->moderation_count))
		hca_schedule(&cq->moderation, ktime_add_us(ktime_get(), us));
	else
		interrupt(cq);
}

static void report_completion(struct hca_notice *notice)
{
	struct ib_cq *ibcq =
		&container_of(notice, struct hca_cq, completion)->ibcq;

	if (ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
}

static void report_error(struct hca_notice *notice)
{
	struct ib_cq *ibcq = &container_of(notice, struct hca_cq, error)->ibcq;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

static void free_slots(const struct hca_cqe *cqe)
{
	struct hca_qp *qp = to_qp(cqe->wc.qp);

	if (cqe->is_receive)
		qp->rq->taken--;
	else if (hca_before(qp->sq.freed, cqe->send_index + 1))
		qp->sq.freed = cqe->send_index + 1;
}

/* In the engine. */
void hca_cq_add(struct hca_qp *qp, struct hca_cqe *cqe)
{
	struct hca_cq *cq =
		to_cq(cqe->is_receive ? qp->ibqp.recv_cq : qp->ibqp.send_cq);
	bool overruns = false;

	cqe->wc.qp = &qp->ibqp;
	cqe->wc.port_num = 1;
	if (cqe->wc.status != IB_WC_SUCCESS && hca_switch(spoil_failures)) {
		cqe->wc.opcode = cqe->is_receive ? IB_WC_SEND : IB_WC_RECV;
		cqe->wc.byte_len = 0xdeadbeef;
	}

	spin_lock_irq(&hca_lock);
	if (cq->used < cq->ibcq.cqe && !cq->overrun) {
		*entry_at(cq, cq->used++) = *cqe;
		interrupt_in_time(cq);
	} else {
		free_slots(cqe);
		overruns = !cq->overrun && hca_switch(fatal_overflows);
		cq->overrun |= overruns;
	}
	spin_unlock_irq(&hca_lock);

	if (WARN(overruns, "a CQ of %d entries has overrun\n", cq->ibcq.cqe)) {
		hca_raise(&cq->error);
		hca_qps_fail(&cq->ibcq);
	}
}

/* Its completions point at it. */
void hca_cq_forget_qp(struct ib_cq *ibcq, struct hca_qp *qp)
{
	struct hca_cq *cq = to_cq(ibcq);
	u32 i, kept = 0;

	spin_lock_irq(&hca_lock);
	for (i = 0; i < cq->used; i++) {
		if (entry_at(cq, i)->wc.qp == &qp->ibqp)
			free_slots(entry_at(cq, i));
		else
			*entry_at(cq, kept++) = *entry_at(cq, i);
	}
	cq->used = kept;
	spin_unlock_irq(&hca_lock);
}

/*
 * ib_free_cq() stops its own poller before it tells the driver, and a late
 * interrupt would start that again. So such a queue has its interrupts when a
 * queue pair leaves it. One that its consumer polls gets no such help.
 */
void hca_cq_settle(struct ib_cq *ibcq)
{
	struct hca_cq *cq = to_cq(ibcq);

	if (ibcq->poll_ctx == IB_POLL_DIRECT)
		return;
	mutex_lock(&hca_mutex);
	if (hca_cancel(&cq->moderation))
		end_moderation(&cq->moderation);
	mutex_unlock(&hca_mutex);
	hca_notice_await(&cq->completion);
}

static int poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc)
{
	struct hca_cq *cq = to_cq(ibcq);
	unsigned long flags;
	int i;

	spin_lock_irqsave(&hca_lock, flags);
	for (i = 0; i < count && cq->used; i++) {
		wc[i] = entry_at(cq, 0)->wc;
		free_slots(entry_at(cq, 0));
		cq->first = (cq->first + 1) % ibcq->cqe;
		cq->used--;
	}
	spin_unlock_irqrestore(&hca_lock, flags);
	return i;
}

static int req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags wanted)
{
	struct hca_cq *cq = to_cq(ibcq);
	unsigned long flags;

	spin_lock_irqsave(&hca_lock, flags);
	cq->armed = true;
	interrupt_in_time(cq);
	spin_unlock_irqrestore(&hca_lock, flags);
	return 0;
}

static int modify_cq(struct ib_cq *ibcq, u16 count, u16 us)
{
	struct hca_cq *cq = to_cq(ibcq);

	/* It is a command to the firmware. */
	might_sleep();
	if (READ_ONCE(hca->dead))
		return -EIO;

	spin_lock_irq(&hca_lock);
	cq->moderation_count = count;
	cq->moderation_us = us;
	spin_unlock_irq(&hca_lock);
	return 0;
}

static int create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *user)
{
	struct hca_cq *cq = to_cq(ibcq);

	if (READ_ONCE(hca->dead))
		return -EIO;
	if (attr->flags)
		return -EOPNOTSUPP;
	if (!attr->cqe || attr->cqe > ibcq->device->attrs.max_cqe ||
	    attr->comp_vector >= ibcq->device->num_comp_vectors)
		return -EINVAL;

	cq->entries =
		kvmalloc_array(attr->cqe, sizeof(*cq->entries), GFP_KERNEL);
	if (!cq->entries)
		return -ENOMEM;
	ibcq->cqe = attr->cqe;
	hca_job_init(&cq->moderation, end_moderation);
	hca_notice_init(&cq->completion, attr->comp_vector, report_completion);
	hca_notice_init(&cq->error, 0, report_error);
	return 0;
}

static int destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct hca_cq *cq = to_cq(ibcq);

	mutex_lock(&hca_mutex);
	hca_cancel(&cq->moderation);
	mutex_unlock(&hca_mutex);
	hca_notice_await(&cq->completion);
	hca_notice_await(&cq->error);
	kvfree(cq->entries);
	return 0;
}

const struct ib_device_ops hca_cq_ops = {
	.create_cq = create_cq,
	.modify_cq = modify_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, hca_cq, ibcq),
};
