/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating buffers for an adapter, and the pool that its channels share. */
#ifndef STRAIT_RDMA_MEMORY_H
#define STRAIT_RDMA_MEMORY_H

#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include "../base/base.h"
#include "../poller/poller.h"

/**
 * struct strait_pool - an adapter's memory for transfers above one page
 * @ibdev: what it is mapped for
 * @limit: the most chunks that it grows to
 * @grow_work: allocates, since pollers must not wait for memory
 * @contended: caches must keep nothing back; also read without the lock
 * @lock: protects the rest, each cache's list entries and each account
 * @free: a chain of chunks
 * @nr_free: its length
 * @nr_total: chunks allocated
 * @caches: of every channel on the adapter
 * @waiters: caches that wait for chunks, oldest first
 * @searches: of @waiters, so far
 * @exhausted: an allocation failed since @waiters was last empty
 */
struct strait_pool {
	struct ib_device *ibdev;
	u32 limit;
	struct work_struct grow_work;
	bool contended;

	spinlock_t lock ____cacheline_aligned_in_smp; /* see above */
	struct strait_buffer *free;
	u32 nr_free;
	u32 nr_total;
	struct list_head caches;
	struct list_head waiters;
	u64 searches;
	bool exhausted;
};

/**
 * struct strait_pool_account - what one session has taken from one pool
 * @owner: the session's ID, which is never 0 and never reused; constant
 * @chunks: in its caches and its commands
 * @passed_over: the last search that found it over its share
 */
struct strait_pool_account {
	u64 owner;
	u32 chunks;
	u64 passed_over;
};

/**
 * struct strait_cache - chunks that a channel keeps at hand, off the pool's lock
 * @pool: where they come from
 * @account: whom they are charged to
 * @wakeup: raised when the channel should ask again, or trim the cache
 * @stats: counts its waits
 * @chunks: a chain; the poller's
 * @count: its length; the poller's
 * @wanted: what it waits for, or 0; changed by the poller under the pool's lock
 * @link: in &strait_pool.caches
 * @wait_link: in &strait_pool.waiters
 *
 * The channel sets the first four before strait_cache_init().
 */
struct strait_cache {
	struct strait_pool *pool;
	struct strait_pool_account *account;
	struct strait_wakeup *wakeup;
	struct strait_stats *stats;

	struct strait_buffer *chunks;
	u32 count;
	u32 wanted;
	struct list_head link;
	struct list_head wait_link;
};

/* buffer.c */
size_t strait_buffer_memory(u32 size);
int strait_memory_check(size_t bytes);
int strait_buffer_alloc(struct strait_buffer *buf, struct ib_device *ibdev,
			u32 size, enum dma_data_direction dir, int node);
void strait_buffer_free(struct strait_buffer *buf, struct ib_device *ibdev,
			enum dma_data_direction dir);

/* pool.c */
void strait_cache_init(struct strait_cache *cache);
void strait_cache_destroy(struct strait_cache *cache);
struct strait_buffer *strait_cache_get(struct strait_cache *cache, u32 bytes);
void strait_cache_put(struct strait_cache *cache, struct strait_buffer *chain);
void strait_cache_stop_waiting(struct strait_cache *cache);
void strait_cache_trim(struct strait_cache *cache);

#endif /* STRAIT_RDMA_MEMORY_H */
