/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the poller layer share. */
#ifndef STRAIT_POLLER_INTERNAL_H
#define STRAIT_POLLER_INTERNAL_H

#include "poller.h"

static inline bool strait_poller_has_work(struct strait_poller *poller)
{
	return !llist_empty(&poller->done) || !llist_empty(&poller->notified) ||
	       !llist_empty(&poller->kicked) ||
	       !llist_empty(&poller->done_in_work);
}

/* Return: whether the caller is now the poller. */
static inline bool strait_poller_try_acquire(struct strait_poller *poller)
{
	return !atomic_cmpxchg(&poller->running, 0, 1);
}

/* Work that came in meanwhile woke nobody, so the caller has to look for it. */
static inline void strait_poller_release(struct strait_poller *poller)
{
	atomic_xchg(&poller->running, 0);
}

/* poller.c */
struct strait_poller *strait_poller_start(int cpu, strait_round_fn round);
void strait_poller_stop(struct strait_poller *poller);

/* stand_in.c */
void strait_stand_in_round_work(struct work_struct *work);

#endif /* STRAIT_POLLER_INTERNAL_H */
