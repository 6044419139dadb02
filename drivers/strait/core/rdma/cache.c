// SPDX-License-Identifier: GPL-2.0
/*
 * A poller's side of the pool. In the steady state it recycles chunks through a
 * cache, and takes the pool's lock only if that is empty, full or recalled.
 */
#include "internal.h"

#define CACHE_CHUNKS (SZ_2M / STRAIT_CHUNK_SIZE)

static inline struct strait_pool *lock_pool(struct strait_cache *cache)
{
	struct strait_pool *pool = cache->user->pool;

	strait_count(cache->user->stats, STRAIT_COUNT_POOL_VISITS, 1);
	spin_lock(&pool->lock);
	return pool;
}

/* A recall lasts for as long as the reviews repeat it. */
static void review(struct strait_pool *pool, struct strait_cache *cache)
{
	strait_pool_review(pool);
	if (cache->recalled_in != pool->reviews)
		WRITE_ONCE(cache->recalled, false);
}

static void return_idle(struct strait_pool *pool, struct strait_cache *cache,
			u32 keep)
{
	u32 count = cache->count - keep;

	for (; cache->count > keep; cache->count--)
		strait_chain_push(&pool->free, strait_chain_pop(&cache->chunks));
	strait_share_return(cache, count);
}

static void end_request(struct strait_cache *cache)
{
	cache->wanted = 0;
	cache->waits = false;
	WRITE_ONCE(cache->granted, false);
}

static void withdraw_request(struct strait_cache *cache)
{
	u32 granted = cache->granted ? cache->wanted : 0;

	if (cache->wanted && !cache->granted)
		list_del(&cache->wait_link);
	end_request(cache);
	strait_share_return(cache, granted);
}

static void collect_grant(struct strait_pool *pool, struct strait_cache *cache)
{
	u32 i;

	for (i = 0; i < cache->wanted; i++)
		strait_chain_push(&cache->chunks, strait_chain_pop(&pool->free));
	cache->count += cache->wanted;
	end_request(cache);
}

/*
 * A disk may leave a buffer unfilled, so no other session's bytes may stay. A
 * transfer that is fetched is used only once it has replaced those that it
 * covers. It may break off, though, so it leaves the chunk to nobody.
 */
static void set_owner(struct strait_chunk *chunk, u64 owner, u32 bytes,
		      bool fetched)
{
	if (unlikely(chunk->owner != owner)) {
		if (!fetched) {
			memset(chunk->buf.vaddr, 0, chunk->dirty);
			chunk->dirty = 0;
		}
		chunk->owner = fetched ? 0 : owner;
	}
	chunk->dirty = max(chunk->dirty, bytes);
}

static struct strait_buffer *take(struct strait_cache *cache, u32 bytes,
				  bool fetched)
{
	struct strait_buffer *chain = cache->chunks, *buf, *next = chain;
	u64 owner = cache->user->owner;

	cache->count -= DIV_ROUND_UP(bytes, STRAIT_CHUNK_SIZE);
	do {
		u32 part = min_t(u32, bytes, STRAIT_CHUNK_SIZE);

		buf = next;
		next = buf->next;
		set_owner(to_strait_chunk(buf), owner, part, fetched);
		bytes -= part;
	} while (bytes);
	cache->chunks = next;
	buf->next = NULL;
	return chain;
}

/* As strait_cache_ask(), which is needed if this returns NULL. */
struct strait_buffer *strait_cache_get(struct strait_cache *cache, u32 bytes,
				       bool fetched)
{
	if (cache->count < DIV_ROUND_UP(bytes, STRAIT_CHUNK_SIZE) ||
	    cache->wanted || READ_ONCE(cache->recalled))
		return NULL;
	return take(cache, bytes, fetched);
}

/**
 * strait_cache_ask() - take chunks for a transfer from the pool
 * @cache: a cache that has too few
 * @bytes: at most %STRAIT_MAX_TRANSFER
 * @fetched: nothing will look at them before the initiator has sent them all
 * @store: a number for the store that they are for, or %STRAIT_NO_STORE
 *
 * Return: a chain, or NULL. After NULL the wake-up is raised when the chunks are
 * there, and the caller must then ask again or call strait_cache_empty().
 */
struct strait_buffer *strait_cache_ask(struct strait_cache *cache, u32 bytes,
				       bool fetched, u32 store)
{
	u32 count = DIV_ROUND_UP(bytes, STRAIT_CHUNK_SIZE);
	struct strait_pool *pool;
	bool served;

	if (cache->wanted == count && !READ_ONCE(cache->granted))
		return NULL;

	pool = lock_pool(cache);
	if (cache->wanted != count) {
		withdraw_request(cache);
		return_idle(pool, cache, 0);
		cache->wanted = count;
		strait_share_join(cache, store);
		review(pool, cache);
	}
	served = cache->granted;
	if (served)
		collect_grant(pool, cache);
	else
		cache->waits = true;
	spin_unlock(&pool->lock);

	if (served)
		return take(cache, bytes, fetched);
	strait_count(cache->user->stats, STRAIT_COUNT_BUFFER_WAITS, 1);
	return NULL;
}

/* Gives back what the cache should not keep. */
void strait_cache_trim(struct strait_cache *cache)
{
	u32 keep = cache->wanted || READ_ONCE(cache->recalled) ? 0 :
								 CACHE_CHUNKS;
	struct strait_pool *pool;

	if (cache->count <= keep)
		return;

	pool = lock_pool(cache);
	return_idle(pool, cache, cache->recalled ? 0 : keep);
	review(pool, cache);
	spin_unlock(&pool->lock);
}

void strait_cache_put(struct strait_cache *cache, struct strait_buffer *chain)
{
	for (; chain; cache->count++)
		strait_chain_push(&cache->chunks, strait_chain_pop(&chain));
	strait_cache_trim(cache);
}

/* Stops waiting, and gives back all that is idle. */
void strait_cache_empty(struct strait_cache *cache)
{
	struct strait_pool *pool;

	if (!cache->count && !cache->wanted)
		return;

	pool = lock_pool(cache);
	withdraw_request(cache);
	return_idle(pool, cache, 0);
	review(pool, cache);
	spin_unlock(&pool->lock);
}
