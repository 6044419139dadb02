// SPDX-License-Identifier: GPL-2.0
/*
 * The receive queue.
 *
 * A message keeps its receive until its reply is built, which is what lets
 * immediate data go to the disk from where it landed. Spare receives beyond the
 * initiator's depth allow for posting them again by the batch, even when the
 * commands come one at a time.
 *
 * A channel in its lobby has a single receive, which is not used afterwards.
 */
#include "core.h"

#define SPARE_RECEIVES 15

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_receive *receive =
		container_of(wc->wr_cqe, struct strait_receive, cqe);
	struct strait_channel *ch = cq->cq_context;
	u32 head_size = receive->sge[0].length;

	if (unlikely(READ_ONCE(ch->closing)))
		return;
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		if (wc->status == IB_WC_WR_FLUSH_ERR)
			strait_channel_close(ch);
		else
			strait_channel_fail(
				ch,
				"a receive failed (%s): a message may have exceeded the agreed %u bytes",
				ib_wc_status_msg(wc->status),
				ch->rq.message_size);
		return;
	}

	receive->length = wc->byte_len;
	receive->serial = ch->rq.next_serial++;
	ib_dma_sync_single_for_cpu(ch->ibdev, receive->head.dma, head_size,
				   DMA_FROM_DEVICE);
	if (receive->length > head_size)
		ib_dma_sync_single_for_cpu(ch->ibdev, receive->tail.dma,
					   receive->length - head_size,
					   DMA_FROM_DEVICE);

	if (likely(list_empty(&ch->rq.backlog) && ch->free_cmds))
		strait_cmd_receive(ch, receive);
	else
		list_add_tail(&receive->link, &ch->rq.backlog);
}

/* Passes on the messages that were waiting for a free command. */
void strait_recv_resume(struct strait_channel *ch)
{
	struct strait_receive *receive, *next;

	list_for_each_entry_safe(receive, next, &ch->rq.backlog, link) {
		if (!ch->free_cmds || READ_ONCE(ch->closing))
			break;
		list_del(&receive->link);
		strait_cmd_receive(ch, receive);
	}
}

/* The reply to its message must be posted only after strait_recv_post(). */
void strait_recv_release(struct strait_channel *ch,
			 struct strait_receive *receive)
{
	u32 head_size = receive->sge[0].length;

	ib_dma_sync_single_for_device(ch->ibdev, receive->head.dma, head_size,
				      DMA_FROM_DEVICE);
	if (receive->length > head_size)
		ib_dma_sync_single_for_device(ch->ibdev, receive->tail.dma,
					      receive->length - head_size,
					      DMA_FROM_DEVICE);

	receive->wr.next = ch->rq.unposted;
	ch->rq.unposted = &receive->wr;
	ch->rq.nr_unposted++;
}

/* Makes sure that there is a receive for all that the initiator may send. */
int strait_recv_post(struct strait_channel *ch)
{
	struct strait_recv_queue *rq = &ch->rq;
	struct ib_recv_wr *first = rq->unposted;
	u32 spare = READ_ONCE(strait_settings.batch) ? rq->spare : 0;

	if (rq->nr_unposted <= spare)
		return 0;

	rq->unposted = NULL;
	rq->nr_unposted = 0;
	return ib_post_recv(ch->qp, first, NULL);
}

static int init_slot(struct strait_channel *ch, struct strait_receive *receive,
		     u32 message_size)
{
	u32 head_size = ch->rq.head_size, tail_size = message_size - head_size;
	int node = cpu_to_node(ch->poller->cpu);
	u32 lkey = ch->adapter->pd->local_dma_lkey;
	int err;

	err = strait_buffer_alloc(&receive->head, ch->ibdev,
				  ALIGN(head_size, dma_get_cache_alignment()),
				  DMA_FROM_DEVICE, node);
	if (!err && tail_size)
		err = strait_buffer_alloc(&receive->tail, ch->ibdev,
					  PAGE_ALIGN(tail_size),
					  DMA_FROM_DEVICE, node);
	if (err)
		return err;

	receive->sge[0] = (struct ib_sge){ receive->head.dma, head_size, lkey };
	receive->sge[1] = (struct ib_sge){ receive->tail.dma, tail_size, lkey };
	receive->cqe.done = received;
	receive->wr.wr_cqe = &receive->cqe;
	receive->wr.sg_list = receive->sge;
	receive->wr.num_sge = tail_size ? 2 : 1;
	receive->length = head_size + tail_size;
	return 0;
}

static u32 slots_for(const struct strait_capacity *capacity)
{
	return capacity->depth + capacity->data_messages + SPARE_RECEIVES;
}

int strait_recv_init(struct strait_channel *ch,
		     const struct strait_channel_params *params)
{
	struct strait_recv_queue *rq = &ch->rq;
	int err;

	INIT_LIST_HEAD(&rq->backlog);
	rq->size = slots_for(&params->capacity);
	rq->head_size = min(params->head_size, params->capacity.message_size);
	if (!params->lobby_size)
		return 0;

	rq->message_size = params->lobby_size;
	err = init_slot(ch, &rq->lobby, params->lobby_size);
	if (!err)
		strait_recv_release(ch, &rq->lobby);
	return err;
}

/* Makes the receives, which are unused until they are adopted. */
int strait_recv_alloc(struct strait_channel *ch,
		      const struct strait_capacity *capacity)
{
	struct strait_recv_queue *rq = &ch->rq;
	u32 i, count = slots_for(capacity);
	int err = 0;

	rq->slots = kvzalloc_node(array_size(count, sizeof(*rq->slots)),
				  GFP_KERNEL, cpu_to_node(ch->poller->cpu));
	if (!rq->slots)
		return -ENOMEM;
	rq->nr_slots = count;

	for (i = 0; i < count && !err; i++)
		err = init_slot(ch, &rq->slots[i], capacity->message_size);
	return err;
}

void strait_recv_adopt(struct strait_channel *ch)
{
	struct strait_recv_queue *rq = &ch->rq;
	u32 i;

	rq->message_size = rq->slots[0].length;
	rq->spare = SPARE_RECEIVES;
	for (i = 0; i < rq->nr_slots; i++)
		strait_recv_release(ch, &rq->slots[i]);
}

static void free_slot(struct strait_channel *ch, struct strait_receive *receive)
{
	strait_buffer_free(&receive->tail, ch->ibdev, DMA_FROM_DEVICE);
	strait_buffer_free(&receive->head, ch->ibdev, DMA_FROM_DEVICE);
}

void strait_recv_destroy(struct strait_channel *ch)
{
	u32 i;

	for (i = 0; i < ch->rq.nr_slots; i++)
		free_slot(ch, &ch->rq.slots[i]);
	kvfree(ch->rq.slots);
	free_slot(ch, &ch->rq.lobby);
}
