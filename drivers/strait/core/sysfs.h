/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of /sys/kernel/strait share. */
#ifndef STRAIT_SYSFS_H
#define STRAIT_SYSFS_H

#include "core.h"

extern struct kobject *strait_adapters_dir;

/* Defines a read-only file that prints one line. */
#define STRAIT_ATTR(name, format, ...)                                     \
	static ssize_t name##_show(struct kobject *kobj,                   \
				   struct kobj_attribute *attr, char *buf) \
	{                                                                  \
		return sysfs_emit(buf, format "\n", __VA_ARGS__);          \
	}                                                                  \
	static struct kobj_attribute name##_attr = __ATTR_RO(name)

#endif /* STRAIT_SYSFS_H */
