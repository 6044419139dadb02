// SPDX-License-Identifier: GPL-2.0
/*
 * The sending half of a reliable connection.
 *
 * A request gets its PSNs when it begins, and a READ one for each packet of its
 * data. Registrations take none, and so run once however often the packets around
 * them are sent. After a loss, all from the oldest unacknowledged PSN goes again.
 */
#include "hca.h"

/* In packets, and far below what the Ethernet interface queues. */
#define WINDOW 64U
/* A long READ is asked for in parts, so that the window holds for it too. */
#define READ_PART 16U
#define RNR_FOR_EVER 7
/* Shorter waits would have an emulated CPU do nothing but send again. */
#define MIN_RNR_US 20000U

static void fail(struct hca_qp *qp, struct hca_send *send,
		 enum ib_wc_status status)
{
	send->status = status;
	hca_qp_fail(qp);
}

static struct hca_send *oldest(struct hca_qp *qp)
{
	return qp->sq.completed == qp->sq.begun ?
		       NULL :
		       hca_send_at(qp, qp->sq.completed);
}

static void move_on(struct hca_requester *requester, u32 psn)
{
	if (!hca_before(requester->unacked_psn, psn))
		return;
	requester->unacked_psn = psn;
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->rewound = false;
	requester->timeout_at = 0;
}

/* All before @psn has arrived. But only its own data completes a READ. */
static void acknowledge(struct hca_qp *qp, u32 psn)
{
	struct hca_requester *requester = &qp->requester;
	struct hca_send *send;

	while ((send = oldest(qp)) && !send->status) {
		bool is_read = send->opcode == IB_WR_RDMA_READ;

		if (!is_read)
			move_on(requester, hca_before(psn, send->end_psn) ?
						   psn :
						   send->end_psn);
		if (hca_before(requester->unacked_psn, send->end_psn))
			return;
		requester->reads -= is_read;
		hca_complete_send(qp, IB_WC_SUCCESS);
	}
}

static void rewind(struct hca_qp *qp)
{
	qp->requester.next_psn = qp->requester.unacked_psn;
	qp->requester.rewound = true;
	qp->requester.timeout_at = 0;
	qp->sq.sending = qp->sq.completed;
}

/* The codes step from 10 us to 491 ms by halves of an octave. 0 is the longest. */
static u32 rnr_wait_us(u8 code)
{
	code = code ?: 32;
	return max((code & 1 ? 15U : 10U) << code / 2, MIN_RNR_US);
}

static void wait_for_receive(struct hca_qp *qp, u8 timer)
{
	struct hca_requester *requester = &qp->requester;

	if (qp->attr.rnr_retry != RNR_FOR_EVER &&
	    requester->rnr_retries++ >= qp->attr.rnr_retry)
		return fail(qp, oldest(qp), IB_WC_RNR_RETRY_EXC_ERR);
	rewind(qp);
	requester->retries = 0;
	requester->paused_until = ktime_add_us(ktime_get(), rnr_wait_us(timer));
}

static void take_ack(struct hca_qp *qp, const struct hca_header *header)
{
	switch (header->code) {
	case HCA_NAK_SEQUENCE:
		return rewind(qp);
	case HCA_NAK_NOT_READY:
		return wait_for_receive(qp, header->key);
	case HCA_NAK_INVALID:
		return fail(qp, oldest(qp), IB_WC_REM_INV_REQ_ERR);
	case HCA_NAK_ACCESS:
		return fail(qp, oldest(qp), IB_WC_REM_ACCESS_ERR);
	case HCA_NAK_OPERATION:
		return fail(qp, oldest(qp), IB_WC_REM_OP_ERR);
	}
}

static void take_data(struct hca_qp *qp, const struct hca_header *header,
		      void *payload)
{
	struct hca_send *send = oldest(qp);
	enum ib_wc_status status = IB_WC_BAD_RESP_ERR;

	if (send->opcode == IB_WR_RDMA_READ)
		status = hca_copy_sges(qp, send->sge, send->num_sge,
				       header->offset, payload, header->length,
				       IB_ACCESS_LOCAL_WRITE);
	if (status)
		return fail(qp, send, status);
	move_on(&qp->requester, header->psn + 1);
	acknowledge(qp, header->psn + 1);
}

void hca_requester_receive(struct hca_qp *qp, const struct hca_header *header,
			   void *payload)
{
	struct hca_requester *requester = &qp->requester;

	if (hca_before(header->psn, requester->unacked_psn) ||
	    hca_before(requester->unassigned_psn, header->psn))
		return;
	acknowledge(qp, header->psn);
	if (!oldest(qp))
		return;

	if (header->psn == requester->unacked_psn) {
		if (header->opcode == HCA_ACK)
			take_ack(qp, header);
		else
			take_data(qp, header, payload);
	} else if (!requester->rewound) {
		/* Data of a READ before it has been lost. */
		rewind(qp);
	}
}

