// SPDX-License-Identifier: GPL-2.0
/*
 * Before Linux 6.4, Soft-RoCE notifies from a tasklet in the completion queue,
 * and frees the queue without waiting for it. No header shows which kernel does.
 *
 * The tasklet is not ours to kill. But a CPU runs its tasklets in order, so one
 * of ours that has run there came last.
 */
#include <linux/cpu.h>
#include <linux/interrupt.h>
#include <rdma/ib_verbs.h>

#include "compat-kernel.h"

static void do_nothing(struct tasklet_struct *tasklet)
{
}

static long run_last(void *unused)
{
	struct tasklet_struct last;

	tasklet_setup(&last, do_nothing);
	tasklet_schedule(&last);
	tasklet_kill(&last);
	return 0;
}

static void run_last_on_each_cpu(void)
{
	int cpu;

	for_each_online_cpu(cpu)
		work_on_cpu(cpu, run_last, NULL);
}

/* For a queue that no queue pair uses: waits until no notification runs. */
void compat_await_notifications(struct ib_cq *cq)
{
	if (cq->device->ops.driver_id != RDMA_DRIVER_RXE)
		return;

	cpus_read_lock();
	run_last_on_each_cpu();
	/* One that was still running on another CPU has gone behind ours. */
	run_last_on_each_cpu();
	cpus_read_unlock();
}
