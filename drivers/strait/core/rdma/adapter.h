/* SPDX-License-Identifier: GPL-2.0 */
/* Adapters, and their completion queues. */
#ifndef STRAIT_RDMA_ADAPTER_H
#define STRAIT_RDMA_ADAPTER_H

#include <linux/dim.h>
#include <linux/kobject.h>

#include "memory.h"

struct strait_post_space;
struct strait_qp;
struct strait_srq;

/**
 * struct strait_adapter_dirs - how adapters appear in sysfs
 * @parent: where the folder of each goes
 * @adapter: the files of a &struct strait_adapter_dir
 * @cq: the files of a &struct strait_cq
 */
struct strait_adapter_dirs {
	struct kobject *parent;
	const struct attribute_group **adapter;
	const struct attribute_group **cq;
};

/* An adapter's folder, which comes and goes with its resources. */
struct strait_adapter_dir {
	struct kobject kobj;
	const struct strait_pool *pool;
};

/* An RDMA device. Its resources exist only while it has users. */
struct strait_adapter {
	struct ib_device *ibdev;
	struct ib_event_handler events;
	bool dead; /* it has reported a fatal error */

	struct ib_pd *pd;
	bool may_inline;
	struct strait_pool pool;
	struct strait_adapter_dir *dir;

	struct mutex queues_mutex; /* protects these three */
	struct list_head cqs;
	u32 next_cq;
	struct strait_srq *srq;

	struct mutex linger_mutex; /* protects the list; see linger.c */
	struct list_head lingering;
	struct delayed_work linger_work;

	/* Under adapter.c's mutex. */
	struct list_head link;
	struct list_head qps;
	unsigned int users;
	bool leaving; /* also read without the mutex */
	struct completion unused;
};

/* A completion queue, shared by queue pairs of one poller on one adapter. */
struct strait_cq {
	/* Constant. */
	struct ib_cq *ibcq;
	struct strait_adapter *adapter;
	struct strait_post_space *post_space; /* its contents are the poller's */
	u32 index;
	u32 size;

	struct strait_wakeup wakeup; /* on the poller's notified list */

	/* Written by the notification's handler. */
	int interrupt_cpu; /* -1 before the first */
	u64 notifications;
	u64 remote_notifications;

	/* The poller's. */
	u64 polls;
	u64 completions;
	u64 busy_until; /* by local_clock(), or 0 */
	bool yield; /* a work item wants this CPU, so do not spin */
	struct dim dim;

	struct mutex mutex; /* protects these, and allows one flush at a time */
	enum strait_moderation moderation; /* in force; the poller reads it too */
	u16 moderation_count;
	u16 moderation_us;
	bool destroying;
	struct completion flushed;

	/* Under the adapter's queues_mutex. */
	struct list_head link;
	u32 reserved; /* entries, for its queue pairs' own queues */
	u32 shared; /* and for the shared receive queue */
	u32 users; /* queue pairs; also read without the mutex */

	struct kobject kobj; /* owns this memory */
};

/* adapter.c */
int strait_adapters_init(const struct strait_adapter_dirs *dirs);
void strait_adapters_exit(void);
struct strait_adapter *strait_adapter_get(struct ib_device *ibdev,
					  bool reconnect);
void strait_adapter_put(struct strait_adapter *adapter);
void strait_adapter_add_qp(struct strait_qp *qp);
void strait_adapter_remove_qp(struct strait_qp *qp);
void strait_adapters_moderate(void);

/* cq.c; all of these in the poller. */
void strait_cqs_run(struct strait_poller *poller);
void strait_cq_poll_all(struct strait_cq *cq);
void strait_cq_keep_polling(struct strait_cq *cq, unsigned int us);

/* Interrupts busy polling, so that a work item can have the CPU. */
static inline void strait_cq_yield(struct strait_cq *cq)
{
	cq->yield = true;
}

#endif /* STRAIT_RDMA_ADAPTER_H */
