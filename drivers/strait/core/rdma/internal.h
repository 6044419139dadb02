/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the RDMA layer share. */
#ifndef STRAIT_RDMA_INTERNAL_H
#define STRAIT_RDMA_INTERNAL_H

#include "rdma.h"

#define STRAIT_RNR_RETRY_FOR_EVER 7
/* By default a message that finds no receive would wait for 655 ms. */
#define STRAIT_RNR_TIMER IB_RNR_TIMER_000_64

/**
 * struct strait_cm - a connection manager; see cm_rdma.c and cm_ib.c
 * @create_qp: makes a queue pair that can take receives
 * @destroy_qp: undoes that
 * @accept: answers with the depths and the data in @terms, from the request's
 *	handler. All later events are the queue pair's.
 * @reject: the other answer
 * @established: the first message has overtaken the manager's. Any context.
 * @disconnect: tells the initiator
 * @destroy: ends the link, and waits for its handlers
 */
struct strait_cm {
	struct ib_qp *(*create_qp)(struct strait_qp *qp,
				   struct ib_qp_init_attr *attr);
	void (*destroy_qp)(struct strait_qp *qp);
	int (*accept)(struct strait_qp *qp, const struct strait_offer *terms);
	void (*reject)(void *id, const void *private_data, u8 length);
	void (*established)(void *id);
	void (*disconnect)(void *id);
	void (*destroy)(void *id);
};

/* The receives that an adapter's queue pairs share, if they ask to. */
struct strait_srq {
	struct ib_srq *ibsrq;
	struct strait_receive *slots;
	u32 nr_slots;
	unsigned int users; /* under the adapter's queues_mutex */
};

/* adapter.c */
extern const struct strait_adapter_dirs *strait_adapter_dirs;

/* cq.c */
struct strait_cq *strait_cq_get(struct strait_adapter *adapter,
				struct strait_poller *poller, u32 entries,
				u32 shared);
void strait_cq_put(struct strait_cq *cq, u32 entries);
void strait_cq_flush(struct strait_cq *cq);

/* linger.c */
void strait_linger_init(struct strait_adapter *adapter);
void strait_linger_exit(struct strait_adapter *adapter);

/* moderation.c */
void strait_moderation_init(struct strait_cq *cq);
void strait_moderation_apply(struct strait_cq *cq);

/* pool.c */
int strait_pool_init(struct strait_pool *pool, struct ib_device *ibdev,
		     bool reconnect);
void strait_pool_destroy(struct strait_pool *pool);

/* queue_pair.c */
void strait_qp_close(struct strait_qp *qp);
void strait_qp_disconnected(struct strait_qp *qp);
__printf(2, 3) void strait_qp_fail(struct strait_qp *qp, const char *fmt, ...);

/* receive.c */
int strait_receive_alloc(struct strait_receive *receive,
			 struct strait_adapter *adapter, u32 head_size,
			 u32 message_size, int node);
void strait_receive_free(struct strait_receive *receive,
			 struct ib_device *ibdev);
bool strait_receive_accept(struct strait_qp *qp, struct strait_receive *receive,
			   struct ib_wc *wc);
size_t strait_receives_memory(u32 count, u32 head_size, u32 message_size);
int strait_recv_init(struct strait_qp *qp,
		     const struct strait_qp_params *params);
void strait_recv_destroy(struct strait_qp *qp);

/* send.c */
void strait_send_shape(struct strait_qp *qp, struct ib_qp_cap *cap);
int strait_send_init(struct strait_qp *qp, const struct ib_qp_cap *cap,
		     u32 size);
void strait_send_destroy(struct strait_qp *qp);

/* share.c; under the pool's lock. */
void strait_share_join(struct strait_cache *cache, u32 store);
void strait_share_return(struct strait_cache *cache, u32 count);
void strait_pool_review(struct strait_pool *pool);

/* srq.c */
int strait_srq_join(struct strait_qp *qp, const struct strait_qp_params *params);
void strait_srq_leave(struct strait_qp *qp);

static inline void strait_chain_push(struct strait_buffer **chain,
				     struct strait_buffer *buf)
{
	buf->next = *chain;
	*chain = buf;
}

static inline struct strait_buffer *strait_chain_pop(struct strait_buffer **chain)
{
	struct strait_buffer *buf = *chain;

	*chain = buf->next;
	return buf;
}

/* Whether the initiator may send more than there are receives posted for. */
static inline bool strait_recv_needs_post(const struct strait_qp *qp)
{
	return qp->rq.nr_unposted >
	       (READ_ONCE(strait_settings.batch) ? qp->rq.spare : 0);
}

#endif /* STRAIT_RDMA_INTERNAL_H */
