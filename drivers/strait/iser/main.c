// SPDX-License-Identifier: GPL-2.0
/* The iSER module: its parameters, which include ib_isert's, and its start-up. */
#include <linux/module.h>
#include <strait/fabric.h>

#include "iser.h"

#define MAX_SETTING 3600

static int set_in_range(const char *value, const struct kernel_param *kp)
{
	int err = param_set_uint_minmax(value, kp, 1, MAX_SETTING);

	if (err)
		pr_err("%s must be a number from 1 to %u\n", kp->name,
		       MAX_SETTING);
	return err;
}

static const struct kernel_param_ops in_range_ops = {
	.set = set_in_range,
	.get = param_get_uint,
};

unsigned int iser_max_pending = 64;
module_param_cb(max_pending, &in_range_ops, &iser_max_pending, 0644);
MODULE_PARM_DESC(max_pending,
		 "Most connections of a portal before login (default: 64)");

unsigned int iser_login_timeout = 15;
module_param_cb(login_timeout, &in_range_ops, &iser_login_timeout, 0644);
MODULE_PARM_DESC(login_timeout,
		 "Seconds for a login, or a discovery request (default: 15)");

static bool untested_kernel;
module_param(untested_kernel, bool, 0444);
MODULE_PARM_DESC(untested_kernel,
		 "Load though LIO is not as Strait knows it (default: N)");

/* See compat/members-iser. straitctl reads this of a module that is not loaded. */
MODULE_INFO(unknown_members, STRAIT_UNKNOWN_TO_ISER);

static int debug_level;
module_param(debug_level, int, 0644);
MODULE_PARM_DESC(debug_level, "Accepted for ib_isert's sake; has no effect");

static int sg_tablesize = 128;
module_param(sg_tablesize, int, 0644);
MODULE_PARM_DESC(sg_tablesize, "Accepted for ib_isert's sake; has no effect");

static struct strait_conflict conflict = {
	.name = "ib_isert",
	.replacement = KBUILD_MODNAME,
};

static int __init strait_iser_init(void)
{
	int err;

	if (sizeof(STRAIT_UNKNOWN_TO_ISER) > 1 && !untested_kernel) {
		pr_err("not loaded unless untested_kernel=1: LIO has members that Strait does not know: %s\n",
		       STRAIT_UNKNOWN_TO_ISER);
		return -EOPNOTSUPP;
	}

	err = strait_conflict_block(&conflict);
	if (err)
		return err;
	err = iser_releases_init();
	if (err) {
		strait_conflict_unblock(&conflict);
		return err;
	}
	iser_lio_init();
	return 0;
}

static void __exit strait_iser_exit(void)
{
	iser_lio_exit();
	iser_conns_exit();
	iser_releases_exit();
	strait_conflict_unblock(&conflict);
}

module_init(strait_iser_init);
module_exit(strait_iser_exit);

MODULE_DESCRIPTION("Strait: iSCSI Extensions for RDMA target");
MODULE_LICENSE("GPL");
