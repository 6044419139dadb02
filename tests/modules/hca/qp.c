// SPDX-License-Identifier: GPL-2.0
/* Queue pairs: their sizes, their states, and their errors. */
#include <linux/random.h>
#include <linux/xarray.h>

#include "hca.h"

#define PSN_MASK GENMASK(23, 0)
/* mlx5's send queue is made of blocks, and these go on each request. */
#define BLOCK_BYTES 64
#define CONTROL_BLOCKS 2
#define INTEGRITY_BLOCKS 8
#define IRDMA_FLUSH_MS 500

/* A queue pair leaves it under hca_mutex. Numbers only rise. */
static DEFINE_XARRAY(queue_pairs);
static u32 next_number;

struct hca_qp *hca_qp_find(u32 number)
{
	return xa_load(&queue_pairs, number);
}

static void report_events(struct hca_notice *notice)
{
	struct hca_qp *qp = container_of(notice, struct hca_qp, notice);
	unsigned long events = xchg(&qp->events, 0), type;
	struct ib_event event = {
		.device = qp->ibqp.device,
		.element.qp = &qp->ibqp,
	};

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		if (qp->ibqp.event_handler)
			qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	}
}

void hca_qp_raise(struct hca_qp *qp, enum ib_event_type type)
{
	set_bit(type, &qp->events);
	hca_raise(&qp->notice);
}

static void set_state(struct hca_qp *qp, enum ib_qp_state state)
{
	spin_lock_irq(&hca_lock);
	qp->attr.qp_state = state;
	spin_unlock_irq(&hca_lock);
}

static bool is_mute(const struct hca_qp *qp)
{
	return hca->mute && qp->ibqp.qp_type == IB_QPT_RC;
}

/* irdma can make them up well after those of the sends. */
static bool delays_receives(struct hca_qp *qp)
{
	ktime_t due = ktime_add_ms(qp->failed_at, IRDMA_FLUSH_MS);

	if (!hca_switch(irdma) || due <= ktime_get())
		return false;
	hca_schedule(&qp->job, due);
	return true;
}

/* Every request completes, signalled or not, and so do those posted later. */
static void flush(struct hca_qp *qp)
{
	struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR };

	while (qp->sq.completed !=
	       smp_load_acquire(&qp->sq.posted)) /* see post.c */
		hca_complete_send(qp,
				  hca_send_at(qp, qp->sq.completed)->status ?:
					  IB_WC_WR_FLUSH_ERR);
	if (delays_receives(qp))
		return;
	while (qp->responder.has_receive ||
	       (!qp->ibqp.srq && hca_take_receive(qp)))
		hca_complete_receive(qp, &wc);

	if (qp->flush_unreported && qp->ibqp.srq && !hca->dead)
		hca_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	qp->flush_unreported = false;
}

/* Under hca_mutex. The flush comes later, as the hardware's does. */
void hca_qp_fail(struct hca_qp *qp)
{
	if (qp->attr.qp_state == IB_QPS_ERR)
		return;
	set_state(qp, IB_QPS_ERR);
	qp->flush_unreported = true;
	qp->failed_at = ktime_get();
	hca_schedule(&qp->job, ktime_add_us(ktime_get(), hca_switch(late_us)));
}

/* Those of a CQ that has overrun, or with NULL all those of a dead adapter. */
void hca_qps_fail(struct ib_cq *ibcq)
{
	unsigned long number;
	struct hca_qp *qp;

	xa_for_each(&queue_pairs, number, qp) {
		if (!ibcq) {
			hca_qp_fail(qp);
			flush(qp);
			hca_raise(&to_cq(qp->ibqp.send_cq)->completion);
			hca_raise(&to_cq(qp->ibqp.recv_cq)->completion);
		} else if (qp->ibqp.send_cq == ibcq || qp->ibqp.recv_cq == ibcq) {
			hca_qp_fail(qp);
			hca_qp_raise(qp, IB_EVENT_QP_FATAL);
		}
	}
}

