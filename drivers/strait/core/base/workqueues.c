// SPDX-License-Identifier: GPL-2.0
/* The module's workqueues; base.h says what each is for. */
#include "base.h"
#include "compat-kernel.h"

struct strait_workqueues strait_workqueues[STRAIT_NR_PRIORITIES] __read_mostly;
struct workqueue_struct *strait_control_wq __read_mostly;

static int alloc_pair(struct strait_workqueues *wqs, const char *suffix,
		      unsigned int flags)
{
	flags |= WQ_MEM_RECLAIM | WQ_PERCPU;
	wqs->io = alloc_workqueue("strait_io%s", flags, WQ_MAX_ACTIVE, suffix);
	if (!wqs->io)
		return -ENOMEM;
	wqs->poll = alloc_workqueue("strait_poll%s", flags, 0, suffix);
	if (wqs->poll)
		return 0;
	destroy_workqueue(wqs->io);
	return -ENOMEM;
}

static void destroy_pair(struct strait_workqueues *wqs)
{
	destroy_workqueue(wqs->poll);
	destroy_workqueue(wqs->io);
}

int strait_workqueues_init(void)
{
	if (alloc_pair(&strait_workqueues[STRAIT_PRIORITY_NORMAL], "", 0))
		return -ENOMEM;
	if (alloc_pair(&strait_workqueues[STRAIT_PRIORITY_HIGH], "_hi",
		       WQ_HIGHPRI))
		goto destroy_normal;
	strait_control_wq = alloc_workqueue("strait_control", WQ_UNBOUND, 0);
	if (!strait_control_wq)
		goto destroy_high;
	return 0;

destroy_high:
	destroy_pair(&strait_workqueues[STRAIT_PRIORITY_HIGH]);
destroy_normal:
	destroy_pair(&strait_workqueues[STRAIT_PRIORITY_NORMAL]);
	return -ENOMEM;
}

/* Waits for the tails of work items, which may still be using a poller. */
void strait_workqueues_drain(void)
{
	drain_workqueue(strait_control_wq);
	drain_workqueue(strait_workqueues[STRAIT_PRIORITY_NORMAL].io);
	drain_workqueue(strait_workqueues[STRAIT_PRIORITY_HIGH].io);
}

void strait_workqueues_exit(void)
{
	destroy_workqueue(strait_control_wq);
	destroy_pair(&strait_workqueues[STRAIT_PRIORITY_HIGH]);
	destroy_pair(&strait_workqueues[STRAIT_PRIORITY_NORMAL]);
}
