/* SPDX-License-Identifier: GPL-2.0 */
/* The limits that an administrator sets on disks and on initiators. */
#ifndef STRAIT_LIMITS_H
#define STRAIT_LIMITS_H

#include <linux/jump_label.h>
#include <linux/kobject.h>
#include <linux/spinlock.h>

enum strait_limit_kind {
	STRAIT_LIMIT_DISK,
	STRAIT_LIMIT_INITIATOR,
	STRAIT_NR_LIMIT_KINDS,
};

/* What a limit rations. */
enum strait_measure {
	STRAIT_COMMANDS,
	STRAIT_BYTES,
	STRAIT_NR_MEASURES,
};

/**
 * struct strait_limit - the rates of one backstore or one initiator
 * @kobj: has its name, and owns this memory
 * @link: in the table of its kind
 * @rcu: pollers use it under the RCU read lock
 * @lock: for changing the rest, which is also read without it
 * @version: of its rates and its burst; no other limit has had the same
 * @rate: for each second, or 0 for any
 * @burst_ms: an idle user saves up this much of each rate
 * @paid_until: by ktime_get_ns(), when all that was booked will have been earned
 * @delayed: commands that it has made wait
 */
struct strait_limit {
	struct kobject kobj;
	struct hlist_node link;
	struct rcu_head rcu;

	spinlock_t lock; /* see above */
	u64 version;
	u64 rate[STRAIT_NR_MEASURES];
	u64 burst_ms;
	u64 paid_until[STRAIT_NR_MEASURES];
	u64 delayed;
};

/* Without a limit, the data path has no trace of any of this. */
DECLARE_STATIC_KEY_FALSE(strait_limits_exist);

/* limits.c; these may sleep. */
int strait_limit_add(enum strait_limit_kind kind, const char *name,
		     struct kobject *parent,
		     const struct attribute_group **files);
int strait_limit_remove(enum strait_limit_kind kind, const char *name);
void strait_limit_set(struct strait_limit *limit, u64 *setting, u64 value);
void strait_limits_exit(void);

/* limits.c; under the RCU read lock. */
u64 strait_limits_generation(void);
struct strait_limit *strait_limit_find(enum strait_limit_kind kind,
				       const char *name);
u64 strait_limit_earliest(const struct strait_limit *limit);
u64 strait_limit_book(struct strait_limit *limit, u64 now, const u64 *amount);

#endif /* STRAIT_LIMITS_H */
