// SPDX-License-Identifier: GPL-2.0
/*
 * Completion queues. The channels that a poller has on an adapter share one, as
 * far as its size allows, so that one interrupt serves them all.
 *
 * Only the poller polls, since the handlers of completions are its code. A
 * notification merely puts the queue on the poller's list, or queues the worker
 * that stands in for it. For busy polling the poller puts the queue there again
 * itself, instead of asking for the next notification.
 */
#include <linux/sched/clock.h>

#include "batch.h"
#include "compat-kernel.h"

/* Adapters add one and round up to a power of two. 24 SRP channels fit. */
#define PREFERRED_SIZE 16383U
#define POLL_BUDGET 128

/* In the wake-up's events: somebody waits in flush(). */
#define EVENT_FLUSH BIT(1)

/* Has the poller poll the queue soon. Any context. */
static void kick(struct strait_cq *cq)
{
	strait_wakeup_raise(&cq->wakeup, 0);
}

static void notified(struct ib_cq *ibcq, void *context)
{
	struct strait_cq *cq = context;
	int cpu = raw_smp_processor_id();

	/* No driver says where a vector's interrupts go. */
	WRITE_ONCE(cq->interrupt_cpu, cpu);
	strait_stat_add(cq->notifications, 1);
	if (cpu != READ_ONCE(cq->wakeup.poller->cpu))
		strait_stat_add(cq->remote_notifications, 1);

	if (likely(!strait_wakeup_has_stand_in(&cq->wakeup)) ||
	    !strait_stand_in_take(&cq->wakeup))
		kick(cq);
}

static int poll(struct strait_cq *cq, int budget)
{
	int done = ib_process_cq_direct(cq->ibcq, budget);

	strait_stat_add(cq->polls, 1);
	strait_stat_add(cq->completions, done);
	return done;
}

