// SPDX-License-Identifier: GPL-2.0
/*
 * Work requests, from their post to their completion. A queue takes exactly as
 * many as were asked for, where real ones are rounded up by luck.
 */
#include "hca.h"

#define DRAIN_INTERVAL (HZ / 50)

static int overflow(const char *queue, u32 size, bool user)
{
	WARN_ONCE(!user && hca_switch(fatal_overflows),
		  "a %s queue of %u entries has overflowed\n", queue, size);
	return -ENOMEM;
}

/* Receives */

static struct hca_receive *receive_at(struct hca_receive_queue *rq, u32 position)
{
	struct hca_receive *receive;

	return rq->ring + (rq->first + position) % rq->size *
				  struct_size(receive, sge, rq->max_sge);
}

int hca_rq_init(struct hca_receive_queue *rq, u32 size, u32 max_sge)
{
	struct hca_receive *receive;

	rq->size = size;
	rq->max_sge = max_sge;
	rq->ring = kvmalloc_array(size, struct_size(receive, sge, max_sge),
				  GFP_KERNEL);
	return rq->ring ? 0 : -ENOMEM;
}

static int add_receive(struct hca_receive_queue *rq,
		       const struct ib_recv_wr *wr, bool user)
{
	struct hca_receive *receive;

	if (wr->num_sge < 0 || wr->num_sge > rq->max_sge)
		return -EINVAL;
	if ((hca_switch(slots_by_poll) ? rq->taken : rq->waiting) >= rq->size)
		return overflow("receive", rq->size, user);

	receive = receive_at(rq, rq->waiting++);
	rq->taken++;
	receive->wr_id = wr->wr_id;
	receive->num_sge = wr->num_sge;
	memcpy(receive->sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	return 0;
}

static int add_receives(struct hca_receive_queue *rq,
			const struct ib_recv_wr *wr,
			const struct ib_recv_wr **bad, bool user)
{
	for (; wr; wr = wr->next) {
		int err = hca->dead ? -EIO : add_receive(rq, wr, user);

		if (err) {
			*bad = wr;
			return err;
		}
	}
	return 0;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad)
{
	struct hca_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&hca_lock, flags);
	err = add_receives(&qp->own_rq, wr, bad, qp->user);
	if (qp->attr.qp_state == IB_QPS_ERR)
		hca_schedule(&qp->job, ktime_get());
	spin_unlock_irqrestore(&hca_lock, flags);
	return err;
}

/* Makes the oldest receive the responder's. Return: false if there is none. */
bool hca_take_receive(struct hca_qp *qp)
{
	struct hca_receive_queue *rq = qp->rq;

	spin_lock_irq(&hca_lock);
	qp->responder.has_receive = rq->waiting;
	if (rq->waiting) {
		struct hca_receive *oldest = receive_at(rq, 0);

		qp->responder.receive->wr_id = oldest->wr_id;
		qp->responder.receive->num_sge = oldest->num_sge;
		memcpy(qp->responder.receive->sge, oldest->sge,
		       oldest->num_sge * sizeof(*oldest->sge));
		rq->first = (rq->first + 1) % rq->size;
		rq->waiting--;
	}
	spin_unlock_irq(&hca_lock);
	return qp->responder.has_receive;
}

void hca_complete_receive(struct hca_qp *qp, struct ib_wc *wc)
{
	struct hca_cqe cqe = { .wc = *wc, .is_receive = true };

	cqe.wc.wr_id = qp->responder.receive->wr_id;
	cqe.wc.opcode = IB_WC_RECV;
	qp->responder.has_receive = false;
	hca_cq_add(qp, &cqe);
}

/* Shared receives */

static struct hca_receive_queue *queue_of(struct ib_srq *ibsrq)
{
	return &container_of(ibsrq, struct hca_srq, ibsrq)->rq;
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
		      struct ib_udata *udata)
{
	const struct ib_device_attr *limits = &ibsrq->device->attrs;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (init->attr.max_wr > limits->max_srq_wr ||
	    init->attr.max_sge > limits->max_srq_sge)
		return -EINVAL;
	return hca_rq_init(queue_of(ibsrq), init->attr.max_wr,
			   init->attr.max_sge);
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	kvfree(queue_of(ibsrq)->ring);
	return 0;
}

static int post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad)
{
	unsigned long flags;
	int err;

	spin_lock_irqsave(&hca_lock, flags);
	err = add_receives(queue_of(ibsrq), wr, bad, ibsrq->uobject);
	spin_unlock_irqrestore(&hca_lock, flags);
	return err;
}

/* Sends */

