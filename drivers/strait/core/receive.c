// SPDX-License-Identifier: GPL-2.0
/*
 * The receive queue.
 *
 * A message keeps its receive until its reply is built, which is what lets
 * immediate data go to the disk from where it landed. Spare receives beyond the
 * initiator's depth allow for posting them again by the batch, even when the
 * commands come one at a time.
 *
 * A channel in its lobby has a single receive, which is not used afterwards. One
 * that shares the adapter's receives has none; see srq.c.
 */
#include "core.h"

#define SPARE_RECEIVES 15

static noinline void receive_failed(struct strait_channel *ch,
				    enum ib_wc_status status)
{
	if (status == IB_WC_WR_FLUSH_ERR)
		return strait_channel_close(ch);
	strait_channel_fail(
		ch,
		"a receive failed (%s): a message may have exceeded the agreed %u bytes",
		ib_wc_status_msg(status), ch->rq.message_size);
}

static __always_inline bool accept(struct strait_channel *ch,
				   struct strait_receive *receive,
				   struct ib_wc *wc)
{
	u32 head_size = receive->sge[0].length;

	if (unlikely(READ_ONCE(ch->closing)))
		return false;
	if (unlikely(wc->status != IB_WC_SUCCESS)) {
		receive_failed(ch, wc->status);
		return false;
	}

	strait_channel_mark_due(ch);
	receive->length = wc->byte_len;
	receive->serial = ch->rq.next_serial++;
	if (ib_uses_virt_dma(ch->ibdev))
		return true;

	ib_dma_sync_single_for_cpu(ch->ibdev, receive->head.dma, head_size,
				   DMA_FROM_DEVICE);
	if (receive->length > head_size)
		ib_dma_sync_single_for_cpu(ch->ibdev, receive->tail.dma,
					   receive->length - head_size,
					   DMA_FROM_DEVICE);
	return true;
}

/* Return: whether there is a message for the channel, now the CPU's to read. */
bool strait_receive_accept(struct strait_channel *ch,
			   struct strait_receive *receive, struct ib_wc *wc)
{
	return accept(ch, receive, wc);
}

static void received(struct ib_cq *cq, struct ib_wc *wc)
{
	struct strait_receive *receive =
		container_of(wc->wr_cqe, struct strait_receive, cqe);
	struct strait_channel *ch = receive->ch;

	if (unlikely(!accept(ch, receive, wc)))
		return;
	if (likely(list_empty(&ch->rq.backlog) && ch->free_cmds))
		strait_cmd_receive(ch, receive, true);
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
		if (ch->rq.shared)
			strait_srq_deliver(ch, receive);
		else
			strait_cmd_receive(ch, receive, true);
	}
}

void strait_recv_drop_backlog(struct strait_channel *ch)
{
	struct strait_receive *receive, *next;

	if (ch->rq.shared)
		list_for_each_entry_safe(receive, next, &ch->rq.backlog, link)
			strait_srq_give_back(ch, receive);
	INIT_LIST_HEAD(&ch->rq.backlog);
}

/* Makes what the CPU has of a receive the adapter's again. */
void strait_receive_give_up(struct strait_receive *receive,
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

/* The reply to its message must be posted only after strait_recv_post(). */
void strait_recv_release(struct strait_channel *ch,
			 struct strait_receive *receive)
{
	receive->wr.next = ch->rq.unposted;
	ch->rq.unposted = &receive->wr;
	ch->rq.nr_unposted++;
	if (!ib_uses_virt_dma(ch->ibdev))
		strait_receive_give_up(receive, ch->ibdev);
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
	strait_count(ch, STRAIT_COUNT_RECEIVE_POSTS, 1);
	return ib_post_recv(ch->qp, first, NULL);
}

/* The same, for a receive that came free without a reply. */
void strait_recv_top_up(struct strait_channel *ch)
{
	int err = READ_ONCE(ch->closing) ? 0 : strait_recv_post(ch);

	if (err)
		strait_channel_fail(ch, "cannot post a receive (%pe)",
				    ERR_PTR(err));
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

static int init_slot(struct strait_channel *ch, struct strait_receive *receive,
		     u32 message_size)
{
	receive->ch = ch;
	receive->cqe.done = received;
	return strait_receive_alloc(receive, ch->adapter, ch->rq.head_size,
				    message_size, ch->poller->node);
}

static u32 slots_for(const struct strait_capacity *capacity)
{
	return capacity->depth + capacity->data_messages + SPARE_RECEIVES;
}

size_t strait_recv_memory(const struct strait_channel *ch,
			  const struct strait_capacity *capacity)
{
	return strait_receives_memory(ch->rq.shared ? 0 : slots_for(capacity),
				      ch->rq.head_size, capacity->message_size);
}

int strait_recv_init(struct strait_channel *ch,
		     const struct strait_channel_params *params)
{
	struct strait_recv_queue *rq = &ch->rq;
	int err;

	INIT_LIST_HEAD(&rq->backlog);
	rq->size = slots_for(&params->capacity);
	rq->head_size = min(params->head_size, params->capacity.message_size);
	if (params->shared_receives)
		return strait_srq_join(ch, params);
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

	if (rq->shared)
		return 0;

	rq->slots = kvzalloc_node(array_size(count, sizeof(*rq->slots)),
				  GFP_KERNEL, ch->poller->node);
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

	if (rq->shared)
		return;

	rq->message_size = rq->slots[0].length;
	rq->spare = SPARE_RECEIVES;
	for (i = 0; i < rq->nr_slots; i++)
		strait_recv_release(ch, &rq->slots[i]);
}

void strait_recv_destroy(struct strait_channel *ch)
{
	u32 i;

	for (i = 0; i < ch->rq.nr_slots; i++)
		strait_receive_free(&ch->rq.slots[i], ch->ibdev);
	kvfree(ch->rq.slots);
	strait_receive_free(&ch->rq.lobby, ch->ibdev);
	if (ch->rq.shared)
		strait_srq_leave(ch);
}
