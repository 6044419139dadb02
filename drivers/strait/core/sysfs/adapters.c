// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/strait/adapters: each while it has channels, and its CQs. */
#include "internal.h"

static struct strait_adapter_dir *to_adapter_dir(struct kobject *kobj)
{
	return container_of(kobj, struct strait_adapter_dir, kobj);
}

static u64 in_bytes(u64 chunks)
{
	return chunks * STRAIT_CHUNK_SIZE;
}

STRAIT_ATTR(pool_bytes, "%llu",
	    in_bytes(READ_ONCE(to_adapter_dir(kobj)->pool->nr_total)));
STRAIT_ATTR(pool_limit_bytes, "%llu",
	    in_bytes(to_adapter_dir(kobj)->pool->limit));

static struct attribute *adapter_dir_attrs[] = {
	&pool_bytes_attr.attr,
	&pool_limit_bytes_attr.attr,
	NULL,
};
ATTRIBUTE_GROUPS(adapter_dir);

static struct strait_cq *to_cq(struct kobject *kobj)
{
	return container_of(kobj, struct strait_cq, kobj);
}

#define CQ_ATTR(name, format) \
	STRAIT_ATTR(name, format, READ_ONCE(to_cq(kobj)->name))

STRAIT_ATTR(cpu, "%d", READ_ONCE(to_cq(kobj)->wakeup.poller->cpu));
STRAIT_ATTR(vector, "%u", to_cq(kobj)->ibcq->comp_vector);
STRAIT_ATTR(moderation, "%s",
	    strait_moderation_names[READ_ONCE(to_cq(kobj)->moderation)]);
STRAIT_ATTR(channels, "%u", READ_ONCE(to_cq(kobj)->users));
CQ_ATTR(moderation_count, "%u");
CQ_ATTR(moderation_us, "%u");
CQ_ATTR(size, "%u");
CQ_ATTR(interrupt_cpu, "%d");
CQ_ATTR(notifications, "%llu");
CQ_ATTR(remote_notifications, "%llu");
CQ_ATTR(polls, "%llu");
CQ_ATTR(completions, "%llu");

static struct attribute *cq_attrs[] = {
	&cpu_attr.attr,
	&vector_attr.attr,
	&moderation_attr.attr,
	&moderation_count_attr.attr,
	&moderation_us_attr.attr,
	&size_attr.attr,
	&channels_attr.attr,
	&interrupt_cpu_attr.attr,
	&notifications_attr.attr,
	&remote_notifications_attr.attr,
	&polls_attr.attr,
	&completions_attr.attr,
	NULL,
};
ATTRIBUTE_GROUPS(cq);

struct strait_adapter_dirs strait_sysfs_adapter_dirs = {
	.adapter = adapter_dir_groups,
	.cq = cq_groups,
};