static void run(struct hca_job *job)
{
	struct hca_qp *qp = container_of(job, struct hca_qp, job);

	if (is_mute(qp))
		return;
	if (qp->attr.qp_state == IB_QPS_ERR)
		return flush(qp);
	if (qp->ibqp.qp_type == IB_QPT_RC)
		hca_responder_run(qp);
	if (qp->attr.qp_state != IB_QPS_RTS)
		return;

	if (qp->ibqp.qp_type == IB_QPT_RC)
		hca_requester_run(qp);
	else
		hca_datagrams_send(qp);
}

/* For a packet of a connection. */
struct hca_header hca_qp_header(struct hca_qp *qp, enum hca_opcode opcode,
				u32 psn)
{
	return (struct hca_header){
		.opcode = opcode,
		.dlid = rdma_ah_get_dlid(&qp->attr.ah_attr),
		.pkey = READ_ONCE(hca->pkeys[qp->attr.pkey_index]),
		.src_qp = qp->ibqp.qp_num,
		.dest_qp = qp->attr.dest_qp_num,
		.psn = psn,
	};
}

/* As if its peer were out of reach: nothing arrives, and nothing leaves. */
bool hca_qp_is_cut(const struct hca_qp *qp)
{
	u32 limit = hca_switch(cut_above);

	return limit && qp->ibqp.qp_num > limit;
}

static void flip_byte(const struct hca_header *header, u8 *payload)
{
	int at = hca_switch(flip_byte);

	if (at < 0 || at - header->offset >= header->length)
		return;
	payload[at - header->offset] ^= 1;
	WRITE_ONCE(hca_switches.flip_byte, -1);
}

void hca_qp_receive(const struct hca_header *header, void *payload)
{
	struct hca_qp *qp = hca_qp_find(header->dest_qp);

	if (!qp || qp->ibqp.qp_type != IB_QPT_RC || hca_qp_is_cut(qp) ||
	    (qp->attr.qp_state != IB_QPS_RTR && qp->attr.qp_state != IB_QPS_RTS) ||
	    header->src_qp != qp->attr.dest_qp_num ||
	    header->slid != rdma_ah_get_dlid(&qp->attr.ah_attr))
		return;
	if (!hca_pkeys_match(header->pkey,
			     READ_ONCE(hca->pkeys[qp->attr.pkey_index]))) {
		hca->counters[HCA_BAD_PKEYS]++;
		return;
	}

	if (header->opcode == HCA_WRITE || header->opcode == HCA_READ_DATA)
		flip_byte(header, payload);
	if (header->opcode != HCA_ACK && header->opcode != HCA_READ_DATA)
		hca_responder_receive(qp, header, payload);
	else if (qp->attr.qp_state == IB_QPS_RTS)
		hca_requester_receive(qp, header, payload);
	hca_schedule(&qp->job, ktime_get());
}

/* Under hca_mutex. */
static void reset(struct hca_qp *qp)
{
	struct ib_qp_cap cap = qp->attr.cap;

	set_state(qp, IB_QPS_RESET);
	hca_cancel(&qp->job);
	hca_cq_forget_qp(qp->ibqp.send_cq, qp);
	hca_cq_forget_qp(qp->ibqp.recv_cq, qp);

	spin_lock_irq(&hca_lock);
	qp->rq->taken -= qp->responder.has_receive;
	qp->own_rq.waiting = 0;
	qp->own_rq.taken = 0;
	qp->sq.begun = qp->sq.posted;
	qp->sq.sending = qp->sq.posted;
	qp->sq.completed = qp->sq.posted;
	qp->sq.freed = qp->sq.posted;
	qp->attr = (struct ib_qp_attr){ .cap = cap };
	spin_unlock_irq(&hca_lock);

	qp->requester = (struct hca_requester){};
	qp->responder =
		(struct hca_responder){ .receive = qp->responder.receive };
}

