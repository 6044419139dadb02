/* SPDX-License-Identifier: GPL-2.0 */
/* Queue pairs, and what passes through them: messages in, transfers out. */
#ifndef STRAIT_RDMA_QUEUE_PAIR_H
#define STRAIT_RDMA_QUEUE_PAIR_H

#include <linux/kfifo.h>
#include <strait/listener.h>
#include <strait/message.h>

#include "adapter.h"
#include "window.h"

struct strait_rw_slot;

/* A posted receive, or the message that arrived in it. */
struct strait_receive {
	struct ib_cqe cqe;
	struct strait_qp *qp; /* NULL in a shared queue */
	struct ib_recv_wr wr;
	struct ib_sge sge[2];
	struct strait_buffer head;
	struct strait_buffer tail;
	u32 length;

	/* For the layer above, while it has the message. */
	u32 data_length;
	u64 serial;
	struct list_head link;
};

/* How far the work requests of a transfer have been built. */
struct strait_cursor {
	struct strait_buffer *buf; /* NULL before the first */
	u32 buf_offset;
	const struct strait_extent *extent;
	u32 extent_offset;
	u32 left;
};

/*
 * One request's use of the send queue. It either fetches data by RDMA READ, or
 * writes data by RDMA WRITE and then sends a reply. One with T10-PI counts as a
 * fetch in either direction, since it has no reply.
 */
struct strait_transfer {
	struct strait_node node; /* in one of the send queue's queues */
	struct strait_buffer *data;
	struct strait_protection *protection; /* the layer above clears it */
	struct strait_cursor cursor;
	u32 synced; /* bytes of @data that the adapter owns */
	u32 last_wr; /* the send queue's count after this transfer's last */
	bool fetch;
	bool reply_mapped; /* the adapter owns @reply */

	/* Set by the layer above: these two in &strait_qp_ops.encode, */
	bool signal; /* something waits for the transfer to be done */
	bool invalidate; /* the reply invalidates the key of @extents[0] */
	/* and these beforehand. */
	struct strait_extent *extents; /* the initiator's memory */
	struct strait_buffer reply;
};

/**
 * struct strait_qp_ops - what a queue pair tells the layer above
 * @received: a message has come. Its receive is the callee's until
 *	strait_recv_release() or strait_srq_release(). In the poller.
 * @encode: there is room for a transfer's reply now. Writes it and returns its
 *	length. With 0 nothing is sent, and the transfer is the callee's again.
 *	Called in the order of the wire, and in the poller.
 * @done: the send queue has made progress. Gives back the transfers, if any,
 *	that the adapter is done with, as a chain in their order. In the poller.
 * @broken: the connection is of no more use; @cause is NULL if that is no
 *	fault. Any context, any number of times.
 * @timed_out: comes before @broken if the peer has stopped answering.
 * @released: strait_qp_end_link() is done with the memory. May sleep.
 */
struct strait_qp_ops {
	void (*received)(struct strait_qp *qp, struct strait_receive *receive);
	u32 (*encode)(struct strait_qp *qp, struct strait_transfer *transfer);
	void (*done)(struct strait_qp *qp, struct strait_node *transfers);
	void (*broken)(struct strait_qp *qp, struct va_format *cause);
	void (*timed_out)(struct strait_qp *qp);
	void (*released)(struct strait_qp *qp);
};

/**
 * struct strait_qp_params - the shape of a queue pair
 * @messages: the most that the peer may ever have sent and not been answered
 * @head_size: see &struct strait_message
 * @message_size: the longest message
 * @login_size: if not 0, there is one receive of this size to begin with
 * @shared_receives: if not 0, use the adapter's shared queue, of this size
 * @shared_size: the size of each of those receives
 * @inline_size: the reply that is worth sending inline
 * @max_send_wr: an upper limit for the send queue
 * @protection: strait_signatures_alloc() may follow
 * @reconnect: see strait_memory_check()
 */
struct strait_qp_params {
	u32 messages;
	u32 head_size;
	u32 message_size;
	u32 login_size;
	u32 shared_receives;
	u32 shared_size;
	u32 inline_size;
	u32 max_send_wr;
	bool protection;
	bool reconnect;
};

struct strait_recv_queue {
	/* strait_recv_alloc() sets these, in any thread, before the poller looks. */
	struct strait_receive *slots;
	u32 nr_slots;

	u32 size; /* of the adapter's queue */
	u32 head_size;
	u32 message_size;
	u32 spare; /* receives that need not be posted */
	struct ib_recv_wr *unposted;
	u32 nr_unposted;
	struct strait_receive login;

	/* In place of @slots. */
	struct strait_srq *shared;
	u32 nr_held; /* of its receives */
	struct completion last_wqe;
};

/* Running totals of what was given to a send queue; they wrap. */
struct strait_send_mark {
	u32 wrs;
	u32 bytes;
};

/* What a signalled work request leaves for its completion. */
struct strait_send_signal {
	struct strait_send_mark mark; /* up to and with that request */
	u32 under_way; /* bytes, at its post; 0 if it is not timed */
	u32 posted_at;
};

