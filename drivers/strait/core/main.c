// SPDX-License-Identifier: GPL-2.0
/* The core module: start-up and shutdown. */
#include <linux/module.h>

#include "compat-kernel.h"
#include "core.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct workqueue_struct *strait_io_wq __read_mostly;
struct workqueue_struct *strait_poll_wq __read_mostly;
struct workqueue_struct *strait_control_wq __read_mostly;

static int __init strait_init(void)
{
	int err = -ENOMEM;

	/* Counters are read without locks, and buffers through the direct map. */
	BUILD_BUG_ON(!IS_ENABLED(CONFIG_64BIT));

	strait_io_wq = alloc_workqueue("strait_io", WQ_MEM_RECLAIM | WQ_PERCPU,
				       WQ_MAX_ACTIVE);
	if (!strait_io_wq)
		return err;
	strait_poll_wq =
		alloc_workqueue("strait_poll", WQ_MEM_RECLAIM | WQ_PERCPU, 0);
	if (!strait_poll_wq)
		goto destroy_io_wq;
	strait_control_wq = alloc_workqueue("strait_control", WQ_UNBOUND, 0);
	if (!strait_control_wq)
		goto destroy_poll_wq;
	err = strait_sysfs_init();
	if (err)
		goto destroy_control_wq;
	err = strait_placement_init();
	if (err)
		goto remove_sysfs;
	err = strait_adapters_init();
	if (err)
		goto exit_placement;

	if (!STRAIT_KERNEL_TESTED && !strait_settings.express)
		pr_notice("the express lane is shut on this untested kernel; express=1 opens it\n");
	return 0;

exit_placement:
	strait_placement_exit();
remove_sysfs:
	strait_sysfs_exit();
destroy_control_wq:
	destroy_workqueue(strait_control_wq);
destroy_poll_wq:
	destroy_workqueue(strait_poll_wq);
destroy_io_wq:
	destroy_workqueue(strait_io_wq);
	return err;
}

static void __exit strait_exit(void)
{
	strait_timing_exit();
	strait_adapters_exit();
	destroy_workqueue(strait_control_wq);
	destroy_workqueue(strait_io_wq);
	strait_placement_exit();
	destroy_workqueue(strait_poll_wq);
	strait_sysfs_exit();
}

module_init(strait_init);
module_exit(strait_exit);

MODULE_DESCRIPTION("Strait: the core of the SCSI-over-RDMA target");
MODULE_LICENSE("GPL");
