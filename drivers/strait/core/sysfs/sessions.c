// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/strait/sessions: each session, and its channels. */
#include "internal.h"

static struct strait_session *to_session(struct kobject *kobj)
{
	return container_of(kobj, struct strait_session, kobj);
}

static struct strait_channel *to_channel(struct kobject *kobj)
{
	return container_of(kobj, struct strait_channel, kobj);
}

/* Sessions and channels have the same statistics. */

struct stat_attribute {
	struct kobj_attribute attr;
	size_t offset; /* in struct strait_stats */
};

/* A kobject keeps its parent until the last reader of its files has gone. */
static const struct strait_stats *stats_of(struct kobject *kobj,
					   struct strait_stats *scratch)
{
	if (kobj->parent != strait_sysfs_session_dirs.parent)
		return &to_channel(kobj)->stats;
	strait_session_stats(to_session(kobj), scratch);
	return scratch;
}

static ssize_t stat_show(struct kobject *kobj, struct kobj_attribute *attr,
			 char *buf)
{
	size_t offset = container_of(attr, struct stat_attribute, attr)->offset;
	struct strait_stats scratch;
	const u64 *value = (const void *)stats_of(kobj, &scratch) + offset;

	return sysfs_emit(buf, "%llu\n", READ_ONCE(*value));
}

static u64 express_percent(struct kobject *kobj)
{
	struct strait_stats scratch;
	const u64 *count = stats_of(kobj, &scratch)->count;
	u64 express = READ_ONCE(count[STRAIT_COUNT_EXPRESS]);
	u64 commands = READ_ONCE(count[STRAIT_COUNT_COMMANDS]);

	return express * 100 / max3(commands, express, 1ULL);
}

STRAIT_ATTR(express_percent, "%llu", express_percent(kobj));

#define DEFINE_STAT(name, field)                               \
	static struct stat_attribute name##_stat = {           \
		.attr = __ATTR(name, 0444, stat_show, NULL),   \
		.offset = offsetof(struct strait_stats, field) \
	};
#define DEFINE_COUNTER(id, name) DEFINE_STAT(name, count[STRAIT_COUNT_##id])
#define DEFINE_REFUSAL(id, name) DEFINE_STAT(name, refused[STRAIT_REFUSED_##id])
#define LIST_STAT(id, name) (&name##_stat.attr.attr),

/* clang-format off */
STRAIT_COUNTERS(DEFINE_COUNTER)
STRAIT_REFUSALS(DEFINE_REFUSAL)

static struct attribute *counter_attrs[] = {
	&express_percent_attr.attr,
	STRAIT_COUNTERS(LIST_STAT)
	NULL
};

static struct attribute *refusal_attrs[] = {
	STRAIT_REFUSALS(LIST_STAT)
	NULL
};

/* clang-format on */

static const struct attribute_group counter_group = {
	.name = "stats",
	.attrs = counter_attrs,
};

static const struct attribute_group refusal_group = {
	.name = "refused",
	.attrs = refusal_attrs,
};

/* Sessions */

STRAIT_ATTR(protocol, "%s", to_session(kobj)->protocol->name);
STRAIT_ATTR(initiator, "%s", to_session(kobj)->initiator);
STRAIT_ATTR(target, "%s", to_session(kobj)->target);
STRAIT_ATTR(acl, "%s", to_session(kobj)->acl);

static ssize_t end_store(struct kobject *kobj, struct kobj_attribute *attr,
			 const char *buf, size_t count)
{
	if (!sysfs_streq(buf, "1"))
		return -EINVAL;
	strait_session_end(to_session(kobj));
	return count;
}

static struct kobj_attribute end_attr = __ATTR_WO(end);

static struct attribute *session_attrs[] = {
	&end_attr.attr,	   &protocol_attr.attr, &initiator_attr.attr,
	&target_attr.attr, &acl_attr.attr,	NULL,
};

static const struct attribute_group session_group = { .attrs = session_attrs };

static const struct attribute_group *session_groups[] = {
	&session_group,
	&counter_group,
	&refusal_group,
	NULL,
};

/* Channels */

STRAIT_ATTR(state, "%s",
	    strait_channel_is_open(to_channel(kobj)) ? "open" : "closing");
STRAIT_ATTR(peer, "%pISc", &to_channel(kobj)->qp.link.peer);
STRAIT_ATTR(local, "%pISpc", &to_channel(kobj)->qp.link.local);
STRAIT_ATTR(adapter, "%s", dev_name(&to_channel(kobj)->qp.link.ibdev->dev));
STRAIT_ATTR(port, "%u", to_channel(kobj)->qp.link.port_num);
STRAIT_ATTR(qp, "%u", to_channel(kobj)->qp.ibqp->qp_num);
STRAIT_ATTR(connection_manager, "%s",
	    to_channel(kobj)->qp.link.native ? "ib_cm" : "rdma_cm");
STRAIT_ATTR(cpu, "%d", READ_ONCE(to_channel(kobj)->placement.poller->cpu));
STRAIT_ATTR(memory_bytes, "%zu", strait_channel_memory(to_channel(kobj)));
STRAIT_ATTR(receive_queue, "%s",
	    to_channel(kobj)->qp.rq.shared ? "shared" : "own");
STRAIT_ATTR(inline_size, "%u", to_channel(kobj)->qp.sq.max_inline);
STRAIT_ATTR(send_queue_size, "%u", to_channel(kobj)->qp.sq.size);
STRAIT_ATTR(send_window_bytes, "%u",
	    READ_ONCE(to_channel(kobj)->qp.sq.window.bytes));

static ssize_t stuck_luns_show(struct kobject *kobj,
			       struct kobj_attribute *attr, char *buf)
{
	/* Room for one more pair, and for the newline. */
	const int most = PAGE_SIZE - 48;
	struct strait_stuck_lun stuck = {};
	int at = 0;

	while (at < most && strait_channel_next_stuck(to_channel(kobj), &stuck))
		at += sysfs_emit_at(buf, at, "%s%llu:%lu", at ? " " : "",
				    stuck.lun, stuck.seconds);
	return at + sysfs_emit_at(buf, at, "\n");
}

static struct kobj_attribute stuck_luns_attr = __ATTR_RO(stuck_luns);

static struct attribute *channel_attrs[] = {
	&state_attr.attr,
	&stuck_luns_attr.attr,
	&peer_attr.attr,
	&local_attr.attr,
	&adapter_attr.attr,
	&port_attr.attr,
	&qp_attr.attr,
	&connection_manager_attr.attr,
	&cpu_attr.attr,
	&memory_bytes_attr.attr,
	&receive_queue_attr.attr,
	&inline_size_attr.attr,
	&send_queue_size_attr.attr,
	&send_window_bytes_attr.attr,
	NULL,
};

static const struct attribute_group channel_group = { .attrs = channel_attrs };

static const struct attribute_group *channel_groups[] = {
	&channel_group,
	&counter_group,
	&refusal_group,
	NULL,
};

struct strait_session_dirs strait_sysfs_session_dirs = {
	.session = session_groups,
	.channel = channel_groups,
	.luns = &strait_lun_lines,
};
