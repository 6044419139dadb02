// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/strait/adapters: each adapter while it has channels, and its
 * completion queues, whose kobjects also own their memory.
 */
#include "sysfs.h"

struct adapter_dir {
	struct kobject kobj;
	const struct strait_pool *pool;
};

static struct adapter_dir *to_adapter_dir(struct kobject *kobj)
{
	return container_of(kobj, struct adapter_dir, kobj);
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

static void release_adapter_dir(struct kobject *kobj)
{
	kfree(to_adapter_dir(kobj));
}

static const struct kobj_type adapter_type = {
	.release = release_adapter_dir,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = adapter_dir_groups,
};

int strait_sysfs_add_adapter(struct strait_adapter *adapter)
{
	struct adapter_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int err;

	if (!dir)
		return -ENOMEM;
	dir->pool = &adapter->pool;
	adapter->kobj = &dir->kobj;

	err = kobject_init_and_add(&dir->kobj, &adapter_type,
				   strait_adapters_dir, "%s",
				   dev_name(&adapter->ibdev->dev));
	if (err)
		kobject_put(&dir->kobj);
	return err;
}

static struct strait_cq *to_cq(struct kobject *kobj)
{
	return container_of(kobj, struct strait_cq, kobj);
}

#define CQ_ATTR(name, format) \
	STRAIT_ATTR(name, format, READ_ONCE(to_cq(kobj)->name))

STRAIT_ATTR(cpu, "%d", READ_ONCE(to_cq(kobj)->poller->cpu));
STRAIT_ATTR(vector, "%u", to_cq(kobj)->ibcq->comp_vector);
STRAIT_ATTR(moderation, "%s",
	    strait_moderation_names[READ_ONCE(to_cq(kobj)->moderation)]);
CQ_ATTR(moderation_count, "%u");
CQ_ATTR(moderation_us, "%u");
CQ_ATTR(size, "%u");
CQ_ATTR(channels, "%u");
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

static void release_cq(struct kobject *kobj)
{
	kfree(to_cq(kobj));
}

static const struct kobj_type cq_type = {
	.release = release_cq,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = cq_groups,
};

void strait_sysfs_init_cq(struct strait_cq *cq)
{
	kobject_init(&cq->kobj, &cq_type);
}

int strait_sysfs_add_cq(struct strait_cq *cq)
{
	return kobject_add(&cq->kobj, cq->adapter->kobj, "cq%u", cq->index);
}
