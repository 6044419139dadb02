/* SPDX-License-Identifier: GPL-2.0 */
/* The counters of a channel. Documentation/ABI describes each. */
#ifndef STRAIT_STATS_H
#define STRAIT_STATS_H

#include <linux/compiler.h>
#include <linux/types.h>

/* Each entry is (enumerator, name in sysfs and in traces). */
/* clang-format off */
#define STRAIT_COUNTERS(X)					\
	X(COMMANDS,		commands)			\
	X(EXPRESS,		express)			\
	X(EXPRESS_DEFERRED,	express_deferred)		\
	X(EXPRESS_POLLED,	express_polled)			\
	X(READ_BYTES,		read_bytes)			\
	X(WRITE_BYTES,		write_bytes)			\
	X(ERRORS,		errors)				\
	X(ABORTED,		aborted)			\
	X(TASK_MANAGEMENT,	task_management)		\
	X(IMMEDIATE,		immediate_writes)		\
	X(DATA_OUTS,		data_outs)			\
	X(INVALIDATIONS,	invalidations)			\
	X(TABLES_FETCHED,	tables_fetched)			\
	X(PROTECTED,		protected)			\
	X(PROTECTION_ERRORS,	protection_errors)		\
	X(TIMED,		timed)				\
	X(TIMED_NS,		timed_ns)			\
	X(BUFFER_WAITS,		buffer_waits)			\
	X(POOL_VISITS,		pool_visits)			\
	X(LIMIT_WAITS,		limit_waits)			\
	X(SEND_WAITS,		send_waits)			\
	X(SEND_POSTS,		send_posts)			\
	X(RECEIVE_POSTS,	receive_posts)

#define STRAIT_REFUSALS(X)					\
	X(SHUT,			lane_shut)			\
	X(OPCODE,		opcode)				\
	X(CDB_FLAGS,		cdb_flags)			\
	X(TASK_ATTRIBUTE,	task_attribute)			\
	X(UNMAPPED,		unmapped)			\
	X(READ_ONLY,		read_only)			\
	X(DISK_UNKNOWN,		disk_unknown)			\
	X(BACKSTORE,		backstore)			\
	X(PROTECTION,		protection)			\
	X(LENGTH,		length)				\
	X(RANGE,		range)				\
	X(LIMITS,		limits)				\
	X(ORDERING,		ordering)			\
	X(UNIT_ATTENTION,	unit_attention)			\
	X(ALUA,			alua)				\
	X(RESERVATION,		reservation)

#define STRAIT_COUNTER_ENUM(id, name) STRAIT_COUNT_##id,
#define STRAIT_REFUSAL_ENUM(id, name) STRAIT_REFUSED_##id,

enum strait_counter {
	STRAIT_COUNTERS(STRAIT_COUNTER_ENUM)
	STRAIT_NR_COUNTERS
};

/* The express lane's answer to a command. */
enum strait_verdict {
	STRAIT_ADMITTED,
	STRAIT_REFUSALS(STRAIT_REFUSAL_ENUM)
	STRAIT_NR_VERDICTS
};

/* clang-format on */

/* Written by the channel's poller alone, and read without a lock. */
struct strait_stats {
	u64 count[STRAIT_NR_COUNTERS];
	u64 refused[STRAIT_NR_VERDICTS];
};

#define strait_stat_add(stat, n) WRITE_ONCE(stat, (stat) + (n))

static inline void strait_count(struct strait_stats *stats,
				enum strait_counter counter, u64 n)
{
	strait_stat_add(stats->count[counter], n);
}

#endif /* STRAIT_STATS_H */
