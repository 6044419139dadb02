// SPDX-License-Identifier: GPL-2.0
/*
 * Work items that run a round in place of the poller's thread.
 *
 * A command that LIO runs is submitted by one work item and completed by
 * another. If the thread received it and sent its reply, there would be two more
 * wake-ups than LIO needs by itself. So a work item stands in at each end:
 *
 *  - A worker may be named as the stand-in of a completion queue's wake-up.
 *    An interrupt then queues it instead of waking the thread. It runs one
 *    round, and submits what that round has received. All channels of the queue
 *    wait for that, so it is done only while the poller has no worker at work:
 *    the stand-in could queue behind those, and they may be stuck.
 *  - A command that ends in a work item queues one for a round, which runs next in
 *    the same thread, and sends the replies.
 *
 * A stand-in runs a single round, and only if nobody else is the poller just
 * then. Whatever is left over goes to the thread.
 */
#include <linux/sched/mm.h>

#include "internal.h"

enum worker_state {
	WORKER_IDLE,
	WORKER_NOTIFIED, /* queued, and has to see to its wake-up */
	WORKER_BUSY, /* may be blocked, so it must not take a wake-up */
};

/* The caller has acquired the poller. */
static void run_round_and_release(struct strait_poller *poller)
{
	unsigned int noio = memalloc_noio_save();

	poller->round(poller);
	memalloc_noio_restore(noio);

	strait_poller_release(poller);
	if (strait_poller_has_work(poller))
		wake_up_process(poller->task);
}

void strait_stand_in_round_work(struct work_struct *work)
{
	struct strait_poller *poller =
		container_of(work, struct strait_round_work, work)->poller;

	if (strait_poller_try_acquire(poller))
		run_round_and_release(poller);
}

/*
 * Adds to the poller's done_in_work. Our work item runs after those that are
 * queued on this CPU already, and so takes all their commands in one batch.
 * @priority is the caller's.
 */
void strait_poller_deliver_from_work(struct strait_poller *poller,
				     struct llist_node *node,
				     enum strait_priority priority)
{
	rcu_read_lock();
	if (llist_add(node, &poller->done_in_work))
		queue_work(strait_workqueues[priority].poll,
			   &poller->round_works[priority].work);
	rcu_read_unlock();
}

static void queue_worker(struct strait_worker *worker)
{
	struct strait_poller *poller = worker->poller;

	atomic_inc(&poller->nr_at_work);
	if (!queue_work_on(READ_ONCE(poller->cpu), worker->wq, &worker->work))
		atomic_dec(&poller->nr_at_work);
}

/* Return: whether a worker will see to @wakeup. Any context. */
bool strait_stand_in_take(struct strait_wakeup *wakeup)
{
	struct strait_worker *worker;
	bool taken;

	rcu_read_lock();
	worker = rcu_dereference(wakeup->stand_in);
	taken = worker && !atomic_read(&wakeup->poller->nr_at_work) &&
		atomic_cmpxchg(&worker->state, WORKER_IDLE, WORKER_NOTIFIED) ==
			WORKER_IDLE;
	if (taken)
		queue_worker(worker);
	rcu_read_unlock();
	return taken;
}

/* In the poller. @worker may be NULL, and never stands in for another wake-up. */
void strait_stand_in_set(struct strait_wakeup *wakeup,
			 struct strait_worker *worker)
{
	if (worker)
		WRITE_ONCE(worker->wakeup, wakeup);
	rcu_assign_pointer(wakeup->stand_in, worker);
}

void strait_worker_init(struct strait_worker *worker,
			struct strait_poller *poller,
			enum strait_priority priority, work_func_t function)
{
	INIT_WORK(&worker->work, function);
	worker->wq = strait_workqueues[priority].io;
	worker->poller = poller;
}

/* In the poller, which has given the worker something to do. */
void strait_worker_wake(struct strait_worker *worker)
{
	/* As a stand-in, it is about to look by itself. */
	if (current_work() != &worker->work)
		queue_worker(worker);
}

/* Starts the worker's function. It may run a round, which may give it work. */
void strait_worker_begin(struct strait_worker *worker)
{
	bool acquired;

	if (atomic_xchg(&worker->state, WORKER_BUSY) != WORKER_NOTIFIED)
		return;

	acquired = strait_poller_try_acquire(worker->poller);
	strait_wakeup_raise(READ_ONCE(worker->wakeup), 0);
	if (acquired)
		run_round_and_release(worker->poller);
}

void strait_worker_end(struct strait_worker *worker)
{
	atomic_set(&worker->state, WORKER_IDLE);
	atomic_dec(&worker->poller->nr_at_work);
}

/* In the poller. A grace period later, no interrupt queues the worker. */
void strait_worker_stop_standing_in(struct strait_worker *worker)
{
	struct strait_wakeup *wakeup = worker->wakeup;

	if (wakeup && rcu_access_pointer(wakeup->stand_in) == worker)
		RCU_INIT_POINTER(wakeup->stand_in, NULL);
	worker->grace_period = get_state_synchronize_rcu();
}

/* Not cancelled, since other channels may depend on a wake-up that it took. */
void strait_worker_finish(struct strait_worker *worker)
{
	if (worker->wakeup)
		cond_synchronize_rcu(worker->grace_period);
	flush_work(&worker->work);
}
