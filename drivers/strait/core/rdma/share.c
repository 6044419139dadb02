// SPDX-License-Identifier: GPL-2.0
/*
 * Who gets the pool's chunks. All of this is under the pool's lock.
 *
 * Chunks come back when a store is done with them, so they are charged to that
 * store, and to the session's use of it. A transfer is within its share if it
 * leaves as much as the store then holds, and twice what the session holds for
 * it. One session can thus take a quarter of the pool to a disk that hangs, and
 * any number of them half; and the more a session holds, the sooner it waits.
 * A store's only transfer may have any size.
 *
 * A transfer gets all of its chunks or none. Waiters are served in order, but
 * one that is over its share holds back nobody but its own kind.
 */
#include "internal.h"

/* Kept free for light users, so that they do not wait while the pool grows. */
#define HEADROOM (SZ_8M / STRAIT_CHUNK_SIZE)
/* How long a transfer that does not fit keeps smaller ones from passing it. */
#define PATIENCE (2 * HZ)
/* It does so again after this, and so before its initiator times it out. */
#define PATIENCE_INTERVAL (20 * HZ)
#define SWEEP_INTERVAL HZ

static struct strait_account *get_account(struct strait_pool *pool, u64 owner,
					  u32 store)
{
	struct strait_account *account;
	u64 key = owner << 32 | store;

	hash_for_each_possible(pool->accounts, account, link, key)
		if (account->owner == owner && account->store == store)
			return account;

	account = kzalloc(sizeof(*account), GFP_NOWAIT | __GFP_NOWARN);
	if (!account)
		return &pool->common_account;
	account->owner = owner;
	account->store = store;
	INIT_LIST_HEAD(&account->charges);
	hash_add(pool->accounts, &account->link, key);
	return account;
}

static void open_charge(struct strait_cache *cache,
			struct strait_charge *charge, u64 owner, u32 store)
{
	charge->cache = cache;
	charge->account = get_account(cache->user->pool, owner, store);
	list_add_tail(&charge->link, &charge->account->charges);
}

static void close_charge(struct strait_pool *pool, struct strait_charge *charge)
{
	struct strait_account *account = charge->account;

	list_del(&charge->link);
	charge->account = NULL;
	if (account == &pool->common_account || !list_empty(&account->charges))
		return;
	hash_del(&account->link);
	kfree(account);
}

/* Makes a cache wait for its @wanted. It keeps its store while it holds any. */
void strait_share_join(struct strait_cache *cache, u32 store)
{
	struct strait_pool *pool = cache->user->pool;

	if (!cache->own.account) {
		open_charge(cache, &cache->own, cache->user->owner, store);
		open_charge(cache, &cache->all, 0, store);
		list_add_tail(&cache->link, &pool->holders);
	}
	cache->since = jiffies;
	list_add_tail(&cache->wait_link, &pool->waiters);
}

static void charge(struct strait_cache *cache, int count)
{
	cache->user->pool->nr_free -= count;
	cache->held += count;
	cache->own.account->chunks += count;
	cache->all.account->chunks += count;
}

/* The cache has put @count chunks on the free chain, or given up their grant. */
void strait_share_return(struct strait_cache *cache, u32 count)
{
	struct strait_pool *pool = cache->user->pool;

	if (!cache->own.account)
		return;
	charge(cache, -count);
	if (cache->held || cache->wanted)
		return;
	close_charge(pool, &cache->own);
	close_charge(pool, &cache->all);
	list_del(&cache->link);
}

static void recall(struct strait_cache *cache)
{
	cache->recalled_in = cache->user->pool->reviews;
	if (cache->recalled)
		return;
	WRITE_ONCE(cache->recalled, true);
	strait_wakeup_raise(cache->user->wakeup, cache->user->recall_event);
}

static void recall_all(struct strait_pool *pool)
{
	struct strait_cache *cache;

	list_for_each_entry(cache, &pool->holders, link)
		recall(cache);
}

/* Its later waiters stay behind, and its caches cannot get around them. */
static void block(struct strait_pool *pool, struct strait_account *account)
{
	struct strait_charge *charge;

	account->blocked_in = pool->reviews;
	list_for_each_entry(charge, &account->charges, link)
		recall(charge->cache);
}

static bool is_blocked(const struct strait_pool *pool,
		       const struct strait_cache *cache)
{
	return cache->own.account->blocked_in == pool->reviews ||
	       cache->all.account->blocked_in == pool->reviews;
}

static bool is_within_share(const struct strait_pool *pool,
			    const struct strait_cache *cache, bool can_grow)
{
	u32 left = pool->nr_free + (can_grow ? pool->limit - pool->nr_total : 0);
	u32 all = cache->all.account->chunks, own = cache->own.account->chunks;
	u32 wanted = cache->wanted;

	return !all || left >= wanted + (all + wanted) + 2 * (own + wanted);
}

static bool fits(const struct strait_pool *pool,
		 const struct strait_cache *cache, bool can_grow)
{
	bool heavy = cache->own.account->chunks + cache->wanted > HEADROOM;

	return pool->nr_free >=
	       cache->wanted + (heavy && can_grow ? HEADROOM : 0);
}

static void grant(struct strait_cache *cache)
{
	list_del(&cache->wait_link);
	charge(cache, cache->wanted);
	WRITE_ONCE(cache->granted, true);
	/* The cache that is asking just now takes them at once. */
	if (cache->waits)
		strait_wakeup_raise(cache->user->wakeup, 0);
}

/* Return: whether a waiter that is within its share is left without. */
static bool serve_waiters(struct strait_pool *pool, bool can_grow)
{
	struct strait_cache *cache, *next;
	bool short_of_chunks = false;

	list_for_each_entry_safe(cache, next, &pool->waiters, wait_link) {
		if (is_blocked(pool, cache))
			continue;

		if (!is_within_share(pool, cache, can_grow)) {
			/* With nothing to give back, it needs others to. */
			block(pool, cache->own.account->chunks ?
					    cache->own.account :
					    cache->all.account);
		} else if (fits(pool, cache, can_grow)) {
			grant(cache);
		} else {
			short_of_chunks = true;
			block(pool, cache->own.account);
			if (!can_grow &&
			    (jiffies - cache->since) % PATIENCE_INTERVAL <
				    PATIENCE)
				break;
		}
	}
	return short_of_chunks;
}

/* Does whatever gets the waiters moving. Follows every change. */
void strait_pool_review(struct strait_pool *pool)
{
	bool can_grow = pool->nr_total < pool->limit &&
			time_after_eq(jiffies, pool->next_growth);
	bool short_of_chunks, low;

	lockdep_assert_held(&pool->lock);

	pool->reviews++;
	short_of_chunks = serve_waiters(pool, can_grow);
	low = short_of_chunks || pool->nr_free < HEADROOM;

	if (low && can_grow && !pool->must_grow) {
		WRITE_ONCE(pool->must_grow, true);
		mod_delayed_work(strait_control_wq, &pool->work, 0);
	}

	if (short_of_chunks && !can_grow) {
		recall_all(pool);
		/* For the end of a waiter's patience, and for growing again. */
		queue_delayed_work(strait_control_wq, &pool->work, HZ);
	} else if ((!list_empty(&pool->waiters) || (low && !can_grow)) &&
		   time_after_eq(jiffies, pool->next_sweep)) {
		/* Chunks that lie idle would make everybody's share smaller. */
		recall_all(pool);
		pool->next_sweep = jiffies + SWEEP_INTERVAL;
	}
}
