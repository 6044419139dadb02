// SPDX-License-Identifier: GPL-2.0
/* The SRP module: its parameters, which include ib_srpt's, and its start-up. */
#include <linux/module.h>
#include <strait/fabric.h>

#include "srp.h"

/* Room for a command with 58 descriptors. */
#define MIN_REQ_SIZE 996
/* Room for 8 KiB of immediate data after the longest header. */
#define DEFAULT_REQ_SIZE 8276
#define MIN_SRQ_SIZE 4
#define MAX_SRQ_SIZE 65535

DEFINE_MUTEX(srp_mutex); /* see srp.h */

unsigned int srp_max_req_size = DEFAULT_REQ_SIZE;
module_param(srp_max_req_size, uint, 0444);
MODULE_PARM_DESC(srp_max_req_size, "Longest request in bytes (default: 8276)");

unsigned int srp_srq_size = 4095;
module_param_named(srpt_srq_size, srp_srq_size, uint, 0444);
MODULE_PARM_DESC(srpt_srq_size, "Receives that use_srq shares (default: 4095)");

bool srp_ib_cm_on_roce;
module_param_named(ib_cm_on_roce, srp_ib_cm_on_roce, bool, 0444);
MODULE_PARM_DESC(ib_cm_on_roce, "IB CM and discovery on RoCE too (default: N)");

unsigned int srp_max_channels = 256;
module_param_named(max_channels, srp_max_channels, uint, 0644);
MODULE_PARM_DESC(max_channels, "Most channels in a session (default: 256)");

u64 srp_service_guid;

static int set_guid(const char *value, const struct kernel_param *kp)
{
	return kstrtou64(value, 16, kp->arg);
}

static int get_guid(char *buffer, const struct kernel_param *kp)
{
	return sysfs_emit(buffer, "0x%016llx\n", READ_ONCE(*(u64 *)kp->arg));
}

module_param_call(srpt_service_guid, set_guid, get_guid, &srp_service_guid,
		  0444);
MODULE_PARM_DESC(srpt_service_guid,
		 "Initiators' id_ext and ioc_guid (default: the first node GUID)");

static struct strait_conflict conflict = {
	.name = "ib_srpt",
	.replacement = KBUILD_MODNAME,
};

static int __init check_parameters(void)
{
	if (srp_max_req_size < MIN_REQ_SIZE) {
		pr_err("srp_max_req_size is %u, and must be at least %u\n",
		       srp_max_req_size, MIN_REQ_SIZE);
		return -EINVAL;
	}
	if (srp_srq_size < MIN_SRQ_SIZE || srp_srq_size > MAX_SRQ_SIZE) {
		pr_err("srpt_srq_size is %u, and must be from %u to %u\n",
		       srp_srq_size, MIN_SRQ_SIZE, MAX_SRQ_SIZE);
		return -EINVAL;
	}
	return 0;
}

static int __init strait_srp_init(void)
{
	int err;

	err = check_parameters();
	if (err)
		return err;
	err = strait_conflict_block(&conflict);
	if (err)
		return err;
	err = srp_devices_init();
	if (err)
		goto unblock_conflict;
	err = srp_configfs_init();
	if (err)
		goto exit_devices;
	return 0;

exit_devices:
	srp_devices_exit();
unblock_conflict:
	strait_conflict_unblock(&conflict);
	return err;
}

static void __exit strait_srp_exit(void)
{
	srp_listen(0);
	srp_devices_exit();
	srp_sessions_exit();
	srp_configfs_exit();
	strait_conflict_unblock(&conflict);
}

module_init(strait_srp_init);
module_exit(strait_srp_exit);

MODULE_DESCRIPTION("Strait: SCSI RDMA Protocol target");
MODULE_LICENSE("GPL");