struct strait_send_queue {
	struct strait_queue urgent; /* replies that go ahead of data */
	struct strait_queue queued;
	struct strait_queue posted; /* in the order of the wire */
	struct strait_send_mark head; /* posted so far */
	struct strait_send_mark signalled; /* will be reported */
	struct strait_send_mark tail; /* has been reported */
	DECLARE_KFIFO_PTR(signals, struct strait_send_signal);
	struct strait_window window;
	u32 unsignalled_replies;
	u32 size;
	u32 max_sge;
	u32 max_inline;
	u32 lkey;
	bool needs_sync; /* data goes by its standing mapping, and by real DMA */
	bool via_rw; /* all data goes through rdma_rw */
	bool needs_fence; /* IB_SEND_FENCE, to make completions come in order */
	struct strait_post_space *space; /* the completion queue's */
	struct ib_cqe signalled_cqe;
	struct ib_cqe unsignalled_cqe;
	/* A ring, only with @via_rw or with T10-PI. */
	struct strait_rw_slot *rw_slots;
	u32 rw_head;
	u32 rw_tail;
};

/* A queue pair and its connection. */
struct strait_qp {
	/* Constant. The layer above sets these before strait_qp_create(). */
	const struct strait_qp_ops *ops;
	struct strait_stats *stats;
	struct strait_adapter *adapter;
	struct strait_link link;

	/* Constant afterwards. */
	struct ib_qp *ibqp;
	struct strait_cq *cq;
	u32 cq_entries; /* its part of @cq */
	int node; /* its poller's */

	bool stopped; /* see strait_qp_stop() */
	bool drain_started;
	struct ib_cqe drained_cqe;
	struct completion drained; /* once for each of its own queues */
	struct strait_recv_queue rq;
	struct strait_send_queue sq;

	struct completion answered; /* completes when accepting has been tried */
	struct list_head adapter_link; /* under adapter.c's mutex */

	bool connected; /* as far as the link's events tell; they write it */
	unsigned long linger_until;
	struct list_head linger_link;
};

/* queue_pair.c; these may sleep. */
int strait_qp_create(struct strait_qp *qp, struct strait_poller *poller,
		     const struct strait_qp_params *params);
void strait_qp_accept(struct strait_qp *qp, const struct strait_offer *offer,
		      const void *private_data, u8 length);
void strait_qp_drain(struct strait_qp *qp);
void strait_qp_destroy(struct strait_qp *qp);

/* signature.c; may sleep, and run beside the poller. */
int strait_signatures_alloc(struct strait_qp *qp);

/* linger.c; may sleep. */
void strait_qp_end_link(struct strait_qp *qp);

/* receive.c and srq.c. Only the first two may run beside the poller. */
size_t strait_recv_memory(const struct strait_qp *qp, u32 messages,
			  u32 message_size);
int strait_recv_alloc(struct strait_qp *qp, u32 messages, u32 message_size);
void strait_recv_publish(struct strait_qp *qp);
void strait_receive_sync_for_device(struct strait_receive *receive,
				    struct ib_device *ibdev);
int strait_recv_post(struct strait_qp *qp);
void strait_recv_top_up(struct strait_qp *qp);
void strait_srq_release(struct strait_qp *qp, struct strait_receive *receive);

/* send.c and retire.c; in the poller. */
void strait_send_fetch(struct strait_qp *qp, struct strait_transfer *transfer,
		       struct strait_buffer *data, u32 offset, u32 bytes);
void strait_send_reply(struct strait_qp *qp, struct strait_transfer *transfer,
		       struct strait_buffer *data, u32 bytes);
void strait_send_protected(struct strait_qp *qp,
			   struct strait_transfer *transfer,
			   struct strait_buffer *data,
			   struct strait_protection *prot);
void strait_send_urgent(struct strait_qp *qp, struct strait_transfer *transfer);
bool strait_send_withdraw(struct strait_qp *qp,
			  struct strait_transfer *transfer);
void strait_send_post(struct strait_qp *qp, bool report);
void strait_send_probe(struct strait_qp *qp);
void strait_send_abandon(struct strait_qp *qp);

/* From now on it posts nothing, and ignores what completes. Any context. */
static inline void strait_qp_stop(struct strait_qp *qp)
{
	WRITE_ONCE(qp->stopped, true);
}

/* If so, a receive must be released as soon as its message has been read. */
static inline bool strait_qp_shares_receives(const struct strait_qp *qp)
{
	return qp->rq.shared;
}

/* The reply to its message is posted only after the receive has been. */
static inline void strait_recv_release(struct strait_qp *qp,
				       struct strait_receive *receive)
{
	receive->wr.next = qp->rq.unposted;
	qp->rq.unposted = &receive->wr;
	qp->rq.nr_unposted++;
	if (!ib_uses_virt_dma(qp->link.ibdev))
		strait_receive_sync_for_device(receive, qp->link.ibdev);
}

/*
 * Posts as much as there is room for. With @report, something waits for the
 * transfers that are posted, so the adapter is asked to report them.
 */
static inline void strait_send_flush(struct strait_qp *qp, bool report)
{
	if (qp->sq.queued.first || qp->sq.urgent.first || report)
		strait_send_post(qp, report);
}

static inline struct strait_message
strait_receive_message(const struct strait_receive *receive)
{
	return (struct strait_message){
		.head = receive->head.vaddr,
		.tail = receive->tail.vaddr,
		.head_size = receive->sge[0].length,
		.length = receive->length,
	};
}

#endif /* STRAIT_RDMA_QUEUE_PAIR_H */
