// SPDX-License-Identifier: GPL-2.0
/*
 * The chunks that transfers above one page draw on.
 *
 * A pool starts with enough for the largest transfer, so that it can always
 * make progress, and grows on demand up to its limit. A transfer gets all of
 * its chunks or none, and waiters are served in order. A session's share is a
 * third of what would be left: a quarter of the pool if it is alone, and less
 * as others take theirs. So sessions that are stuck on a dead disk leave some
 * for the rest.
 *
 * In the steady state a channel recycles chunks through its cache and never
 * takes the lock. While somebody waits in vain the pool is "contended", and
 * every cache hands back what it has.
 */
#include <linux/sched/mm.h>

#include "internal.h"

#define RESERVE_CHUNKS (STRAIT_MAX_TRANSFER / STRAIT_CHUNK_SIZE)
#define CACHE_CHUNKS (SZ_2M / STRAIT_CHUNK_SIZE)
#define GROWTH_CHUNKS (SZ_1M / STRAIT_CHUNK_SIZE)
#define LEFT_PER_HELD 3

static void push(struct strait_buffer **chain, struct strait_buffer *buf)
{
	buf->next = *chain;
	*chain = buf;
}

static struct strait_buffer *pop(struct strait_buffer **chain)
{
	struct strait_buffer *buf = *chain;

	*chain = buf->next;
	return buf;
}

static int add_chunk(struct strait_pool *pool)
{
	int node = ibdev_to_node(pool->ibdev);
	struct strait_chunk *chunk;

	chunk = kzalloc_node(sizeof(*chunk), GFP_KERNEL, node);
	if (!chunk)
		return -ENOMEM;
	if (strait_buffer_alloc(&chunk->buf, pool->ibdev, STRAIT_CHUNK_SIZE,
				DMA_BIDIRECTIONAL, node)) {
		kfree(chunk);
		return -ENOMEM;
	}

	spin_lock(&pool->lock);
	push(&pool->free, &chunk->buf);
	pool->nr_free++;
	WRITE_ONCE(pool->nr_total, pool->nr_total + 1);
	spin_unlock(&pool->lock);
	return 0;
}

/* A session's first transfer may have any size. */
static bool is_within_share(const struct strait_cache *cache)
{
	const struct strait_pool *pool = cache->pool;
	u32 taken = pool->nr_total - pool->nr_free + cache->wanted;
	u32 held = cache->account->chunks;

	return !held ||
	       taken + (held + cache->wanted) * LEFT_PER_HELD <= pool->limit;
}

/*
 * The oldest waiter that its session's share does not hold back. A session's
 * small transfers must not keep passing its large one.
 */
static struct strait_cache *next_waiter(struct strait_pool *pool)
{
	u64 search = ++pool->searches;
	struct strait_cache *cache;

	list_for_each_entry(cache, &pool->waiters, wait_link) {
		struct strait_pool_account *account = cache->account;

		if (account->passed_over != search && is_within_share(cache))
			return cache;
		account->passed_over = search;
	}
	return NULL;
}

/* Does whatever gets the waiters moving. Follows every change. */
static void review(struct strait_pool *pool)
{
	struct strait_cache *cache = next_waiter(pool);

	lockdep_assert_held(&pool->lock);

	if (list_empty(&pool->waiters)) {
		pool->exhausted = false;
		if (pool->contended)
			WRITE_ONCE(pool->contended, false);
	} else if (cache && cache->wanted <= pool->nr_free) {
		strait_wakeup_raise(cache->wakeup, 0);
	} else if (cache && pool->nr_total < pool->limit && !pool->exhausted) {
		queue_work(strait_control_wq, &pool->grow_work);
	} else if (!pool->contended) {
		WRITE_ONCE(pool->contended, true);
		list_for_each_entry(cache, &pool->caches, link)
			strait_wakeup_raise(cache->wakeup, 0);
	}
}

static void grow(struct work_struct *work)
{
	struct strait_pool *pool =
		container_of(work, struct strait_pool, grow_work);
	u32 count = min_t(u32, GROWTH_CHUNKS, pool->limit - pool->nr_total);
	unsigned int noio = memalloc_noio_save();
	int err = 0;

	while (count-- && !err)
		err = add_chunk(pool);
	memalloc_noio_restore(noio);

	spin_lock(&pool->lock);
	pool->exhausted = err;
	review(pool);
	spin_unlock(&pool->lock);
}

/* A chunk would hold its bounce buffer for good, and disks need them too. */
static u32 limit_for(struct ib_device *ibdev)
{
	if (ib_uses_virt_dma(ibdev) ||
	    dma_max_mapping_size(ibdev->dma_device) == SIZE_MAX)
		return READ_ONCE(strait_settings.pool_mib) *
		       (SZ_1M / STRAIT_CHUNK_SIZE);

	pr_notice_once("%s goes through swiotlb, so its pool will not grow\n",
		       dev_name(&ibdev->dev));
	return RESERVE_CHUNKS;
}

