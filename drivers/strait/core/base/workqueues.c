// SPDX-License-Identifier: GPL-2.0
/* The module's workqueues; base.h says what each is for. */
#include "base.h"
#include "compat-kernel.h"

struct workqueue_struct *strait_io_wq __read_mostly;
struct workqueue_struct *strait_poll_wq __read_mostly;
struct workqueue_struct *strait_control_wq __read_mostly;

int strait_workqueues_init(void)
{
	strait_io_wq = alloc_workqueue("strait_io", WQ_MEM_RECLAIM | WQ_PERCPU,
				       WQ_MAX_ACTIVE);
	if (!strait_io_wq)
		return -ENOMEM;
	strait_poll_wq =
		alloc_workqueue("strait_poll", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!strait_poll_wq)
		goto destroy_io_wq;
	strait_control_wq = alloc_workqueue("strait_control", WQ_UNBOUND, 0);
	if (!strait_control_wq)
		goto destroy_poll_wq;
	return 0;

destroy_poll_wq:
	destroy_workqueue(strait_poll_wq);
destroy_io_wq:
	destroy_workqueue(strait_io_wq);
	return -ENOMEM;
}

void strait_workqueues_exit(void)
{
	destroy_workqueue(strait_control_wq);
	destroy_workqueue(strait_poll_wq);
	destroy_workqueue(strait_io_wq);
}
