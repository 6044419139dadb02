// SPDX-License-Identifier: GPL-2.0
/*
 * The receive queue.
 *
 * A message keeps its receive until its reply is built, which is what lets
 * immediate data go to the disk from where it landed. Spare receives beyond the
 * initiator's depth allow for posting them again by the batch, even when the
 * messages come one at a time.
 *
 * A queue pair may start with a single receive for its login, which is not used
 * afterwards. One that shares the adapter's receives has none; see srq.c.
 */
#include "internal.h"

#define SPARE_RECEIVES 15

static noinline void receive_failed(struct strait_qp *qp,
				    enum ib_wc_status status)
{
	if (status == IB_WC_WR_FLUSH_ERR)
		return strait_qp_close(qp);
	strait_qp_fail(qp,
		       "a receive failed (%s): a message may have exceeded the agreed %u bytes",
		       ib_wc_status_msg(status), qp->rq.message_size);
}

static __always_inline bool
accept(struct strait_qp *qp, struct strait_receive *receive, struct ib_wc *wc)
{
	u32 head_size = receive->sge[0].length;

	if (unlikely(READ_ONCE(qp->stopped)))
		return false;
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		receive_failed(qp, wc->status);
		return false;
	}

	receive->length = wc->byte_len;
	if (ib_uses_virt_dma(qp->link.ibdev))
		return true;

	ib_dma_sync_single_for_cpu(qp->link.ibdev, receive->head.dma, head_size,
				   DMA_FROM_DEVICE);
	if (receive->length > head_size)
		ib_dma_sync_single_for_cpu(qp->link.ibdev, receive->tail.dma,
					   receive->length - head_size,
					   DMA_FROM_DEVICE);
	return true;
}

/* Return: whether there is a message, which is now the CPU's to read. */
bool strait_receive_accept(struct strait_qp *qp, struct strait_receive *receive,
			   struct ib_wc *wc)
{
	return accept(qp, receive, wc);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_receive *receive =
		container_of(wc->wr_cqe, struct strait_receive, cqe);
	struct strait_qp *qp = receive->qp;

	if (likely(accept(qp, receive, wc)))
		qp->ops->received(qp, receive);
}

/* Makes what the CPU has of a receive the adapter's again. */
void strait_receive_sync_for_device(struct strait_receive *receive,
				    struct ib_device *ibdev)
{
	u32 head_size = receive->sge[0].length;

	ib_dma_sync_single_for_device(ibdev, receive->head.dma, head_size,
				      DMA_FROM_DEVICE);
	if (receive->length > head_size)
		ib_dma_sync_single_for_device(ibdev, receive->tail.dma,
					      receive->length - head_size,
					      DMA_FROM_DEVICE);
}

/* Makes sure that there is a receive for all that the initiator may send. */
int strait_recv_post(struct strait_qp *qp)
{
	struct strait_recv_queue *rq = &qp->rq;
	struct ib_recv_wr *first = rq->unposted;

	if (!strait_recv_needs_post(qp))
		return 0;

	rq->unposted = NULL;
	rq->nr_unposted = 0;
	strait_count(qp->stats, STRAIT_COUNT_RECEIVE_POSTS, 1);
	return ib_post_recv(qp->ibqp, first, NULL);
}

/* The same, for a receive that came free without a reply. */
void strait_recv_top_up(struct strait_qp *qp)
{
	int err = READ_ONCE(qp->stopped) ? 0 : strait_recv_post(qp);

	if (err)
		strait_qp_fail(qp, "cannot post a receive (%pe)", ERR_PTR(err));
}