static int describe_data(struct hca_qp *qp, struct hca_send *send,
			 const struct ib_send_wr *wr)
{
	bool is_inline = wr->send_flags & IB_SEND_INLINE;
	int i;

	if (wr->num_sge < 0 || wr->num_sge > qp->attr.cap.max_send_sge ||
	    (wr->opcode == IB_WR_RDMA_READ &&
	     (is_inline || wr->num_sge > hca->ibdev.attrs.max_sge_rd)))
		return -EINVAL;

	WARN_ONCE(hca_switch(irdma) && !wr->num_sge && wr->sg_list &&
			  wr->sg_list->length,
		  "the first SGE counts even in an empty request\n");
	send->num_sge = wr->num_sge;
	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		WARN_ONCE(!sge->length && !qp->user &&
				  qp->ibqp.qp_type == IB_QPT_RC,
			  "an empty SGE means 2 GiB\n");
		if (is_inline &&
		    sge->length > qp->attr.cap.max_inline_data - send->length)
			return -EINVAL;
		if (is_inline)
			memcpy((void *)send->sge + send->length,
			       (void *)(uintptr_t)sge->addr, sge->length);
		else
			send->sge[i] = *sge;
		send->length += sge->length;
	}
	return 0;
}

/* The consumer may give the region its next key at once, so this is a copy. */
static int describe_registration(struct hca_qp *qp, struct hca_send *send,
				 const struct ib_reg_wr *wr)
{
	bool integrity = wr->wr.opcode == IB_WR_REG_MR_INTEGRITY;
	bool signs = wr->mr->type == IB_MR_TYPE_INTEGRITY;

	if (integrity != signs ||
	    (integrity &&
	     !(qp->integrity && hca_signature_is_valid(to_mr(wr->mr)))))
		return -EINVAL;

	send->reg.key = wr->key;
	send->reg.access = wr->access;
	send->reg.iova = wr->mr->iova;
	if (integrity)
		send->reg.signature = *wr->mr->sig_attrs;
	return 0;
}

static int describe_datagram(struct hca_qp *qp, struct hca_send *send,
			     const struct ib_ud_wr *wr)
{
	if (wr->wr.opcode != IB_WR_SEND)
		return -EINVAL;

	send->ud.ah = container_of(wr->ah, struct hca_ah, ibah)->attr;
	send->ud.qp = wr->remote_qpn;
	send->ud.qkey = wr->remote_qkey;
	send->ud.pkey_index = wr->pkey_index % HCA_PKEYS;
	return describe_data(qp, send, &wr->wr);
}

static int describe(struct hca_qp *qp, struct hca_send *send,
		    const struct ib_send_wr *wr)
{
	if (qp->ibqp.qp_type != IB_QPT_RC)
		return describe_datagram(qp, send, ud_wr(wr));

	switch (wr->opcode) {
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_WRITE:
		send->remote_addr = rdma_wr(wr)->remote_addr;
		send->rkey = rdma_wr(wr)->rkey;
		return describe_data(qp, send, wr);
	case IB_WR_SEND_WITH_INV:
		send->rkey = wr->ex.invalidate_rkey;
		fallthrough;
	case IB_WR_SEND:
		return describe_data(qp, send, wr);
	case IB_WR_LOCAL_INV:
		send->rkey = wr->ex.invalidate_rkey;
		return 0;
	case IB_WR_REG_MR:
	case IB_WR_REG_MR_INTEGRITY:
		return describe_registration(qp, send, reg_wr(wr));
	default:
		return -EINVAL;
	}
}

static int add_send(struct hca_qp *qp, const struct ib_send_wr *wr, ktime_t due)
{
	struct hca_send *send = hca_send_at(qp, qp->sq.posted);
	u32 size = qp->attr.cap.max_send_wr;
	int err;

	if (qp->attr.qp_state == IB_QPS_RESET)
		return -EINVAL;
	if (qp->sq.posted - qp->sq.freed >= size)
		return overflow("send", size, qp->user);

	*send = (struct hca_send){
		.wr_id = wr->wr_id,
		.opcode = wr->opcode,
		.flags = wr->send_flags,
		.due = due,
	};
	err = describe(qp, send, wr);
	if (!err) /* The engine reads the request without the lock. */
		smp_store_release(&qp->sq.posted, qp->sq.posted + 1);
	return err;
}

static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad)
{
	ktime_t due = ktime_add_us(ktime_get(), hca_switch(late_us));
	struct hca_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&hca_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = hca->dead ? -EIO : add_send(qp, wr, due);
		if (err)
			*bad = wr;
	}
	hca_schedule(&qp->job, due);
	spin_unlock_irqrestore(&hca_lock, flags);
	return err;
}

/* The oldest request that has not begun, once its time has come. */
struct hca_send *hca_next_send(struct hca_qp *qp)
{
	struct hca_send *send = hca_send_at(qp, qp->sq.begun);

