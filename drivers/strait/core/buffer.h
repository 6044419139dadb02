/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that stays mapped for an adapter, and the pool that channels share. */
#ifndef STRAIT_BUFFER_H
#define STRAIT_BUFFER_H

#include <linux/bio.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>
#include <rdma/ib_verbs.h>
#include <strait/request.h>

struct strait_channel;

/* Contiguous and mapped. The data of a command is a chain of these. */
struct strait_buffer {
	void *vaddr;
	u64 dma;
	u32 size;
	struct strait_buffer *next;
};

size_t strait_buffer_memory(u32 size);
int strait_memory_check(size_t bytes);
int strait_buffer_alloc(struct strait_buffer *buf, struct ib_device *ibdev,
			u32 size, enum dma_data_direction dir, int node);
void strait_buffer_free(struct strait_buffer *buf, struct ib_device *ibdev,
			enum dma_data_direction dir);

/* The largest order that the page allocator does not give up on. */
#define STRAIT_CHUNK_SIZE ALIGN((unsigned long)SZ_32K, PAGE_SIZE)
#define STRAIT_CHUNKS_PER_BIO 16

/**
 * struct strait_chunk - the pool's unit
 * @buf: its memory
 * @owner: the session whose bytes it may hold
 * @dirty: beyond this offset it holds zeroes
 * @bio: for the run of chunks that starts with this one
 * @bvecs: for @bio
 */
struct strait_chunk {
	struct strait_buffer buf;
	u64 owner;
	u32 dirty;
	struct bio bio;
	struct bio_vec bvecs[STRAIT_CHUNKS_PER_BIO];
};

static inline struct strait_chunk *to_strait_chunk(struct strait_buffer *buf)
{
	return container_of(buf, struct strait_chunk, buf);
}

/**
 * struct strait_pool - an adapter's memory for transfers above one page
 * @ibdev: what it is mapped for
 * @limit: the most chunks that it grows to
 * @grow_work: allocates, since pollers must not wait for memory
 * @lock: protects the rest, each stash's list entries and each session's count
 * @free: a chain of chunks
 * @nr_free: its length
 * @nr_total: chunks allocated
 * @stashes: of every channel on the adapter
 * @waiters: stashes that wait for chunks, oldest first
 * @searches: of @waiters, so far
 * @exhausted: an allocation failed since @waiters was last empty
 * @contended: stashes must keep nothing back; also read without the lock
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
	struct list_head stashes;
	struct list_head waiters;
	u64 searches;
	bool exhausted;
};

/**
 * struct strait_stash - chunks that a channel keeps at hand, off the pool's lock
 * @pool: where they come from
 * @ch: kicked when it should try again, or give its chunks up
 * @chunks: a chain; the poller's
 * @count: its length; the poller's
 * @wanted: what it waits for, or 0; changed by the poller under the pool's lock
 * @link: in &strait_pool.stashes
 * @wait_link: in &strait_pool.waiters
 */
struct strait_stash {
	struct strait_pool *pool;
	struct strait_channel *ch;
	struct strait_buffer *chunks;
	u32 count;
	u32 wanted;
	struct list_head link;
	struct list_head wait_link;
};

int strait_pool_init(struct strait_pool *pool, struct ib_device *ibdev);
void strait_pool_destroy(struct strait_pool *pool);

void strait_stash_init(struct strait_stash *stash, struct strait_pool *pool,
		       struct strait_channel *ch);
void strait_stash_destroy(struct strait_stash *stash);
struct strait_buffer *strait_stash_get(struct strait_stash *stash, u32 bytes);
void strait_stash_put(struct strait_stash *stash, struct strait_buffer *chain);
void strait_stash_stop_waiting(struct strait_stash *stash);
void strait_stash_trim(struct strait_stash *stash);

#endif /* STRAIT_BUFFER_H */
