// SPDX-License-Identifier: GPL-2.0
/* The core module: its settings, start-up and shutdown. */
#include <linux/module.h>

#include "compat-kernel.h"
#include "core.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

struct strait_settings strait_settings __read_mostly = {
	.express = STRAIT_KERNEL_TESTED,
	.batch = true,
	.inline_sends = true,
	.unsignalled_sends = true,
	.pool_mib = 256,
};

struct workqueue_struct *strait_io_wq __read_mostly;
struct workqueue_struct *strait_poll_wq __read_mostly;
struct workqueue_struct *strait_control_wq __read_mostly;

#define MIN_POOL_MIB (STRAIT_MAX_TRANSFER / SZ_1M)
#define MAX_POOL_MIB 65536

static int set_pool_mib(const char *value, const struct kernel_param *kp)
{
	int err = param_set_uint_minmax(value, kp, MIN_POOL_MIB, MAX_POOL_MIB);

	if (err)
		pr_err("pool_mib must be a number from %u to %u\n",
		       MIN_POOL_MIB, MAX_POOL_MIB);
	return err;
}

static const struct kernel_param_ops pool_mib_ops = {
	.set = set_pool_mib,
	.get = param_get_uint,
};

module_param_named(express, strait_settings.express, bool, 0644);
MODULE_PARM_DESC(express, "Use the express lane (default: on tested kernels)");
module_param_named(batch, strait_settings.batch, bool, 0644);
MODULE_PARM_DESC(batch, "Post and submit by the batch (default: Y)");
module_param_named(inline_sends, strait_settings.inline_sends, bool, 0644);
MODULE_PARM_DESC(inline_sends, "Send short replies inline (default: Y)");
module_param_named(unsignalled_sends, strait_settings.unsignalled_sends, bool,
		   0644);
MODULE_PARM_DESC(unsignalled_sends, "Signal only some sends (default: Y)");
module_param_named(rdma_rw, strait_settings.rdma_rw, bool, 0644);
MODULE_PARM_DESC(rdma_rw, "New channels transfer by rdma_rw (default: N)");
module_param_cb(pool_mib, &pool_mib_ops, &strait_settings.pool_mib, 0644);
MODULE_PARM_DESC(pool_mib, "Buffer pool limit per adapter (default: 256)");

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
	err = strait_adapters_init();
	if (err)
		goto remove_sysfs;

	if (!STRAIT_KERNEL_TESTED && !strait_settings.express)
		pr_notice("the express lane is shut on this untested kernel; express=1 opens it\n");
	return 0;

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
	strait_adapters_exit();
	destroy_workqueue(strait_control_wq);
	destroy_workqueue(strait_io_wq);
	strait_pollers_exit();
	destroy_workqueue(strait_poll_wq);
	strait_sysfs_exit();
}

module_init(strait_init);
module_exit(strait_exit);

MODULE_DESCRIPTION("Strait: the core of the SCSI-over-RDMA target");
MODULE_LICENSE("GPL");
