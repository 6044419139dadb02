// SPDX-License-Identifier: GPL-2.0
/*
 * A poller's thread, and waking it.
 *
 * Whoever adds to an empty list wakes the thread, and touches nothing but the
 * poller afterwards: what it added may have been handled and freed by then.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "internal.h"

/* Adds to one of the poller's lists. Any context. */
void strait_poller_deliver(struct strait_poller *poller,
			   struct llist_node *node, struct llist_head *list)
{
	/* Keeps strait_pollers_exit() from freeing the poller in between. */
	rcu_read_lock_sched();
	/* The add is a full barrier, and pairs with strait_poller_release(). */
	if (llist_add(node, list) && !atomic_read(&poller->running))
		wake_up_process(poller->task);
	rcu_read_unlock_sched();
}

/* Has the poller see to the wake-up soon. @events may be 0. Any context. */
void strait_wakeup_raise(struct strait_wakeup *wakeup, int events)
{
	if (strait_wakeup_block(wakeup, events))
		strait_poller_deliver(wakeup->poller, &wakeup->node,
				      wakeup->list);
}

static int poll_loop(void *data)
{
	struct strait_poller *poller = data;
	/* Reclaim must not write to a disk that this thread serves. */
	unsigned int noio = memalloc_noio_save();

	for (;;) {
		set_current_state(TASK_IDLE);
		if (!strait_poller_has_work(poller) ||
		    !strait_poller_try_acquire(poller)) {
			if (kthread_should_stop())
				break;
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);

		for (poller->round(poller); strait_poller_has_work(poller);
		     poller->round(poller))
			cond_resched();
		strait_poller_release(poller);
	}

	__set_current_state(TASK_RUNNING);
	memalloc_noio_restore(noio);
	return 0;
}

struct strait_poller *strait_poller_start(int cpu, strait_round_fn round)
{
	struct strait_poller *poller;
	struct task_struct *task;

	poller = kzalloc_node(sizeof(*poller), GFP_KERNEL, cpu_to_node(cpu));
	if (!poller)
		return ERR_PTR(-ENOMEM);

	task = kthread_create_on_node(poll_loop, poller, cpu_to_node(cpu),
				      "strait/%d", cpu);
	if (IS_ERR(task)) {
		kfree(poller);
		return ERR_CAST(task);
	}
	poller->round = round;
	poller->home = cpu;
	poller->node = cpu_to_node(cpu);
	poller->cpu = cpu;
	strait_queue_init(&poller->due);
	INIT_LIST_HEAD(&poller->placements);
	INIT_WORK(&poller->round_work, strait_stand_in_round_work);
	poller->task = task;
	/* Not a per-CPU kthread, so it can move when its CPU goes offline. */
	kthread_bind(task, cpu);
	wake_up_process(task);
	return poller;
}

void strait_poller_stop(struct strait_poller *poller)
{
	flush_work(&poller->round_work);
	kthread_stop(poller->task);
	kfree(poller);
}