/* It is the CPU's to begin with. After an error it must still be freed. */
int strait_receive_alloc(struct strait_receive *receive,
			 struct strait_adapter *adapter, u32 head_size,
			 u32 message_size, int node)
{
	u32 tail_size = message_size - head_size;
	u32 lkey = adapter->pd->local_dma_lkey;
	int err;

	err = strait_buffer_alloc(&receive->head, adapter->ibdev,
				  ALIGN(head_size, dma_get_cache_alignment()),
				  DMA_FROM_DEVICE, node);
	if (!err && tail_size)
		err = strait_buffer_alloc(&receive->tail, adapter->ibdev,
					  PAGE_ALIGN(tail_size),
					  DMA_FROM_DEVICE, node);
	if (err)
		return err;

	receive->sge[0] = (struct ib_sge){ receive->head.dma, head_size, lkey };
	receive->sge[1] = (struct ib_sge){ receive->tail.dma, tail_size, lkey };
	receive->wr.wr_cqe = &receive->cqe;
	receive->wr.sg_list = receive->sge;
	receive->wr.num_sge = tail_size ? 2 : 1;
	receive->length = message_size;
	return 0;
}

void strait_receive_free(struct strait_receive *receive, struct ib_device *ibdev)
{
	strait_buffer_free(&receive->tail, ibdev, DMA_FROM_DEVICE);
	strait_buffer_free(&receive->head, ibdev, DMA_FROM_DEVICE);
}

size_t strait_receives_memory(u32 count, u32 head_size, u32 message_size)
{
	return count *
	       (sizeof(struct strait_receive) + strait_buffer_memory(head_size) +
		strait_buffer_memory(PAGE_ALIGN(message_size - head_size)));
}

static int init_slot(struct strait_qp *qp, struct strait_receive *receive,
		     u32 message_size)
{
	receive->qp = qp;
	receive->cqe.done = received;
	return strait_receive_alloc(receive, qp->adapter, qp->rq.head_size,
				    message_size, qp->node);
}

static u32 slots_for(u32 messages)
{
	return messages + SPARE_RECEIVES;
}

size_t strait_recv_memory(const struct strait_qp *qp, u32 messages,
			  u32 message_size)
{
	return strait_receives_memory(qp->rq.shared ? 0 : slots_for(messages),
				      qp->rq.head_size, message_size);
}

int strait_recv_init(struct strait_qp *qp, const struct strait_qp_params *params)
{
	struct strait_recv_queue *rq = &qp->rq;
	int err;

	rq->size = slots_for(params->messages);
	rq->head_size = min(params->head_size, params->message_size);
	if (params->shared_receives)
		return strait_srq_join(qp, params);
	if (!params->login_size)
		return 0;

	rq->message_size = params->login_size;
	err = init_slot(qp, &rq->login, params->login_size);
	if (!err)
		strait_recv_release(qp, &rq->login);
	return err;
}

/* Makes the receives, which are unused until they are published. */
int strait_recv_alloc(struct strait_qp *qp, u32 messages, u32 message_size)
{
	struct strait_recv_queue *rq = &qp->rq;
	u32 i, count = slots_for(messages);
	int err = 0;

	if (rq->shared)
		return 0;

	rq->slots = kvzalloc_node(array_size(count, sizeof(*rq->slots)),
				  GFP_KERNEL, qp->node);
	if (!rq->slots)
		return -ENOMEM;
	rq->nr_slots = count;

	for (i = 0; i < count && !err; i++)
		err = init_slot(qp, &rq->slots[i], message_size);
	return err;
}

/* Makes the receives ready to be posted. */
void strait_recv_publish(struct strait_qp *qp)
{
	struct strait_recv_queue *rq = &qp->rq;
	u32 i;

	if (rq->shared)
		return;

	rq->message_size = rq->slots[0].length;
	rq->spare = SPARE_RECEIVES;
	for (i = 0; i < rq->nr_slots; i++)
		strait_recv_release(qp, &rq->slots[i]);
}

void strait_recv_destroy(struct strait_qp *qp)
{
	u32 i;

	for (i = 0; i < qp->rq.nr_slots; i++)
		strait_receive_free(&qp->rq.slots[i], qp->link.ibdev);
	kvfree(qp->rq.slots);
	strait_receive_free(&qp->rq.login, qp->link.ibdev);
	if (qp->rq.shared)
		strait_srq_leave(qp);
}
