// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/strait itself. */
#include "../lio/lio.h"
#include "internal.h"

static struct kobject *root_dir;

static const char *lane_status(void)
{
	if (strait_lio_fault)
		return "shut: unsupported kernel";
	if (READ_ONCE(strait_settings.express))
		return STRAIT_LIO_IS_KNOWN ? "open" : "open: untested kernel";
	return STRAIT_LIO_IS_KNOWN ? "shut: switched off" :
				     "shut: untested kernel";
}

STRAIT_ATTR(express_lane, "%s", lane_status());
STRAIT_ATTR(express_lane_doubt, "%s", strait_lio_doubt() ?: "");
STRAIT_ATTR(refused_logins, "%lld", atomic64_read(&strait_refused_logins));

static struct attribute *root_attrs[] = {
	&express_lane_attr.attr,
	&express_lane_doubt_attr.attr,
	&refused_logins_attr.attr,
	NULL,
};

static const struct attribute_group root_group = { .attrs = root_attrs };

int strait_sysfs_init(void)
{
	struct kobject *adapters, *sessions;
	struct proc_dir_entry *luns;

	root_dir = kobject_create_and_add(KBUILD_MODNAME, kernel_kobj);
	if (!root_dir)
		return -ENOMEM;

	adapters = kobject_create_and_add("adapters", root_dir);
	sessions = kobject_create_and_add("sessions", root_dir);
	luns = proc_mkdir("driver/" KBUILD_MODNAME, NULL);
	strait_sysfs_adapter_dirs.parent = adapters;
	strait_sysfs_session_dirs.parent = sessions;
	strait_sysfs_session_dirs.luns_parent = luns;
	if (!adapters || !sessions || !luns ||
	    strait_sysfs_limits_init(root_dir) ||
	    sysfs_create_group(root_dir, &root_group)) {
		strait_sysfs_exit();
		return -ENOMEM;
	}
	return 0;
}

void strait_sysfs_exit(void)
{
	strait_parameters_exit();
	strait_sysfs_limits_exit();
	proc_remove(strait_sysfs_session_dirs.luns_parent);
	kobject_put(strait_sysfs_session_dirs.parent);
	kobject_put(strait_sysfs_adapter_dirs.parent);
	kobject_put(root_dir);
}