static bool is_in_range(const struct ib_qp_attr *attr, int mask)
{
	const struct ib_device_attr *limits = &hca->ibdev.attrs;

	return !(mask & IB_QP_PKEY_INDEX && attr->pkey_index >= HCA_PKEYS) &&
	       !(mask & IB_QP_PORT && attr->port_num != 1) &&
	       !(mask & IB_QP_MAX_QP_RD_ATOMIC &&
		 attr->max_rd_atomic > limits->max_qp_init_rd_atom) &&
	       !(mask & IB_QP_MAX_DEST_RD_ATOMIC &&
		 attr->max_dest_rd_atomic > limits->max_qp_rd_atom);
}

static void take_attributes(struct hca_qp *qp, const struct ib_qp_attr *attr,
			    int mask)
{
	struct ib_qp_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_PKEY_INDEX)
		own->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_AV) {
		own->ah_attr = attr->ah_attr;
		own->ah_attr.grh.sgid_attr = NULL;
	}
	if (mask & IB_QP_PATH_MTU)
		own->path_mtu = attr->path_mtu;
	if (mask & IB_QP_DEST_QPN)
		own->dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout & 0x1f;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer & 0x1f;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_RQ_PSN)
		qp->responder.expected_psn = attr->rq_psn & PSN_MASK;
	if (mask & IB_QP_SQ_PSN) {
		qp->requester.unassigned_psn = attr->sq_psn & PSN_MASK;
		qp->requester.next_psn = attr->sq_psn & PSN_MASK;
		qp->requester.unacked_psn = attr->sq_psn & PSN_MASK;
	}
}

static int modify(struct hca_qp *qp, const struct ib_qp_attr *attr, int mask)
{
	enum ib_qp_state from = qp->attr.qp_state;
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;

	if (mask & ~IB_QP_ATTR_STANDARD_BITS || to == IB_QPS_SQD)
		return -EOPNOTSUPP;
	if (!ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask) ||
	    !is_in_range(attr, mask))
		return -EINVAL;
	/* A dead adapter's driver pretends that taking things down has worked. */
	if ((hca->dead && to != IB_QPS_RESET && to != IB_QPS_ERR) || is_mute(qp))
		return -EIO;

	take_attributes(qp, attr, mask);
	if (to == IB_QPS_RESET) {
		reset(qp);
	} else if (to == IB_QPS_ERR) {
		hca_qp_fail(qp);
	} else {
		set_state(qp, to);
		hca_schedule(&qp->job, ktime_get());
	}
	return 0;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		     struct ib_udata *udata)
{
	int err;

	mutex_lock(&hca_mutex);
	err = modify(to_qp(ibqp), attr, mask);
	mutex_unlock(&hca_mutex);
	return err;
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct hca_qp *qp = to_qp(ibqp);

	mutex_lock(&hca_mutex);
	*attr = qp->attr;
	mutex_unlock(&hca_mutex);
	attr->cur_qp_state = attr->qp_state;
	attr->port_num = 1;
	attr->ah_attr.type = RDMA_AH_ATTR_TYPE_IB;
	*init = (struct ib_qp_init_attr){
		.cap = attr->cap,
		.qp_type = ibqp->qp_type,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR :
						IB_SIGNAL_REQ_WR,
	};
	return 0;
}

static int check_caps(struct hca_qp *qp, struct ib_qp_cap *cap)
{
	const struct hca_profile *profile = hca->profile;
	u32 blocks;

	if (cap->max_send_wr > profile->max_qp_wr ||
	    cap->max_recv_wr > profile->max_qp_wr ||
	    cap->max_send_sge > profile->max_sge ||
	    cap->max_recv_sge > profile->max_sge)
		return -EINVAL;
	/* A program's inline data would come as an address in the program. */
	if (qp->user && cap->max_inline_data)
		return -EINVAL;
	if (!profile->max_inline)
		cap->max_inline_data = 0;
	if (cap->max_inline_data > profile->max_inline)
		return -EINVAL;

	qp->sq.stride = max_t(u32, cap->max_send_sge * sizeof(struct ib_sge),
			      ALIGN(cap->max_inline_data, sizeof(u64)));
	blocks = CONTROL_BLOCKS + DIV_ROUND_UP(qp->sq.stride, BLOCK_BYTES);
	if (qp->integrity)
		blocks = max_t(u32, blocks, INTEGRITY_BLOCKS);
	if (profile->counts_blocks &&
	    cap->max_send_wr * blocks > profile->max_qp_wr)
		return -ENOMEM;
	qp->sq.stride += sizeof(struct hca_send);
	return 0;
}

