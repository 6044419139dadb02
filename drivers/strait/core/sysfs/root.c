// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/strait itself. */
#include "internal.h"

static struct kobject *root_dir;

static const char *lane_status(void)
{
	if (READ_ONCE(strait_settings.express))
		return STRAIT_KERNEL_TESTED ? "open" : "open: untested kernel";
	return STRAIT_KERNEL_TESTED ? "shut: switched off" :
				      "shut: untested kernel";
}

STRAIT_ATTR(express_lane, "%s", lane_status());

int strait_sysfs_init(void)
{
	struct kobject *adapters, *sessions;

	root_dir = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	if (!root_dir)
		return -ENOMEM;

	adapters = kobject_create_and_add("adapters", root_dir);
	sessions = kobject_create_and_add("sessions", root_dir);
	strait_sysfs_adapter_dirs.parent = adapters;
	strait_sysfs_session_dirs.parent = sessions;
	if (!adapters || !sessions || strait_sysfs_limits_init(root_dir) ||
	    sysfs_create_file(root_dir, &express_lane_attr.attr)) {
		strait_sysfs_exit();
		return -ENOMEM;
	}
	return 0;
}

void strait_sysfs_exit(void)
{
	strait_parameters_exit();
	strait_sysfs_limits_exit();
	kobject_put(strait_sysfs_session_dirs.parent);
	kobject_put(strait_sysfs_adapter_dirs.parent);
	kobject_put(root_dir);
}
