/* SPDX-License-Identifier: GPL-2.0 */
/* What a session has done with each of its LUNs; see luns.c. */
#ifndef STRAIT_LUNS_H
#define STRAIT_LUNS_H

#include <linux/dma-direction.h>
#include <linux/u64_stats_sync.h>

#include "../lio/lio.h"

struct strait_channel;
struct strait_session;

/* A transfer's is its direction. */
enum strait_operation {
	STRAIT_OPERATION_OTHER,
	STRAIT_OPERATION_WRITE = DMA_TO_DEVICE,
	STRAIT_OPERATION_READ = DMA_FROM_DEVICE,
	STRAIT_NR_OPERATIONS
};

/* Bucket n is for less than 2^(13 + n) ns, and the last for all the rest. */
#define STRAIT_LATENCY_SHIFT 13
#define STRAIT_NR_LATENCIES 23

/* The buckets also count the commands. */
struct strait_operation_stats {
	u64_stats_t bytes;
	u64_stats_t ns;
	u64_stats_t errors;
	u64_stats_t latencies[STRAIT_NR_LATENCIES];
};

/* One channel's counters for a LUN. Its poller writes them, and anyone reads. */
struct strait_lun_stats {
	struct strait_operation_stats of[STRAIT_NR_OPERATIONS];
	u64_stats_t verdicts[STRAIT_NR_VERDICTS];

	struct strait_lun *lun; /* constant; NULL in those that nobody reads */
	struct strait_lun_stats *next; /* constant */
	/* Under the lock of the session's LUNs. */
	const struct strait_channel *channel; /* NULL once that has closed */
};

/* A LUN of a session. Under the lock of the session's LUNs. */
struct strait_lun {
	struct strait_lun_stats *stats;
	struct strait_lun_size reported; /* also read without the lock */
};

/* The sum over a session's channels. */
struct strait_lun_totals {
	struct strait_operation_stats of[STRAIT_NR_OPERATIONS];
	u64_stats_t verdicts[STRAIT_NR_VERDICTS];
	u32 waiting; /* commands that have yet to run */
	u32 running;
};

void strait_lun_add_up(struct strait_session *session, unsigned long number,
		       struct strait_lun_totals *totals);

static __always_inline void
strait_count_latency(struct strait_operation_stats *stats, u64 ns)
{
	u64 units = min_t(u64, ns >> STRAIT_LATENCY_SHIFT,
			  BIT_ULL(STRAIT_NR_LATENCIES - 2));

	u64_stats_add(&stats->ns, ns);
	u64_stats_inc(&stats->latencies[fls(units)]);
}

#endif /* STRAIT_LUNS_H */
