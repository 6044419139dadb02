/* SPDX-License-Identifier: GPL-2.0 */
/* What a channel needs of a connection manager; cm_rdma.c and cm_ib.c. */
#ifndef STRAIT_CM_H
#define STRAIT_CM_H

#include "core.h"

#define STRAIT_RNR_RETRY_FOR_EVER 7
/* By default a message that finds no receive would wait for 655 ms. */
#define STRAIT_RNR_TIMER IB_RNR_TIMER_000_64

/**
 * struct strait_cm - a connection manager
 * @create_qp: makes a queue pair that can take receives
 * @destroy_qp: undoes that
 * @accept: answers with the depths and the data in @terms, from the request's
 *	handler. All later events are the channel's.
 * @reject: the other answer
 * @established: the first message has overtaken the manager's. Any context.
 * @disconnect: tells the initiator
 * @destroy: ends the link, and waits for its handlers
 */
struct strait_cm {
	struct ib_qp *(*create_qp)(struct strait_channel *ch,
				   struct ib_qp_init_attr *attr);
	void (*destroy_qp)(struct strait_channel *ch);
	int (*accept)(struct strait_channel *ch,
		      const struct strait_offer *terms);
	void (*reject)(void *id, const void *private_data, u8 length);
	void (*established)(void *id);
	void (*disconnect)(void *id);
	void (*destroy)(void *id);
};

#endif /* STRAIT_CM_H */
