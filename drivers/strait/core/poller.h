/* SPDX-License-Identifier: GPL-2.0 */
/* Pollers, and the completion queues that they drive. */
#ifndef STRAIT_POLLER_H
#define STRAIT_POLLER_H

#include <linux/dim.h>
#include <linux/kobject.h>
#include <linux/llist.h>
#include <rdma/ib_verbs.h>

#include "settings.h"

struct strait_adapter;
struct strait_channel;
struct strait_cmd;

#define STRAIT_MAX_SGE 4
#define STRAIT_POST_BATCH 64

struct strait_wr {
	struct ib_rdma_wr rdma;
	struct ib_sge sge[STRAIT_MAX_SGE];
};

/* Runs any number of channels, on one CPU; see poller.c. */
struct strait_poller {
	/* Anyone may add to these. */
	struct llist_head notified; /* completion queues */
	struct llist_head kicked; /* channels */
	struct llist_head done; /* commands */
	struct llist_head from_lio; /* the same, for @round_work */

	struct work_struct round_work;
	atomic_t attended; /* 1 while somebody acts as this poller */
	struct task_struct *task;
	int home; /* the CPU that it is named for */
	int node; /* of @home */

	/* Under placement.c's mutex. */
	int cpu; /* where it runs; also read without the mutex */
	struct list_head channels;

	/* Channels that have a turn in this round. */
	struct strait_channel *due ____cacheline_aligned_in_smp;
	struct strait_channel **due_end;
	/* A post copies its work requests, so one set serves all channels. */
	struct strait_wr wrs[STRAIT_POST_BATCH];
	struct ib_send_wr chain;
};

/* A completion queue, shared by channels of one poller on one adapter. */
struct strait_cq {
	/* Constant. */
	struct ib_cq *ibcq;
	struct strait_poller *poller;
	struct strait_adapter *adapter;
	u32 index;
	u32 size;

	atomic_t events; /* anyone may set bits; see cq.c */
	struct llist_node notified_link;
	struct strait_channel __rcu *stand_in; /* the poller sets it; see lio.c */

	/* Written by the notification's handler. */
	int interrupt_cpu; /* -1 before the first */
	u64 notifications;
	u64 remote_notifications;

	/* The poller's. */
	u64 polls;
	u64 completions;
	u64 busy_until; /* by local_clock(), or 0 */
	bool make_way; /* a work item wants this CPU, so do not spin */
	struct dim dim;

	struct mutex mutex; /* protects these, and allows one sweep at a time */
	enum strait_moderation moderation; /* in force; the poller reads it too */
	u16 moderation_count;
	u16 moderation_us;
	bool retiring;
	struct completion swept;

	/* Under the adapter's queues_mutex. */
	struct list_head link;
	u32 reserved; /* entries, for its channels' own queues */
	u32 shared; /* and for the shared receive queue */
	u32 channels;

	struct kobject kobj;
};

/* cq.c */
struct strait_cq *strait_cq_get(struct strait_adapter *adapter,
				struct strait_poller *poller, u32 entries,
				u32 shared);
void strait_cq_put(struct strait_cq *cq, u32 entries);
void strait_cq_kick(struct strait_cq *cq);
void strait_cq_run(struct strait_cq *cq);
void strait_cq_keep_polling(struct strait_cq *cq, unsigned int us);
void strait_cq_sweep(struct strait_cq *cq);
void strait_cq_await_sweep(struct strait_cq *cq);

/* tasklets.c */
void strait_await_tasklets(void);

/* moderation.c */
void strait_moderation_init(struct strait_cq *cq);
void strait_moderation_apply(struct strait_cq *cq);

/* placement.c */
int strait_placement_init(void);
void strait_placement_exit(void);
int strait_placement_restrict(const struct cpumask *cpus);
int strait_placement_show(char *buffer);
int strait_placement_add(struct strait_channel *ch);
void strait_placement_remove(struct strait_channel *ch);

/* poller.c */
struct strait_poller *strait_poller_start(int cpu);
void strait_poller_stop(struct strait_poller *poller);
void strait_poller_deliver(struct strait_poller *poller,
			   struct llist_node *node, struct llist_head *list);
void strait_poller_poll_here(struct strait_cq *cq);
void strait_channel_kick(struct strait_channel *ch, int events);
void strait_cmd_hand_back(struct strait_cmd *cmd);
void strait_cmd_hand_back_from_lio(struct strait_cmd *cmd);

/* round.c */
void strait_poller_round(struct strait_poller *poller);

#endif /* STRAIT_POLLER_H */
