// SPDX-License-Identifier: GPL-2.0
/*
 * The chunks that transfers above one page draw on. share.c decides who gets
 * them, and cache.c is a poller's side.
 *
 * A pool starts with enough for the largest transfer, so that it can always
 * make progress, and grows up to its limit.
 */
#include <linux/sched/mm.h>

#include "internal.h"

#define RESERVE_CHUNKS (STRAIT_MAX_TRANSFER / STRAIT_CHUNK_SIZE)
#define GROWTH_CHUNKS (SZ_1M / STRAIT_CHUNK_SIZE)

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
	strait_chain_push(&pool->free, &chunk->buf);
	pool->nr_free++;
	WRITE_ONCE(pool->nr_total, pool->nr_total + 1);
	spin_unlock(&pool->lock);
	return 0;
}

static int grow(struct strait_pool *pool)
{
	u32 count = min_t(u32, GROWTH_CHUNKS, pool->limit - pool->nr_total);
	unsigned int noio = memalloc_noio_save();
	int err = 0;

	while (count-- && !err)
		err = add_chunk(pool);
	memalloc_noio_restore(noio);
	return err;
}

static void grow_and_review(struct work_struct *work)
{
	struct strait_pool *pool =
		container_of(work, struct strait_pool, work.work);
	int err = READ_ONCE(pool->must_grow) ? grow(pool) : 0;

	spin_lock(&pool->lock);
	WRITE_ONCE(pool->must_grow, false);
	if (err)
		pool->next_growth = jiffies + HZ;
	strait_pool_review(pool);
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

int strait_pool_init(struct strait_pool *pool, struct ib_device *ibdev,
		     bool reconnect)
{
	memset(pool, 0, sizeof(*pool));
	pool->ibdev = ibdev;
	pool->limit = limit_for(ibdev);
	pool->next_growth = jiffies;
	pool->next_sweep = jiffies;
	spin_lock_init(&pool->lock);
	INIT_LIST_HEAD(&pool->holders);
	INIT_LIST_HEAD(&pool->waiters);
	INIT_LIST_HEAD(&pool->common_account.charges);
	INIT_DELAYED_WORK(&pool->work, grow_and_review);

	if (strait_memory_check(STRAIT_MAX_TRANSFER, reconnect))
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
	cancel_delayed_work_sync(&pool->work);
	WARN_ON(pool->nr_free != pool->nr_total);

	while (pool->free) {
		struct strait_buffer *buf = strait_chain_pop(&pool->free);

		strait_buffer_free(buf, pool->ibdev, DMA_BIDIRECTIONAL);
		kfree(to_strait_chunk(buf));
	}
}