	/* Pairs with add_send(). */
	if (qp->sq.begun == smp_load_acquire(&qp->sq.posted))
		return NULL;
	if (send->due <= ktime_get())
		return send;
	hca_schedule(&qp->job, send->due);
	return NULL;
}

/* No copy is kept, so a packet that is sent again reads the memory again. */
enum ib_wc_status hca_gather(struct hca_qp *qp, struct hca_send *send,
			     u32 offset, void *bytes, u32 length)
{
	if (!(send->flags & IB_SEND_INLINE))
		return hca_copy_sges(qp, send->sge, send->num_sge, offset,
				     bytes, length, 0);
	memcpy(bytes, (void *)send->sge + offset, length);
	return IB_WC_SUCCESS;
}

static enum ib_wc_opcode completion_opcode(enum ib_wr_opcode opcode)
{
	switch (opcode) {
	case IB_WR_RDMA_READ:
		return IB_WC_RDMA_READ;
	case IB_WR_RDMA_WRITE:
		return IB_WC_RDMA_WRITE;
	case IB_WR_LOCAL_INV:
		return IB_WC_LOCAL_INV;
	case IB_WR_REG_MR:
	case IB_WR_REG_MR_INTEGRITY:
		return IB_WC_REG_MR;
	default:
		return IB_WC_SEND;
	}
}

/* mlx5 makes four requests of a signature registration, and two take its flags. */
static unsigned int completions_of(const struct hca_qp *qp,
				   const struct hca_send *send, bool failed)
{
	bool integrity = send->opcode == IB_WR_REG_MR_INTEGRITY;

	if (failed)
		return integrity ? 4 : 1;
	if (!qp->signal_all && !(send->flags & IB_SEND_SIGNALED))
		return 0;
	return integrity ? 2 : 1;
}

/* Of the oldest request. */
void hca_complete_send(struct hca_qp *qp, enum ib_wc_status status)
{
	struct hca_send *send = hca_send_at(qp, qp->sq.completed);
	unsigned int completions = completions_of(qp, send, status);
	struct hca_cqe cqe = {
		.wc.wr_id = send->wr_id,
		.wc.status = status,
		.wc.opcode = completion_opcode(send->opcode),
		.wc.byte_len = send->length,
		.send_index = qp->sq.completed++,
	};

	if (!hca_switch(slots_by_poll)) {
		spin_lock_irq(&hca_lock);
		qp->sq.freed = qp->sq.completed;
		spin_unlock_irq(&hca_lock);
	}
	while (completions--)
		hca_cq_add(qp, &cqe);
}

/* Draining. A dead adapter takes these requests alone, as the real ones do. */

struct drain {
	struct ib_cqe cqe;
	struct completion done;
};

static void drained(struct ib_cq *cq, struct ib_wc *wc)
{
	complete(&container_of(wc->wr_cqe, struct drain, cqe)->done);
}

static void drain(struct hca_qp *qp, bool sends)
{
	struct ib_cq *ibcq = sends ? qp->ibqp.send_cq : qp->ibqp.recv_cq;
	struct drain last = { .cqe.done = drained };
	struct ib_rdma_wr send = {
		.wr.wr_cqe = &last.cqe,
		.wr.opcode = IB_WR_RDMA_WRITE,
	};
	struct ib_recv_wr receive = { .wr_cqe = &last.cqe };
	int err;

	init_completion(&last.done);
	mutex_lock(&hca_mutex);
	hca_qp_fail(qp);
	spin_lock_irq(&hca_lock);
	err = sends ? add_send(qp, &send.wr, 0) :
		      add_receive(&qp->own_rq, &receive, false);
	spin_unlock_irq(&hca_lock);
	hca_schedule(&qp->job, ktime_get());
	mutex_unlock(&hca_mutex);

	while (!err && !wait_for_completion_timeout(&last.done, DRAIN_INTERVAL)) {
		if (ibcq->poll_ctx == IB_POLL_DIRECT)
			ib_process_cq_direct(ibcq, -1);
		else if (READ_ONCE(hca->dead))
			hca_raise(&to_cq(ibcq)->completion);
	}
}

static void drain_sq(struct ib_qp *ibqp)
{
	drain(to_qp(ibqp), true);
}

static void drain_rq(struct ib_qp *ibqp)
{
	drain(to_qp(ibqp), false);
}

const struct ib_device_ops hca_post_ops = {
	.post_send = post_send,
	.post_recv = post_recv,
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.post_srq_recv = post_srq_recv,
	.drain_sq = drain_sq,
	.drain_rq = drain_rq,
	INIT_RDMA_OBJ_SIZE(ib_srq, hca_srq, ibsrq),
};
