// SPDX-License-Identifier: GPL-2.0
/*
 * Waiting for a tasklet that is somebody else's, and so cannot be killed. A CPU
 * runs its tasklets in order, so one of ours that has run there came last.
 */
#include <linux/cpu.h>
#include <linux/interrupt.h>

#include "core.h"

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

/* Afterwards a tasklet that nobody schedules any more has ended. Sleeps. */
void strait_await_tasklets(void)
{
	cpus_read_lock();
	run_last_on_each_cpu();
	/* One that was still running on another CPU has gone behind ours. */
	run_last_on_each_cpu();
	cpus_read_unlock();
}
