/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the sysfs layer share. */
#ifndef STRAIT_SYSFS_INTERNAL_H
#define STRAIT_SYSFS_INTERNAL_H

#include "sysfs.h"

/* limits.c */
int strait_sysfs_limits_init(struct kobject *root);
void strait_sysfs_limits_exit(void);

/* luns.c */
extern const struct seq_operations strait_lun_lines;

/* parameters.c */
extern const char *const strait_moderation_names[];
void strait_parameters_exit(void);

/* Defines a read-only file that prints one line. */
#define STRAIT_ATTR(name, format, ...)                                     \
	static ssize_t name##_show(struct kobject *kobj,                   \
				   struct kobj_attribute *attr, char *buf) \
	{                                                                  \
		return sysfs_emit(buf, format "\n", __VA_ARGS__);          \
	}                                                                  \
	static struct kobj_attribute name##_attr = __ATTR_RO(name)

#endif /* STRAIT_SYSFS_INTERNAL_H */
