// SPDX-License-Identifier: GPL-2.0
/*
 * The tables of limits, and their accounts. throttle.c makes commands keep them.
 *
 * A limit is a clock for each measure, which every booking moves on by the time
 * that its rate takes to earn as much. Commands may start once that clock is no
 * more than the burst ahead. They pay afterwards, so none is too large to start.
 */
#include <linux/ctype.h>
#include <linux/hashtable.h>
#include <linux/stringhash.h>

#include "compat-kernel.h"
#include "internal.h"

#define MAX_LIMITS 4096
#define DEFAULT_BURST_MS 100

struct table {
	DECLARE_HASHTABLE(by_name, 8);
	unsigned int count;
};

DEFINE_STATIC_KEY_FALSE(strait_limits_exist);

/* For changing the tables, which are read under RCU. */
static DEFINE_MUTEX(tables_mutex);
static struct table tables[STRAIT_NR_LIMIT_KINDS];
static atomic64_t generation = ATOMIC64_INIT(1);
static atomic64_t last_version;

/*
 * Never 0, and moves on after a limit is added or removed. While it has not, those
 * that were found under an earlier RCU read lock still exist.
 */
u64 strait_limits_generation(void)
{
	return atomic64_read_acquire(&generation);
}

static void announce_change(void)
{
	atomic64_fetch_inc_release(&generation);
}

static u32 hash_of(const char *name)
{
	unsigned long hash = init_name_hash(NULL);

	for (; *name; name++)
		hash = partial_name_hash(tolower(*name), hash);
	return end_name_hash(hash);
}

/* An initiator must not escape its limit by spelling its name in capitals. */
struct strait_limit *strait_limit_find(enum strait_limit_kind kind,
				       const char *name)
{
	struct strait_limit *limit;

	hash_for_each_possible_rcu(tables[kind].by_name, limit, link,
				   hash_of(name), lockdep_is_held(&tables_mutex))
		if (kind == STRAIT_LIMIT_INITIATOR ?
			    !strcasecmp(kobject_name(&limit->kobj), name) :
			    !strcmp(kobject_name(&limit->kobj), name))
			return limit;
	return NULL;
}

/* When a booking that was made now could start, by ktime_get_ns(). */
u64 strait_limit_earliest(const struct strait_limit *limit)
{
	u64 burst = READ_ONCE(limit->burst_ms) * NSEC_PER_MSEC;

	return max3(READ_ONCE(limit->paid_until[STRAIT_COMMANDS]),
		    READ_ONCE(limit->paid_until[STRAIT_BYTES]), burst) -
	       burst;
}

/* Charges the @amount of each measure. Return: when those commands may start. */
u64 strait_limit_book(struct strait_limit *limit, u64 now, const u64 *amount)
{
	u64 start;
	int i;

	spin_lock(&limit->lock);
	start = strait_limit_earliest(limit);
	if (start > now)
		strait_stat_add(limit->delayed, amount[STRAIT_COMMANDS]);
	for (i = 0; i < STRAIT_NR_MEASURES; i++)
		if (limit->rate[i])
			WRITE_ONCE(limit->paid_until[i],
				   max(limit->paid_until[i], now) +
					   amount[i] * NSEC_PER_SEC /
						   limit->rate[i]);
	spin_unlock(&limit->lock);
	return start;
}

/* @setting is one of its rates, or its burst. Debts under the old terms lapse. */
void strait_limit_set(struct strait_limit *limit, u64 *setting, u64 value)
{
	spin_lock(&limit->lock);
	if (*setting != value) {
		WRITE_ONCE(*setting, value);
		WRITE_ONCE(limit->paid_until[STRAIT_COMMANDS], 0);
		WRITE_ONCE(limit->paid_until[STRAIT_BYTES], 0);
		WRITE_ONCE(limit->version, atomic64_inc_return(&last_version));
	}
	spin_unlock(&limit->lock);
}

static void release_limit(struct kobject *kobj)
{
	kfree(container_of(kobj, struct strait_limit, kobj));
}

static COMPAT_KOBJ_TYPE limit_type = {
	.release = release_limit,
	.sysfs_ops = &kobj_sysfs_ops,
};

static int add(struct table *table, const char *name, struct kobject *parent,
	       const struct attribute_group **files)
{
	struct strait_limit *limit = kzalloc(sizeof(*limit), GFP_KERNEL);
	int err;

	if (!limit)
		return -ENOMEM;
	spin_lock_init(&limit->lock);
	limit->version = atomic64_inc_return(&last_version);
	limit->burst_ms = DEFAULT_BURST_MS;

	err = kobject_init_and_add(&limit->kobj, &limit_type, parent, "%s",
				   name);
	if (!err)
		err = sysfs_create_groups(&limit->kobj, files);
	if (err) {
		kobject_put(&limit->kobj);
		return err;
	}

	hash_add_rcu(table->by_name, &limit->link, hash_of(name));
	table->count++;
	announce_change();
	static_branch_inc(&strait_limits_exist);
	return 0;
}

/* It has no rate to begin with. Its folder goes into @parent, and has @files. */
int strait_limit_add(enum strait_limit_kind kind, const char *name,
		     struct kobject *parent,
		     const struct attribute_group **files)
{
	int err;

	mutex_lock(&tables_mutex);
	if (strait_limit_find(kind, name))
		err = -EEXIST;
	else if (tables[kind].count == MAX_LIMITS)
		err = -ENOSPC;
	else
		err = add(&tables[kind], name, parent, files);
	mutex_unlock(&tables_mutex);
	return err;
}

static void put_limit(struct rcu_head *rcu)
{
	kobject_put(&container_of(rcu, struct strait_limit, rcu)->kobj);
}

static void remove(struct table *table, struct strait_limit *limit)
{
	lockdep_assert_held(&tables_mutex);

	hash_del_rcu(&limit->link);
	table->count--;
	announce_change();
	static_branch_dec(&strait_limits_exist);
	kobject_del(&limit->kobj);
	/* The name is the kobject's, so it is the put that has to wait. */
	call_rcu(&limit->rcu, put_limit);
}

int strait_limit_remove(enum strait_limit_kind kind, const char *name)
{
	struct strait_limit *limit;

	mutex_lock(&tables_mutex);
	limit = strait_limit_find(kind, name);
	if (limit)
		remove(&tables[kind], limit);
	mutex_unlock(&tables_mutex);
	return limit ? 0 : -ENOENT;
}

/* Nobody can add one any more. */
void strait_limits_exit(void)
{
	struct strait_limit *limit;
	struct hlist_node *next;
	int kind, i;

	mutex_lock(&tables_mutex);
	for (kind = 0; kind < STRAIT_NR_LIMIT_KINDS; kind++)
		hash_for_each_safe(tables[kind].by_name, i, next, limit, link)
			remove(&tables[kind], limit);
	mutex_unlock(&tables_mutex);
	rcu_barrier();
}