static int take_number(struct hca_qp *qp)
{
	struct ib_qp *ibqp = &qp->ibqp;
	int err;

	mutex_lock(&hca_mutex);
	if (ibqp->qp_type == IB_QPT_SMI || ibqp->qp_type == IB_QPT_GSI) {
		ibqp->qp_num = ibqp->qp_type == IB_QPT_GSI;
	} else {
		/* The peer's CM may remember those from before a reload. */
		next_number = next_number ?: 2 + get_random_u16();
		ibqp->qp_num = next_number++;
	}
	err = hca->dead ? -EIO :
			  xa_insert(&queue_pairs, ibqp->qp_num, qp, GFP_NOIO);
	mutex_unlock(&hca_mutex);
	return err;
}

static void free_queues(struct hca_qp *qp)
{
	kvfree(qp->sq.ring);
	kvfree(qp->own_rq.ring);
	kfree(qp->responder.receive);
}

static int alloc_queues(struct hca_qp *qp, const struct ib_qp_cap *cap)
{
	struct hca_receive *receive;

	qp->sq.mask = roundup_pow_of_two(max(cap->max_send_wr, 1U)) - 1;
	qp->sq.ring = kvmalloc_array(qp->sq.mask + 1, qp->sq.stride, GFP_KERNEL);
	receive = kmalloc(struct_size(receive, sge, HCA_MAX_SGE), GFP_KERNEL);
	qp->responder.receive = receive;
	if (!qp->sq.ring || !receive)
		return -ENOMEM;

	if (qp->ibqp.srq) {
		qp->rq = &container_of(qp->ibqp.srq, struct hca_srq, ibsrq)->rq;
		return 0;
	}
	qp->rq = &qp->own_rq;
	return hca_rq_init(qp->rq, cap->max_recv_wr, cap->max_recv_sge);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		     struct ib_udata *udata)
{
	u32 allowed = hca->profile->signatures ? IB_QP_CREATE_INTEGRITY_EN : 0;
	struct hca_qp *qp = to_qp(ibqp);
	int err;

	if (init->create_flags & ~allowed ||
	    (init->qp_type != IB_QPT_RC && init->qp_type != IB_QPT_UD &&
	     init->qp_type != IB_QPT_SMI && init->qp_type != IB_QPT_GSI))
		return -EOPNOTSUPP;

	qp->user = udata;
	qp->integrity = init->create_flags;
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	hca_job_init(&qp->job, run);
	hca_notice_init(&qp->notice, 0, report_events);
	err = check_caps(qp, &init->cap);
	if (err)
		return err;
	qp->attr.cap = init->cap;

	err = alloc_queues(qp, &init->cap) ?: take_number(qp);
	if (err)
		free_queues(qp);
	return err;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct hca_qp *qp = to_qp(ibqp);

	mutex_lock(&hca_mutex);
	WARN_ONCE(hca_switch(irdma) && !hca->mute && !qp->user &&
			  ibqp->qp_type == IB_QPT_RC &&
			  qp->attr.qp_state == IB_QPS_ERR && qp->own_rq.taken,
		  "flushed receives outlast their queue pair\n");
	xa_erase(&queue_pairs, ibqp->qp_num);
	hca_datagrams_detach_all(qp);
	reset(qp);
	mutex_unlock(&hca_mutex);

	hca_notice_await(&qp->notice);
	hca_cq_settle(ibqp->send_cq);
	hca_cq_settle(ibqp->recv_cq);
	free_queues(qp);
	return 0;
}

const struct ib_device_ops hca_qp_ops = {
	.create_qp = create_qp,
	.modify_qp = modify_qp,
	.query_qp = query_qp,
	.destroy_qp = destroy_qp,
	INIT_RDMA_OBJ_SIZE(ib_qp, hca_qp, ibqp),
};
