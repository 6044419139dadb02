// SPDX-License-Identifier: GPL-2.0
/*
 * Pollers: a thread on each CPU that has channels. A poller never waits for a
 * disk or for LIO, because both may be waiting for it.
 *
 * Work reaches a poller through lock-free lists. Whoever adds to an empty
 * list wakes the thread, and touches nothing but the poller afterwards: the
 * channel may be gone by then, while pollers last until the module is unloaded.
 *
 * "The poller" is whoever has set @attended. That is the thread, except that a
 * work item on LIO's path may stand in for a round: it is awake anyway, and
 * waking the thread would cost more than the command itself.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "core.h"

/* Adds to one of the poller's lists. Any context. */
void strait_poller_deliver(struct strait_poller *poller,
			   struct llist_node *node, struct llist_head *list)
{
	/* Keeps strait_placement_exit() from freeing the poller in between. */
	rcu_read_lock_sched();
	/* The add is a full barrier, and pairs with the one in leave(). */
	if (llist_add(node, list) && !atomic_read(&poller->attended))
		wake_up_process(poller->task);
	rcu_read_unlock_sched();
}

/* Has the poller run the channel soon. Any context. */
void strait_channel_kick(struct strait_channel *ch, int events)
{
	struct strait_poller *poller = ch->poller;

	if (!(atomic_fetch_or(events | STRAIT_EVENT_SCHEDULED, &ch->events) &
	      STRAIT_EVENT_SCHEDULED))
		strait_poller_deliver(poller, &ch->kicked_link, &poller->kicked);
}

/* Gives a running command back to its poller. Any context. */
void strait_cmd_hand_back(struct strait_cmd *cmd)
{
	struct strait_poller *poller = cmd->ch->poller;

	strait_poller_deliver(poller, &cmd->node, &poller->done);
}

/*
 * The same from one of LIO's completion work items. Ours runs after the others
 * on this CPU, in the same thread, and so answers them all in one batch.
 */
void strait_cmd_hand_back_from_lio(struct strait_cmd *cmd)
{
	struct strait_poller *poller = cmd->ch->poller;

	rcu_read_lock();
	if (llist_add(&cmd->node, &poller->from_lio))
		queue_work(strait_poll_wq, &poller->round_work);
	rcu_read_unlock();
}

static bool has_work(struct strait_poller *poller)
{
	return !llist_empty(&poller->done) || !llist_empty(&poller->notified) ||
	       !llist_empty(&poller->kicked) || !llist_empty(&poller->from_lio);
}

static bool attend(struct strait_poller *poller)
{
	return !atomic_cmpxchg(&poller->attended, 0, 1);
}

/* Work that came in meanwhile woke nobody, so the caller has to look for it. */
static void leave(struct strait_poller *poller)
{
	atomic_xchg(&poller->attended, 0);
}

/* Ends a stand-in's turn: one round, and what remains is for the thread. */
static void stand_in(struct strait_poller *poller)
{
	unsigned int noio = memalloc_noio_save();

	strait_poller_round(poller);
	memalloc_noio_restore(noio);

	leave(poller);
	if (has_work(poller))
		wake_up_process(poller->task);
}

static void round_work(struct work_struct *work)
{
	struct strait_poller *poller =
		container_of(work, struct strait_poller, round_work);

	if (attend(poller))
		stand_in(poller);
}

/* Has a CQ polled, by the calling work item if its poller is idle. */
void strait_poller_poll_here(struct strait_cq *cq)
{
	bool attending = attend(cq->poller);

	strait_cq_kick(cq);
	if (attending)
		stand_in(cq->poller);
}

static int poll_loop(void *data)
{
	struct strait_poller *poller = data;
	/* Reclaim must not write to a disk that this thread serves. */
	unsigned int noio = memalloc_noio_save();

	for (;;) {
		set_current_state(TASK_IDLE);
		if (!has_work(poller) || !attend(poller)) {
			if (kthread_should_stop())
				break;
			schedule();
			continue;
		}
		__set_current_state(TASK_RUNNING);

		for (strait_poller_round(poller); has_work(poller);
		     strait_poller_round(poller))
			cond_resched();
		leave(poller);
	}

	__set_current_state(TASK_RUNNING);
	memalloc_noio_restore(noio);
	return 0;
}

struct strait_poller *strait_poller_start(int cpu)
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
	poller->home = cpu;
	poller->node = cpu_to_node(cpu);
	poller->cpu = cpu;
	poller->due_end = &poller->due;
	INIT_LIST_HEAD(&poller->channels);
	INIT_WORK(&poller->round_work, round_work);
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