int strait_pool_init(struct strait_pool *pool, struct ib_device *ibdev)
{
	memset(pool, 0, sizeof(*pool));
	pool->ibdev = ibdev;
	pool->limit = limit_for(ibdev);
	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->caches);
	INIT_LIST_HEAD(&pool->waiters);
	INIT_WORK(&pool->grow_work, grow);

	if (strait_memory_check(STRAIT_MAX_TRANSFER))
		return -ENOMEM;
	while (pool->nr_total < RESERVE_CHUNKS) {
		if (add_chunk(pool)) {
			strait_pool_destroy(pool);
			return -ENOMEM;
		}
	}
	return 0;
}

void strait_pool_destroy(struct strait_pool *pool)
{
	cancel_work_sync(&pool->grow_work);
	WARN_ON(pool->nr_free != pool->nr_total);

	while (pool->free) {
		struct strait_buffer *buf = pop(&pool->free);

		strait_buffer_free(buf, pool->ibdev, DMA_BIDIRECTIONAL);
		kfree(to_strait_chunk(buf));
	}
}

/* Moves chunks either way until the cache has @count. */
static void rebalance(struct strait_cache *cache, u32 count)
{
	struct strait_pool *pool = cache->pool;

	lockdep_assert_held(&pool->lock);

	pool->nr_free += cache->count - count;
	cache->account->chunks += count - cache->count;
	for (; cache->count > count; cache->count--)
		push(&pool->free, pop(&cache->chunks));
	for (; cache->count < count; cache->count++)
		push(&cache->chunks, pop(&pool->free));
}

static void leave_queue(struct strait_cache *cache)
{
	list_del_init(&cache->wait_link);
	cache->wanted = 0;
}

void strait_cache_init(struct strait_cache *cache)
{
	struct strait_pool *pool = cache->pool;

	INIT_LIST_HEAD(&cache->wait_link);

	spin_lock(&pool->lock);
	list_add_tail(&cache->link, &pool->caches);
	spin_unlock(&pool->lock);
}

void strait_cache_destroy(struct strait_cache *cache)
{
	struct strait_pool *pool = cache->pool;

	spin_lock(&pool->lock);
	list_del(&cache->link);
	leave_queue(cache);
	rebalance(cache, 0);
	review(pool);
	spin_unlock(&pool->lock);
}

/* Joins the queue, and leaves it with @count chunks if its turn has come. */
static bool refill(struct strait_cache *cache, u32 count)
{
	struct strait_pool *pool = cache->pool;
	bool was_waiting = cache->wanted;
	bool served;

	spin_lock(&pool->lock);
	rebalance(cache, 0);
	if (!was_waiting)
		list_add_tail(&cache->wait_link, &pool->waiters);
	cache->wanted = count;

	served = next_waiter(pool) == cache && count <= pool->nr_free;
	if (served) {
		leave_queue(cache);
		rebalance(cache, count);
	}
	review(pool);
	spin_unlock(&pool->lock);

	if (!served && !was_waiting)
		strait_count(cache->stats, STRAIT_COUNT_BUFFER_WAITS, 1);
	return served;
}

/* A disk may leave a buffer unfilled, so no other session's bytes may stay. */
static void set_owner(struct strait_chunk *chunk, u64 owner, u32 bytes)
{
	if (chunk->owner != owner) {
		memset(chunk->buf.vaddr, 0, chunk->dirty);
		chunk->owner = owner;
		chunk->dirty = 0;
	}
	chunk->dirty = max(chunk->dirty, bytes);
}

/**
 * strait_cache_get() - take chunks for a transfer
 * @cache: the channel's
 * @bytes: at most %STRAIT_MAX_TRANSFER
 *
 * Return: a chain, or NULL. After NULL its wake-up is raised when its turn has
 * come, and it must then ask again or call strait_cache_stop_waiting().
 */
struct strait_buffer *strait_cache_get(struct strait_cache *cache, u32 bytes)
{
	u32 count = DIV_ROUND_UP(bytes, STRAIT_CHUNK_SIZE);
	struct strait_buffer *chain, *buf;

	if ((cache->count < count || cache->wanted ||
	     READ_ONCE(cache->pool->contended)) &&
	    !refill(cache, count))
		return NULL;

	chain = cache->chunks;
	cache->count -= count;
	do {
		u32 part = min_t(u32, bytes, STRAIT_CHUNK_SIZE);

		buf = pop(&cache->chunks);
		set_owner(to_strait_chunk(buf), cache->account->owner, part);
		bytes -= part;
	} while (bytes);
	buf->next = NULL;
	return chain;
}

void strait_cache_put(struct strait_cache *cache, struct strait_buffer *chain)
{
	for (; chain; cache->count++)
		push(&cache->chunks, pop(&chain));
}

void strait_cache_stop_waiting(struct strait_cache *cache)
{
	spin_lock(&cache->pool->lock);
	leave_queue(cache);
	review(cache->pool);
	spin_unlock(&cache->pool->lock);
}

/* Gives back what the cache should not keep. Ends every turn of a channel. */
void strait_cache_trim(struct strait_cache *cache)
{
	struct strait_pool *pool = cache->pool;
	u32 keep = READ_ONCE(pool->contended) ? 0 : CACHE_CHUNKS;

	if (cache->count <= keep)
		return;

	spin_lock(&pool->lock);
	rebalance(cache, keep);
	review(pool);
	spin_unlock(&pool->lock);
}
