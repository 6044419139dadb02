/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The poller layer: a thread on each CPU that has channels, how it is woken,
 * and where it runs. What a round does is a callback from the layers above.
 *
 * "The poller" is whoever is running a round: nearly always the thread, and now
 * and then a work item that stands in for it; see stand_in.c. There is only one
 * at a time, so what belongs to a poller needs no lock. It never waits for a
 * disk or for LIO, because both may be waiting for it.
 *
 * Other contexts reach a poller only by adding to its lock-free lists. Pollers
 * last until the module is unloaded.
 */
#ifndef STRAIT_POLLER_H
#define STRAIT_POLLER_H

#include <linux/cpumask.h>
#include <linux/llist.h>
#include <linux/rcupdate.h>
#include <linux/socket.h>

#include "../base/base.h"

struct strait_poller;

/* Takes what is on the poller's lists. What it leaves there brings it back. */
typedef void (*strait_round_fn)(struct strait_poller *poller);

struct strait_round_work {
	struct work_struct work;
	struct strait_poller *poller;
};

struct strait_poller {
	/* Anyone may add to these. */
	struct llist_head notified; /* wake-ups of completion queues */
	struct llist_head kicked; /* wake-ups of channels */
	struct llist_head done; /* commands */
	struct llist_head done_in_work; /* the same, for @round_works */

	struct strait_round_work round_works[STRAIT_NR_PRIORITIES];
	atomic_t running; /* 1 while somebody acts as this poller */
	atomic_t nr_at_work; /* its workers that are queued or running */

	/* Constant. */
	strait_round_fn round;
	struct task_struct *task;
	int home; /* the CPU that it is named for */
	int node; /* of @home */

	/* Under placement.c's mutex. */
	int cpu; /* where it runs; also read without the mutex */
	struct list_head placements;

	/* The round's own: channels that have a turn before it ends. */
	struct strait_queue due ____cacheline_aligned_in_smp;
	u64 polled_at; /* by ktime_get_ns(), when it last took messages in */
	unsigned long needed_lio_at; /* in jiffies; see choose_priority() */
	bool urgent; /* the thread's own: it has raised its priority */
};

/* In &strait_wakeup.events: it is on its list, or blocked. */
#define STRAIT_WAKEUP_QUEUED BIT(0)

/**
 * struct strait_wakeup - asks a poller to see to the object that embeds it
 * @poller: whom it asks
 * @list: the list of @poller that it goes on, once however often it is raised
 * @events: what has happened; anyone may set bits, and all but the first are
 *	for the embedding object to define
 * @node: in @list
 * @stand_in: a worker that may take the wake-up instead; the poller sets it
 */
struct strait_wakeup {
	struct strait_poller *poller;
	struct llist_head *list;
	atomic_t events;
	struct llist_node node;
	struct strait_worker __rcu *stand_in;
};

/**
 * struct strait_worker - a work item that blocks on behalf of a poller
 * @work: its function is the owner's, between strait_worker_begin() and _end()
 * @wq: where it is queued
 * @poller: it runs on this one's CPU
 * @wakeup: what it has been the stand-in of, if anything
 * @state: see stand_in.c
 * @grace_period: from when it stopped standing in
 */
struct strait_worker {
	struct work_struct work;
	struct workqueue_struct *wq;
	struct strait_poller *poller;
	struct strait_wakeup *wakeup;
	atomic_t state;
	unsigned long grace_period;
};

/**
 * struct strait_placement - a channel, as far as choosing its poller goes
 * @session: tells the channels of one session from the others; only compared
 * @host: the initiator's address
 * @leaving: it is closing, so a successor may take its place; anyone may set it
 * @poller: the choice, which never changes
 * @link: in @poller's placements
 */
struct strait_placement {
	const void *session;
	const struct sockaddr_storage *host;
	bool leaving;
	struct strait_poller *poller;
	struct list_head link;
};

/* placement.c */
int strait_pollers_init(strait_round_fn round);
void strait_pollers_exit(void);
int strait_placement_restrict(const struct cpumask *cpus);
int strait_placement_show(char *buffer);
int strait_placement_add(struct strait_placement *placement, int node);
void strait_placement_remove(struct strait_placement *placement);

/* poller.c */
void strait_poller_deliver(struct strait_poller *poller,
			   struct llist_node *node, struct llist_head *list);
void strait_wakeup_raise(struct strait_wakeup *wakeup, int events);

/* stand_in.c */
void strait_poller_deliver_from_work(struct strait_poller *poller,
				     struct llist_node *node,
				     enum strait_priority priority);
bool strait_stand_in_take(struct strait_wakeup *wakeup);
void strait_stand_in_set(struct strait_wakeup *wakeup,
			 struct strait_worker *worker);
void strait_worker_init(struct strait_worker *worker,
			struct strait_poller *poller,
			enum strait_priority priority, work_func_t function);
void strait_worker_wake(struct strait_worker *worker);
void strait_worker_begin(struct strait_worker *worker);
void strait_worker_end(struct strait_worker *worker);
void strait_worker_stop_standing_in(struct strait_worker *worker);
void strait_worker_finish(struct strait_worker *worker);

static inline void strait_wakeup_init(struct strait_wakeup *wakeup,
				      struct strait_poller *poller,
				      struct llist_head *list)
{
	wakeup->poller = poller;
	wakeup->list = list;
}

/* For the poller, which has it off its list. It can then be raised again. */
static inline int strait_wakeup_take(struct strait_wakeup *wakeup)
{
	return atomic_xchg(&wakeup->events, 0);
}

/*
 * Adds @events, and marks it as queued without queueing it, so that nobody else
 * can. Returns false if it has that mark already: it is on its list, or blocked.
 */
static inline bool strait_wakeup_block(struct strait_wakeup *wakeup, int events)
{
	return !(atomic_fetch_or(events | STRAIT_WAKEUP_QUEUED, &wakeup->events) &
		 STRAIT_WAKEUP_QUEUED);
}

/* Also raises it, for the events that came meanwhile. */
static inline void strait_wakeup_unblock(struct strait_wakeup *wakeup)
{
	strait_poller_deliver(wakeup->poller, &wakeup->node, wakeup->list);
}

static inline bool strait_wakeup_has_stand_in(struct strait_wakeup *wakeup)
{
	return rcu_access_pointer(wakeup->stand_in);
}

#endif /* STRAIT_POLLER_H */
