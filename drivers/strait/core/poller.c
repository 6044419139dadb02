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
#include <linux/cpu.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "core.h"

/* Protects the pointers in @pollers and each poller's count of channels. */
static DEFINE_MUTEX(pollers_mutex);
static DEFINE_PER_CPU(struct strait_poller *, pollers);

static void deliver(struct strait_poller *poller, struct llist_node *node,
		    struct llist_head *list)
{
	/* Keeps strait_pollers_exit() from freeing the poller in between. */
	rcu_read_lock();
	/* The add is a full barrier, and pairs with the one in leave(). */
	if (llist_add(node, list) && !atomic_read(&poller->attended))
		wake_up_process(poller->task);
	rcu_read_unlock();
}

/* Has the poller run the channel soon. Any context. */
void strait_channel_kick(struct strait_channel *ch, enum strait_event event)
{
	struct strait_poller *poller = ch->poller;

	if (!(atomic_fetch_or(event | STRAIT_EVENT_SCHEDULED, &ch->events) &
	      STRAIT_EVENT_SCHEDULED))
		deliver(poller, &ch->ready_link, &poller->ready);
}

/* Gives a running command back to its poller. Any context. */
void strait_cmd_hand_back(struct strait_cmd *cmd)
{
	struct strait_poller *poller = cmd->ch->poller;

	deliver(poller, &cmd->node, &poller->done);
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

static void take_back_commands(struct llist_head *list)
{
	struct llist_node *node = llist_del_all(list);

	for (node = llist_reverse_order(node); node;) {
		struct strait_cmd *cmd, *next = NULL;
		struct strait_channel *ch;

		cmd = llist_entry(node, struct strait_cmd, node);
		ch = cmd->ch;
		node = node->next;
		if (node)
			next = llist_entry(node, struct strait_cmd, node);

		strait_cmd_returned(cmd, next);

		/* Only this thread clears the bit, so reading it is enough. */
		if (!(atomic_read(&ch->events) & STRAIT_EVENT_SCHEDULED))
			strait_channel_kick(ch, STRAIT_EVENT_SCHEDULED);
	}
}

static void run_channels(struct strait_poller *poller)
{
	struct llist_node *ready = llist_del_all(&poller->ready);
	struct strait_channel *ch, *next;

	ready = llist_reverse_order(ready);
	llist_for_each_entry_safe(ch, next, ready, ready_link)
		strait_channel_run(ch);
}

static bool has_work(struct strait_poller *poller)
{
	return !llist_empty(&poller->done) || !llist_empty(&poller->from_lio) ||
	       !llist_empty(&poller->ready);
}

static void poll_round(struct strait_poller *poller)
{
	if (!llist_empty(&poller->done))
		take_back_commands(&poller->done);
	if (!llist_empty(&poller->from_lio))
		take_back_commands(&poller->from_lio);
	run_channels(poller);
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

	poll_round(poller);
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

/* Has the channel's CQ polled, by the calling work item if the poller is idle. */
void strait_channel_poll_here(struct strait_channel *ch)
{
	bool attending = attend(ch->poller);

	strait_channel_kick(ch, STRAIT_EVENT_CQ);
	if (attending)
		stand_in(ch->poller);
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

		for (poll_round(poller); has_work(poller); poll_round(poller))
			cond_resched();
		leave(poller);
	}

	__set_current_state(TASK_RUNNING);
	memalloc_noio_restore(noio);
	return 0;
}

static struct strait_poller *start_poller(int cpu)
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
	poller->cpu = cpu;
	INIT_WORK(&poller->round_work, round_work);
	poller->task = task;
	/* Not a per-CPU kthread, so it moves on if its CPU goes offline. */
	kthread_bind(task, cpu);
	wake_up_process(task);

	per_cpu(pollers, cpu) = poller;
	return poller;
}

static int least_loaded_cpu(const struct cpumask *candidates)
{
	unsigned int lowest = UINT_MAX;
	int cpu, best = -1;

	for_each_cpu_and(cpu, candidates, cpu_online_mask) {
		struct strait_poller *poller = per_cpu(pollers, cpu);
		unsigned int load = poller ? poller->channels : 0;

		if (load < lowest) {
			lowest = load;
			best = cpu;
		}
	}
	return best;
}

/* The poller with the fewest channels on @node, or failing that anywhere. */
struct strait_poller *strait_poller_get(int node)
{
	struct strait_poller *poller;
	int cpu = -1;

	mutex_lock(&pollers_mutex);
	cpus_read_lock();
	if (node != NUMA_NO_NODE)
		cpu = least_loaded_cpu(cpumask_of_node(node));
	if (cpu < 0)
		cpu = least_loaded_cpu(cpu_online_mask);

	poller = per_cpu(pollers, cpu) ?: start_poller(cpu);
	if (!IS_ERR(poller))
		poller->channels++;
	cpus_read_unlock();
	mutex_unlock(&pollers_mutex);
	return poller;
}

void strait_poller_put(struct strait_poller *poller)
{
	mutex_lock(&pollers_mutex);
	poller->channels--;
	mutex_unlock(&pollers_mutex);
}

void strait_pollers_exit(void)
{
	int cpu;

	synchronize_rcu();
	flush_workqueue(strait_poll_wq);

	for_each_possible_cpu(cpu) {
		struct strait_poller *poller = per_cpu(pollers, cpu);

		if (poller)
			kthread_stop(poller->task);
		kfree(poller);
	}
}
