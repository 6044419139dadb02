// SPDX-License-Identifier: GPL-2.0
/* The core module: starts the layers, gives each its callbacks, and stops them. */
#include <linux/module.h>

#include "base/base.h"
#include "lio/lio.h"
#include "poller/poller.h"
#include "rdma/rdma.h"
#include "session/session.h"
#include "sysfs/sysfs.h"

static int __init strait_init(void)
{
	int err;

	err = strait_lio_weigh_evidence();
	if (err)
		return err;
	err = strait_workqueues_init();
	if (err)
		return err;
	err = strait_sysfs_init();
	if (err)
		goto exit_workqueues;
	err = strait_pollers_init(strait_round);
	if (err)
		goto exit_sysfs;
	err = strait_adapters_init(&strait_sysfs_adapter_dirs);
	if (err)
		goto exit_pollers;
	strait_sessions_init(&strait_sysfs_session_dirs);
	return 0;

exit_pollers:
	strait_pollers_exit();
exit_sysfs:
	strait_sysfs_exit();
exit_workqueues:
	strait_workqueues_exit();
	return err;
}

static void __exit strait_exit(void)
{
	strait_adapters_exit();
	strait_workqueues_drain();
	strait_port_pairs_exit();
	strait_pollers_exit();
	strait_sysfs_exit();
	strait_workqueues_exit();
}

module_init(strait_init);
module_exit(strait_exit);

MODULE_DESCRIPTION("Strait: the core of the SCSI-over-RDMA target");
MODULE_LICENSE("GPL");
