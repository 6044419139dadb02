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

#define LIO_SHARES_CPU_FOR (HZ / 10)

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

/*
 * A busy process must not starve storage, so the thread ranks with the
 * high-priority workers that the kernel's own targets use. But a thread that
 * spins would then starve everybody. And a busy one would starve the commands
 * that it gives to LIO, whose work items have the normal priority.
 */
static void choose_priority(struct strait_poller *poller)
{
	bool urgent = jiffies - poller->needed_lio_at >= LIO_SHARES_CPU_FOR &&
		      !READ_ONCE(strait_settings.tuning.busy_poll_us);

	if (likely(urgent == poller->urgent))
		return;
	poller->urgent = urgent;
	set_user_nice(current, urgent ? MIN_NICE : 0);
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

		for (;;) {
			poller->round(poller);
			choose_priority(poller);
			if (!strait_poller_has_work(poller))
				break;
			cond_resched();
		}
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
	int i;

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
	poller->needed_lio_at = jiffies - LIO_SHARES_CPU_FOR;
	strait_queue_init(&poller->due);
	INIT_LIST_HEAD(&poller->placements);
	for (i = 0; i < STRAIT_NR_PRIORITIES; i++) {
		INIT_WORK(&poller->round_works[i].work,
			  strait_stand_in_round_work);
		poller->round_works[i].poller = poller;
	}
	poller->task = task;
	/* Not a per-CPU kthread, so it can move when its CPU goes offline. */
	kthread_bind(task, cpu);
	wake_up_process(task);
	return poller;
}

void strait_poller_stop(struct strait_poller *poller)
{
	int i;

	for (i = 0; i < STRAIT_NR_PRIORITIES; i++)
		flush_work(&poller->round_works[i].work);
	kthread_stop(poller->task);
	kfree(poller);
}