static void arm(struct strait_cq *cq)
{
	if (ib_req_notify_cq(cq->ibcq,
			     IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		kick(cq);
}

/* Handles all that is in the queue now. In the poller. */
void strait_cq_poll_all(struct strait_cq *cq)
{
	poll(cq, cq->size);
}

/* Starts the time for busy polling afresh. In the poller. */
void strait_cq_keep_polling(struct strait_cq *cq, unsigned int us)
{
	cq->busy_until = local_clock() + (u64)us * NSEC_PER_USEC;
	kick(cq);
}

/* Return: whether the queue will be polled again without a notification. */
static noinline bool spin(struct strait_cq *cq, int done, unsigned int us)
{
	if (cq->yield || (!done && local_clock() >= cq->busy_until)) {
		cq->yield = false;
		cq->busy_until = 0;
		return false;
	}

	if (done) {
		strait_cq_keep_polling(cq, us);
	} else {
		cpu_relax();
		kick(cq);
	}
	return true;
}

/* A waiter that is destroying the queue frees it, so it must be on no list. */
static noinline void flush_for_waiter(struct strait_cq *cq)
{
	strait_cq_poll_all(cq);
	if (!cq->destroying)
		arm(cq);
	else if (!strait_wakeup_block(&cq->wakeup, EVENT_FLUSH))
		return;
	complete(&cq->flushed);
}

static void run(struct strait_cq *cq)
{
	unsigned int busy_us = READ_ONCE(strait_settings.tuning.busy_poll_us);
	int done;

	if (unlikely(strait_wakeup_take(&cq->wakeup) & EVENT_FLUSH))
		return flush_for_waiter(cq);

	done = poll(cq, POLL_BUDGET);
	if (unlikely(busy_us) && spin(cq, done, busy_us))
		return;
	if (READ_ONCE(cq->moderation) == STRAIT_MODERATION_ADAPTIVE)
		rdma_dim(&cq->dim, done);

	if (done < POLL_BUDGET)
		arm(cq);
	else
		kick(cq);
}

/* Polls the queues that are on the poller's list. */
void strait_cqs_run(struct strait_poller *poller)
{
	struct strait_cq *cq, *next;

	llist_for_each_entry_safe(cq, next, llist_del_all(&poller->notified),
				  wakeup.node)
		run(cq);
}

static void flush(struct strait_cq *cq, bool destroying)
{
	mutex_lock(&cq->mutex);
	cq->destroying = destroying;
	strait_wakeup_raise(&cq->wakeup, EVENT_FLUSH);
	wait_for_completion(&cq->flushed);
	mutex_unlock(&cq->mutex);
}

/* Waits until the poller has handled all that is in the queue now. */
void strait_cq_flush(struct strait_cq *cq)
{
	flush(cq, false);
}

/*
 * Most drivers give vector n to the n-th CPU by distance from the adapter. mlx4
 * gives the n-th of each port to CPU n, and the first port's serve the second too.
 */
static u32 likely_vector(struct ib_device *ibdev, int cpu)
{
	u32 rank;

	if (ibdev->ops.driver_id == RDMA_DRIVER_MLX4)
		return cpu;
	for (rank = 0; rank < num_online_cpus(); rank++)
		if (cpumask_local_spread(rank, ibdev_to_node(ibdev)) == cpu)
			return rank;
	return cpu;
}

/* The poller's own if it has one, or the least used from the likely one on. */
static u32 choose_vector(struct strait_adapter *adapter,
			 const struct strait_poller *poller)
{
	u32 count = max(adapter->ibdev->num_comp_vectors, 1);
	u32 first = likely_vector(adapter->ibdev, poller->home);
	u32 i, best = 0, lowest = U32_MAX;
	struct strait_cq *cq;

	for (i = 0; i < count; i++) {
		u32 vector = (first + i) % count, users = 0;

		list_for_each_entry(cq, &adapter->cqs, link) {
			if (cq->wakeup.poller == poller)
				return cq->ibcq->comp_vector;
			users += cq->ibcq->comp_vector == vector;
		}
		if (users < lowest) {
			lowest = users;
			best = vector;
		}
	}
	return best;
}

/* A size that the adapter or the memory refuses is tried again with less. */
static int alloc_in_adapter(struct strait_cq *cq, u32 entries)
{
	struct ib_device *ibdev = cq->adapter->ibdev;
	u32 vector = choose_vector(cq->adapter, cq->wakeup.poller);

	cq->size = min_t(u32, ibdev->attrs.max_cqe, PREFERRED_SIZE);
	for (;; cq->size /= 2) {
		cq->size = max(cq->size, entries);
		cq->ibcq = ib_alloc_cq(ibdev, cq, cq->size, vector,
				       IB_POLL_DIRECT);
		if (!IS_ERR(cq->ibcq) || cq->size == entries)
			return PTR_ERR_OR_ZERO(cq->ibcq);
	}
}

static void release_cq(struct kobject *kobj)
{
	struct strait_cq *cq = container_of(kobj, struct strait_cq, kobj);

	kfree(cq->post_space);
	kfree(cq);
}

static COMPAT_KOBJ_TYPE cq_type = {
	.release = release_cq,
	.sysfs_ops = &kobj_sysfs_ops,
};

static struct strait_cq *create(struct strait_adapter *adapter,
				struct strait_poller *poller, u32 entries)
{
	struct strait_cq *cq;
	int err;

	cq = kzalloc_node(sizeof(*cq), GFP_KERNEL, poller->node);
	if (!cq)
		return ERR_PTR(-ENOMEM);
	strait_wakeup_init(&cq->wakeup, poller, &poller->notified);
	cq->adapter = adapter;
	cq->index = adapter->next_cq++;
	cq->interrupt_cpu = -1;
	mutex_init(&cq->mutex);
	init_completion(&cq->flushed);
	strait_moderation_init(cq);
	kobject_init(&cq->kobj, &cq_type);

	cq->post_space =
		kzalloc_node(sizeof(*cq->post_space), GFP_KERNEL, poller->node);
	err = cq->post_space ? alloc_in_adapter(cq, entries) : -ENOMEM;
	if (err)
		goto put_cq;
	err = kobject_add(&cq->kobj, &adapter->dir->kobj, "cq%u", cq->index);
	if (err)
		goto free_ibcq;
	err = sysfs_create_groups(&cq->kobj, strait_adapter_dirs->cq);
	if (err)
		goto remove_dir;

	strait_moderation_apply(cq);
	cq->ibcq->comp_handler = notified;
	arm(cq);
	list_add_tail(&cq->link, &adapter->cqs);
	return cq;

remove_dir:
	kobject_del(&cq->kobj);
free_ibcq:
	ib_free_cq(cq->ibcq);
put_cq:
	kobject_put(&cq->kobj);
	return ERR_PTR(err);
}

static struct strait_cq *find_room(struct strait_adapter *adapter,
				   const struct strait_poller *poller,
				   u32 entries, u32 shared)
{
	struct strait_cq *cq;

	list_for_each_entry(cq, &adapter->cqs, link)
		if (cq->wakeup.poller == poller &&
		    cq->reserved + entries + max(cq->shared, shared) <= cq->size)
			return cq;
	return NULL;
}

/*
 * Reserves @entries in a queue of @poller, for one queue pair. @shared is the size
 * of its shared receive queue, all of which may complete here, or 0.
 */
struct strait_cq *strait_cq_get(struct strait_adapter *adapter,
				struct strait_poller *poller, u32 entries,
				u32 shared)
{
	struct strait_cq *cq;

	mutex_lock(&adapter->queues_mutex);
	cq = find_room(adapter, poller, entries, shared) ?:
		     create(adapter, poller, entries + shared);
	if (!IS_ERR(cq)) {
		cq->reserved += entries;
		cq->shared = max(cq->shared, shared);
		WRITE_ONCE(cq->users, cq->users + 1);
	}
	mutex_unlock(&adapter->queues_mutex);
	return cq;
}

/* The queue holds nothing of the queue pair's any more. */
void strait_cq_put(struct strait_cq *cq, u32 entries)
{
	bool unused;

	mutex_lock(&cq->adapter->queues_mutex);
	cq->reserved -= entries;
	WRITE_ONCE(cq->users, cq->users - 1);
	unused = !cq->users;
	if (unused)
		list_del(&cq->link);
	mutex_unlock(&cq->adapter->queues_mutex);
	if (!unused)
		return;

	compat_await_notifications(cq->ibcq);
	flush(cq, true);
	cancel_work_sync(&cq->dim.work);
	kobject_del(&cq->kobj);
	ib_free_cq(cq->ibcq);
	kobject_put(&cq->kobj);
}
