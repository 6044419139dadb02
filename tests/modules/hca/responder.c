// SPDX-License-Identifier: GPL-2.0
/* The receiving half of a reliable connection. */
#include "hca.h"

static void send_ack(struct hca_qp *qp, enum hca_ack code)
{
	struct hca_header header =
		hca_qp_header(qp, HCA_ACK, qp->responder.expected_psn);
	struct sk_buff *skb;

	header.code = code;
	header.key = qp->attr.min_rnr_timer;
	qp->responder.ack_due = false;
	qp->responder.nak_sent |= code != HCA_ACK_GOOD;
	skb = hca_packet_alloc(&header);
	if (skb)
		hca_packet_send(skb);
}

/* After a batch of packets, which so share one ACK. */
void hca_responder_run(struct hca_qp *qp)
{
	if (qp->responder.ack_due)
		send_ack(qp, HCA_ACK_GOOD);
}

static enum hca_ack take_send(struct hca_qp *qp,
			      const struct hca_header *header, void *payload)
{
	struct hca_receive *receive = qp->responder.receive;
	struct ib_wc wc = { .byte_len = header->offset + header->length };

	if (!qp->responder.has_receive && !hca_take_receive(qp)) {
		hca->counters[HCA_OUT_OF_BUFFER]++;
		return HCA_NAK_NOT_READY;
	}

	wc.status = hca_copy_sges(qp, receive->sge, receive->num_sge,
				  header->offset, payload, header->length,
				  IB_ACCESS_LOCAL_WRITE);
	if (!wc.status && !(header->flags & HCA_LAST))
		return HCA_ACK_GOOD;
	if (!wc.status && header->flags & HCA_INVALIDATE) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = header->key;
		if (!hca_invalidate(qp, header->key, true))
			wc.status = IB_WC_LOC_PROT_ERR;
	}
	hca_complete_receive(qp, &wc);

	if (wc.status == IB_WC_LOC_LEN_ERR)
		return HCA_NAK_INVALID;
	return wc.status ? HCA_NAK_OPERATION : HCA_ACK_GOOD;
}

/* An empty transfer needs no valid key. */
static enum hca_ack transfer(struct hca_qp *qp, const struct hca_header *request,
			     u32 offset, void *bytes, u32 length, int access)
{
	if (!(qp->attr.qp_access_flags & access))
		return HCA_NAK_ACCESS;
	if (length && !hca_copy(qp, request->key, request->addr + offset, bytes,
				length, access))
		return HCA_NAK_ACCESS;
	return HCA_ACK_GOOD;
}

static enum hca_ack serve_read(struct hca_qp *qp,
			       const struct hca_header *request)
{
	u32 i, packets = hca_packets_for(request->wanted);

	if (request->code > qp->attr.max_dest_rd_atomic)
		return HCA_NAK_INVALID;

	for (i = 0; i < packets; i++) {
		struct hca_header header =
			hca_qp_header(qp, HCA_READ_DATA, request->psn + i);
		struct sk_buff *skb;

		header.offset = request->offset + i * HCA_MTU;
		header.length = min(request->wanted - i * HCA_MTU, HCA_MTU);
		skb = hca_packet_alloc(&header);
		if (!skb)
			continue;
		if (transfer(qp, request, header.offset, hca_payload(skb),
			     header.length, IB_ACCESS_REMOTE_READ)) {
			kfree_skb(skb);
			return HCA_NAK_ACCESS;
		}
		hca_packet_send(skb);
	}

	/* A READ that is asked for again may be divided differently. */
	if (hca_before(qp->responder.expected_psn, request->psn + packets))
		qp->responder.expected_psn = request->psn + packets;
	return HCA_ACK_GOOD;
}

static enum hca_ack carry_out(struct hca_qp *qp,
			      const struct hca_header *header, void *payload)
{
	enum hca_ack code;

	if (header->opcode == HCA_READ)
		return serve_read(qp, header);

	if (header->opcode == HCA_SEND)
		code = take_send(qp, header, payload);
	else
		code = transfer(qp, header, header->offset, payload,
				header->length, IB_ACCESS_REMOTE_WRITE);
	if (code == HCA_ACK_GOOD) {
		qp->responder.expected_psn++;
		qp->responder.ack_due = true;
	}
	return code;
}

/* The key of a READ may be gone by now, if its first answer has arrived after all. */
static void take_duplicate(struct hca_qp *qp, const struct hca_header *header)
{
	hca->counters[HCA_DUPLICATE_REQUEST]++;
	if (header->opcode == HCA_READ)
		serve_read(qp, header);
	else
		qp->responder.ack_due = true;
}

void hca_responder_receive(struct hca_qp *qp, const struct hca_header *header,
			   void *payload)
{
	struct hca_responder *responder = &qp->responder;
	enum hca_ack code;

	if (!responder->heard && qp->attr.qp_state == IB_QPS_RTR)
		hca_qp_raise(qp, IB_EVENT_COMM_EST);
	responder->heard = true;

	if (hca_before(header->psn, responder->expected_psn))
		return take_duplicate(qp, header);
	if (header->psn != responder->expected_psn) {
		if (responder->nak_sent)
			return;
		hca->counters[HCA_OUT_OF_SEQUENCE]++;
		return send_ack(qp, HCA_NAK_SEQUENCE);
	}

	responder->nak_sent = false;
	code = carry_out(qp, header, payload);
	if (code == HCA_ACK_GOOD)
		return;
	send_ack(qp, code);
	if (code == HCA_NAK_NOT_READY)
		return;

	hca_qp_fail(qp);
	/* A SEND's fault is in the completion of its receive. */
	if (header->opcode != HCA_SEND)
		hca_qp_raise(qp, code == HCA_NAK_ACCESS ? IB_EVENT_QP_ACCESS_ERR :
							  IB_EVENT_QP_REQ_ERR);
}
