// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/strait/limits: the limits of disks and of initiators. */
#include "internal.h"

/* Below this, the largest transfer alone would outlast an initiator's timeout. */
#define MIN_BYTES_PER_SECOND SZ_1M
#define MAX_BYTES_PER_SECOND BIT_ULL(40)
#define MAX_IOPS 100000000
#define MIN_BURST_MS 10
#define MAX_BURST_MS 60000

static struct kobject *limits_dir;
static struct kobject *kind_dirs[STRAIT_NR_LIMIT_KINDS];

static struct strait_limit *to_limit(struct kobject *kobj)
{
	return container_of(kobj, struct strait_limit, kobj);
}

/* The files of one limit */

struct setting {
	struct kobj_attribute attr;
	size_t offset; /* in struct strait_limit */
	u64 lowest;
	u64 highest;
	bool takes_zero;
};

static struct setting *to_setting(struct kobj_attribute *attr)
{
	return container_of(attr, struct setting, attr);
}

static u64 *value_of(struct kobject *kobj, struct kobj_attribute *attr)
{
	return (void *)to_limit(kobj) + to_setting(attr)->offset;
}

static ssize_t setting_show(struct kobject *kobj, struct kobj_attribute *attr,
			    char *buf)
{
	return sysfs_emit(buf, "%llu\n", READ_ONCE(*value_of(kobj, attr)));
}

static ssize_t setting_store(struct kobject *kobj, struct kobj_attribute *attr,
			     const char *buf, size_t count)
{
	const struct setting *setting = to_setting(attr);
	u64 value;

	if (kstrtou64(buf, 10, &value) || value > setting->highest ||
	    (value < setting->lowest && (value || !setting->takes_zero))) {
		pr_err("%s must be %sa number from %llu to %llu, not '%*pE'\n",
		       attr->attr.name, setting->takes_zero ? "0 or " : "",
		       setting->lowest, setting->highest,
		       (int)min_t(size_t, strcspn(buf, "\n"), 64), buf);
		return -EINVAL;
	}
	strait_limit_set(to_limit(kobj), value_of(kobj, attr), value);
	return count;
}

#define SETTING(name, field, ...)                                 \
	static struct setting name##_setting = {                  \
		__ATTR(name, 0644, setting_show, setting_store),  \
		offsetof(struct strait_limit, field), __VA_ARGS__ \
	}

SETTING(iops, rate[STRAIT_COMMANDS], 1, MAX_IOPS, true);
SETTING(bytes_per_second, rate[STRAIT_BYTES], MIN_BYTES_PER_SECOND,
	MAX_BYTES_PER_SECOND, true);
SETTING(burst_ms, burst_ms, MIN_BURST_MS, MAX_BURST_MS, false);
STRAIT_ATTR(delayed, "%llu", READ_ONCE(to_limit(kobj)->delayed));

static struct attribute *limit_attrs[] = {
	&iops_setting.attr.attr,
	&bytes_per_second_setting.attr.attr,
	&burst_ms_setting.attr.attr,
	&delayed_attr.attr,
	NULL,
};
ATTRIBUTE_GROUPS(limit);

/* The files that add and remove limits */

struct action {
	struct kobj_attribute attr;
	enum strait_limit_kind kind;
	bool adds;
};

/* It becomes a folder's name, and so must be one that sysfs leaves as it is. */
static bool is_name(const char *text, size_t length)
{
	return length && length <= NAME_MAX && strcspn(text, "/\n") == length &&
	       !sysfs_streq(text, ".") && !sysfs_streq(text, "..");
}

static ssize_t action_store(struct kobject *kobj, struct kobj_attribute *attr,
			    const char *buf, size_t count)
{
	const struct action *action = container_of(attr, struct action, attr);
	size_t length = count - (buf[count - 1] == '\n');
	char name[NAME_MAX + 1];
	int err;

	if (!is_name(buf, length)) {
		pr_err("%s takes one name of 1 to %u bytes, which has no slash and is not . or ..\n",
		       attr->attr.name, NAME_MAX);
		return -EINVAL;
	}
	strscpy(name, buf, length + 1);

	if (action->adds)
		err = strait_limit_add(action->kind, name,
				       kind_dirs[action->kind], limit_groups);
	else
		err = strait_limit_remove(action->kind, name);
	return err ?: count;
}

#define ACTION(name, ...)                                           \
	static struct action name##_action = {                      \
		__ATTR(name, 0200, NULL, action_store), __VA_ARGS__ \
	}

ACTION(add_disk, STRAIT_LIMIT_DISK, true);
ACTION(remove_disk, STRAIT_LIMIT_DISK, false);
ACTION(add_initiator, STRAIT_LIMIT_INITIATOR, true);
ACTION(remove_initiator, STRAIT_LIMIT_INITIATOR, false);

static struct attribute *action_attrs[] = {
	&add_disk_action.attr.attr,
	&remove_disk_action.attr.attr,
	&add_initiator_action.attr.attr,
	&remove_initiator_action.attr.attr,
	NULL,
};

static const struct attribute_group action_group = { .attrs = action_attrs };

/* After an error, strait_sysfs_limits_exit() is still due. */
int strait_sysfs_limits_init(struct kobject *root)
{
	limits_dir = kobject_create_and_add("limits", root);
	if (!limits_dir)
		return -ENOMEM;

	kind_dirs[STRAIT_LIMIT_DISK] =
		kobject_create_and_add("disks", limits_dir);
	kind_dirs[STRAIT_LIMIT_INITIATOR] =
		kobject_create_and_add("initiators", limits_dir);
	if (!kind_dirs[STRAIT_LIMIT_DISK] || !kind_dirs[STRAIT_LIMIT_INITIATOR])
		return -ENOMEM;
	return sysfs_create_group(limits_dir, &action_group);
}

void strait_sysfs_limits_exit(void)
{
	if (limits_dir)
		sysfs_remove_group(limits_dir, &action_group);
	strait_limits_exit();
	kobject_put(kind_dirs[STRAIT_LIMIT_INITIATOR]);
	kobject_put(kind_dirs[STRAIT_LIMIT_DISK]);
	kobject_put(limits_dir);
}
