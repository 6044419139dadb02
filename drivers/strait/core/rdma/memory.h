/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating buffers for an adapter, and the pool that its channels share. */
#ifndef STRAIT_RDMA_MEMORY_H
#define STRAIT_RDMA_MEMORY_H

#include <linux/hashtable.h>
#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include "../base/base.h"
#include "../poller/poller.h"

/* For transfers that no store has a part in. */
#define STRAIT_NO_STORE U32_MAX

/**
 * struct strait_account - the chunks that are held for one store; see share.c
 * @link: in &strait_pool.accounts, for as long as it has charges
 * @owner: the session that holds them, or 0 for all sessions together
 * @store: a number for the store
 * @chunks: in commands, idle in caches, or granted
 * @charges: of the caches that hold or want some
 * @blocked_in: the last review in which one of its waiters was left waiting
 */
struct strait_account {
	struct hlist_node link;
	u64 owner;
	u32 store;
	u32 chunks;
	struct list_head charges;
	u64 blocked_in;
};

/* A cache's part in an account. */
struct strait_charge {
	struct strait_cache *cache;
	struct strait_account *account;
	struct list_head link;
};

/**
 * struct strait_pool - an adapter's memory for transfers above one page
 * @ibdev: what it is mapped for
 * @limit: the most chunks that it grows to
 * @work: allocates, since pollers must not wait for memory; and then reviews
 * @lock: protects the rest, and the accounts
 * @free: a chain of chunks, some of which may have been granted
 * @nr_free: those that have not
 * @nr_total: chunks allocated
 * @holders: caches that hold or want chunks
 * @waiters: those that want some, oldest first
 * @reviews: of @waiters, so far
 * @must_grow: tells @work to allocate
 * @next_growth: in jiffies; later than now after an allocation has failed
 * @next_sweep: in jiffies; when idle chunks may be recalled from everybody
 * @accounts: by owner and store
 * @common_account: stands in for any that could not be allocated
 */
struct strait_pool {
	struct ib_device *ibdev;
	u32 limit;
	struct delayed_work work;

	spinlock_t lock ____cacheline_aligned_in_smp; /* see above */
	struct strait_buffer *free;
	u32 nr_free;
	u32 nr_total;
	struct list_head holders;
	struct list_head waiters;
	u64 reviews;
	bool must_grow;
	unsigned long next_growth;
	unsigned long next_sweep;
	DECLARE_HASHTABLE(accounts, 8);
	struct strait_account common_account;
};

/**
 * struct strait_pool_user - what the caches of one channel have in common
 * @pool: where their chunks come from
 * @owner: the session's ID, which is never 0 and never reused
 * @wakeup: raised when a cache has been granted what it waits for
 * @recall_event: is raised with it when strait_cache_trim() is due for some
 * @stats: counts their waits, and their visits to the pool
 */
struct strait_pool_user {
	struct strait_pool *pool;
	u64 owner;
	struct strait_wakeup *wakeup;
	int recall_event;
	struct strait_stats *stats;
};

/**
 * struct strait_cache - chunks for one store, kept at hand off the pool's lock
 * @user: constant
 * @chunks: a chain of those that are idle; the poller's
 * @count: its length; the poller's
 * @wanted: what it has asked for, or 0; only the poller changes it
 * @granted: that much is set aside for it
 * @recalled: it must keep nothing idle
 * @waits: it has been told to wait, and so needs waking
 * @recalled_in: the last review that said so
 * @held: chunks that are idle, in commands, or granted
 * @since: in jiffies, when it asked
 * @own: in the account of its session and store, while it holds or wants any
 * @all: likewise, in the account of its store
 * @link: likewise, in &strait_pool.holders
 * @wait_link: in &strait_pool.waiters
 *
 * All from @wanted on change under the pool's lock. The poller reads the first
 * three of them without it.
 */
struct strait_cache {
	const struct strait_pool_user *user;
	struct strait_buffer *chunks;
	u32 count;

	u32 wanted;
	bool granted;
	bool recalled;
	bool waits;
	u64 recalled_in;
	u32 held;
	unsigned long since;
	struct strait_charge own;
	struct strait_charge all;
	struct list_head link;
	struct list_head wait_link;
};

/* buffer.c */
size_t strait_buffer_memory(u32 size);
void strait_memory_reserve(long bytes);
int strait_memory_check(size_t bytes, bool reconnect);
int strait_buffer_alloc(struct strait_buffer *buf, struct ib_device *ibdev,
			u32 size, enum dma_data_direction dir, int node);
void strait_buffer_free(struct strait_buffer *buf, struct ib_device *ibdev,
			enum dma_data_direction dir);

/* cache.c; in the poller, or once it is done with the cache. */
struct strait_buffer *strait_cache_get(struct strait_cache *cache, u32 bytes,
				       bool fetched);
struct strait_buffer *strait_cache_ask(struct strait_cache *cache, u32 bytes,
				       bool fetched, u32 store);
void strait_cache_put(struct strait_cache *cache, struct strait_buffer *chain);
void strait_cache_trim(struct strait_cache *cache);
void strait_cache_empty(struct strait_cache *cache);

#endif /* STRAIT_RDMA_MEMORY_H */