/* Return: false if it has to wait, or has failed. */
static bool begin(struct hca_qp *qp, struct hca_send *send)
{
	struct hca_requester *requester = &qp->requester;
	u32 packets = 0;
	bool works = true;

	if (send->flags & IB_SEND_FENCE && requester->reads)
		return false;

	switch (send->opcode) {
	case IB_WR_LOCAL_INV:
		works = hca_invalidate(qp, send->rkey, false);
		break;
	case IB_WR_REG_MR:
	case IB_WR_REG_MR_INTEGRITY:
		works = hca_register(qp, &send->reg);
		break;
	case IB_WR_RDMA_READ:
		works = qp->attr.max_rd_atomic;
		if (works && requester->reads >= qp->attr.max_rd_atomic)
			return false;
		requester->reads++;
		fallthrough;
	default:
		packets = hca_packets_for(send->length);
	}

	send->first_psn = requester->unassigned_psn;
	requester->unassigned_psn += packets;
	send->end_psn = requester->unassigned_psn;
	qp->sq.begun++;
	if (!works)
		fail(qp, send,
		     packets ? IB_WC_LOC_QP_OP_ERR : IB_WC_MW_BIND_ERR);
	return works;
}

static void send_packet(struct hca_qp *qp, struct hca_send *send)
{
	struct hca_requester *requester = &qp->requester;
	struct hca_header header =
		hca_qp_header(qp, HCA_SEND, requester->next_psn);
	enum ib_wc_status status;
	struct sk_buff *skb;
	u32 left;

	header.offset = (header.psn - send->first_psn) * HCA_MTU;
	header.addr = send->remote_addr;
	header.key = send->rkey;
	left = send->length - header.offset;
	if (send->opcode == IB_WR_RDMA_READ) {
		header.opcode = HCA_READ;
		header.wanted = min(left, READ_PART * HCA_MTU);
		header.code = requester->reads;
	} else {
		header.length = min(left, HCA_MTU);
		header.flags = header.length == left ? HCA_LAST : 0;
	}
	if (send->opcode == IB_WR_RDMA_WRITE)
		header.opcode = HCA_WRITE;
	if (send->opcode == IB_WR_SEND_WITH_INV)
		header.flags |= HCA_INVALIDATE;
	requester->next_psn += hca_packets_for(header.wanted);

	skb = hca_packet_alloc(&header);
	if (!skb)
		return;
	status = hca_gather(qp, send, header.offset, hca_payload(skb),
			    header.length);
	if (status)
		fail(qp, send, status);
	if (status || hca_qp_is_cut(qp))
		kfree_skb(skb);
	else
		hca_packet_send(skb);
}

static void send_packets(struct hca_qp *qp)
{
	struct hca_requester *requester = &qp->requester;
	struct hca_send *send;

	/* What was being sent again may have been acknowledged since. */
	if (hca_before(requester->next_psn, requester->unacked_psn))
		requester->next_psn = requester->unacked_psn;
	if (hca_before(qp->sq.sending, qp->sq.completed))
		qp->sq.sending = qp->sq.completed;

	while (qp->attr.qp_state == IB_QPS_RTS &&
	       requester->next_psn - requester->unacked_psn < WINDOW) {
		if (qp->sq.sending == qp->sq.begun) {
			send = hca_next_send(qp);
			if (!send || !begin(qp, send))
				return;
		}
		send = hca_send_at(qp, qp->sq.sending);
		if (hca_before(requester->next_psn, send->end_psn))
			send_packet(qp, send);
		else
			qp->sq.sending++;
	}
}

void hca_requester_run(struct hca_qp *qp)
{
	struct hca_requester *requester = &qp->requester;
	ktime_t now = ktime_get();

	if (requester->timeout_at && requester->timeout_at <= now) {
		hca->counters[HCA_ACK_TIMEOUTS]++;
		if (requester->retries++ >= qp->attr.retry_cnt)
			return fail(qp, oldest(qp), IB_WC_RETRY_EXC_ERR);
		rewind(qp);
	}
	if (requester->paused_until > now)
		return hca_schedule(&qp->job, requester->paused_until);

	send_packets(qp);
	acknowledge(qp, requester->unacked_psn);
	if (!oldest(qp) || !qp->attr.timeout)
		return;
	if (!requester->timeout_at)
		requester->timeout_at = now + (4096ULL << qp->attr.timeout);
	hca_schedule(&qp->job, requester->timeout_at);
}
