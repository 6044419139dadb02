// SPDX-License-Identifier: GPL-2.0
/*
 * DMA that forgives nothing, for a software adapter.
 *
 * Every mapping bounces through a copy, so a missing sync loses data as it would
 * with swiotlb or without coherent caches. And as with an IOMMU, the adapter may
 * touch only what is mapped, in the direction that it is mapped for. A DMA
 * address is the copy's kernel address, which is what such an adapter expects.
 */
#include <linux/dma-map-ops.h>
#include <linux/module.h>
#include <linux/rbtree.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "strict_dma.h"

struct mapping {
	struct rb_node node;
	void *original;
	void *copy;
	size_t size;
	enum dma_data_direction dir;
	bool device_owns;
};

static DEFINE_SPINLOCK(mappings_lock); /* protects the tree, and what is in it */
static struct rb_root mappings = RB_ROOT;

static bool is_before(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct mapping, node)->copy <
	       rb_entry(b, struct mapping, node)->copy;
}

static int compare(const void *addr, const struct rb_node *node)
{
	const struct mapping *map = rb_entry(node, struct mapping, node);

	return addr < map->copy ? -1 : addr >= map->copy + map->size;
}

/* The mapping that holds all of these bytes. */
static struct mapping *find(dma_addr_t addr, size_t size)
{
	struct rb_node *node = rb_find((void *)addr, &mappings, compare);
	struct mapping *map = rb_entry_safe(node, struct mapping, node);

	return map && (void *)addr + size <= map->copy + map->size ? map : NULL;
}

static dma_addr_t map_memory(void *original, size_t size,
			     enum dma_data_direction dir)
{
	gfp_t gfp = preemptible() ? GFP_NOIO : GFP_ATOMIC;
	struct mapping *map = kmalloc(sizeof(*map), gfp);
	unsigned long flags;
	void *pages;

	/* Memory registration needs the same offset in the page. */
	pages = alloc_pages_exact(offset_in_page(original) + size, gfp);
	if (!map || !pages) {
		if (pages)
			free_pages_exact(pages, offset_in_page(original) + size);
		kfree(map);
		return DMA_MAPPING_ERROR;
	}
	map->original = original;
	map->copy = memcpy(pages + offset_in_page(original), original, size);
	map->size = size;
	map->dir = dir;
	map->device_owns = true;

	spin_lock_irqsave(&mappings_lock, flags);
	rb_add(&map->node, &mappings, is_before);
	spin_unlock_irqrestore(&mappings_lock, flags);
	return (dma_addr_t)map->copy;
}

static void unmap_memory(struct device *dev, dma_addr_t addr, size_t size,
			 enum dma_data_direction dir, unsigned long attrs)
{
	struct mapping *map;
	unsigned long flags;

	spin_lock_irqsave(&mappings_lock, flags);
	map = find(addr, 1);
	if (map)
		rb_erase(&map->node, &mappings);
	spin_unlock_irqrestore(&mappings_lock, flags);
	/* ib_core has buffers for datagrams from before we came. */
	if (!map)
		return;

	WARN_ONCE(addr != (dma_addr_t)map->copy || size != map->size ||
			  dir != map->dir,
		  "an unmap does not match its mapping\n");
	if (map->dir != DMA_TO_DEVICE)
		memcpy(map->original, map->copy, map->size);
	free_pages_exact(PTR_ALIGN_DOWN(map->copy, PAGE_SIZE),
			 offset_in_page(map->copy) + map->size);
	kfree(map);
}

static void sync_memory(dma_addr_t addr, size_t size,
			enum dma_data_direction dir, bool for_device)
{
	struct mapping *map;
	unsigned long flags;

	spin_lock_irqsave(&mappings_lock, flags);
	map = find(addr, size);
	if (map)
		map->device_owns = for_device;
	spin_unlock_irqrestore(&mappings_lock, flags);
	if (WARN_ONCE(!map || dir != map->dir,
		      "a sync does not match a mapping\n"))
		return;

	if (for_device && dir != DMA_FROM_DEVICE)
		memcpy((void *)addr, map->original + ((void *)addr - map->copy),
		       size);
	if (!for_device && dir != DMA_TO_DEVICE)
		memcpy(map->original + ((void *)addr - map->copy), (void *)addr,
		       size);
}

static void sync_for_cpu(struct device *dev, dma_addr_t addr, size_t size,
			 enum dma_data_direction dir)
{
	sync_memory(addr, size, dir, false);
}

static void sync_for_device(struct device *dev, dma_addr_t addr, size_t size,
			    enum dma_data_direction dir)
{
	sync_memory(addr, size, dir, true);
}

#ifdef HAVE_MAP_PHYS
static dma_addr_t map_phys(struct device *dev, phys_addr_t phys, size_t size,
			   enum dma_data_direction dir, unsigned long attrs)
{
	return map_memory(phys_to_virt(phys), size, dir);
}
#else
static dma_addr_t map_page(struct device *dev, struct page *page,
			   unsigned long offset, size_t size,
			   enum dma_data_direction dir, unsigned long attrs)
{
	return map_memory(page_address(page) + offset, size, dir);
}
#endif

static void unmap_sg(struct device *dev, struct scatterlist *list, int count,
		     enum dma_data_direction dir, unsigned long attrs)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(list, sg, count, i)
		unmap_memory(dev, sg_dma_address(sg), sg->length, dir, attrs);
}

static int map_sg(struct device *dev, struct scatterlist *list, int count,
		  enum dma_data_direction dir, unsigned long attrs)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(list, sg, count, i) {
		sg_dma_address(sg) = map_memory(sg_virt(sg), sg->length, dir);
		sg_dma_len(sg) = sg->length;
		if (sg_dma_address(sg) == DMA_MAPPING_ERROR) {
			unmap_sg(dev, list, i, dir, attrs);
			return -ENOMEM;
		}
	}
	return count;
}

static const struct dma_map_ops strict_ops = {
#ifdef HAVE_MAP_PHYS
	.map_phys = map_phys,
	.unmap_phys = unmap_memory,
#else
	.map_page = map_page,
	.unmap_page = unmap_memory,
#endif
	.map_sg = map_sg,
	.unmap_sg = unmap_sg,
	.sync_single_for_cpu = sync_for_cpu,
	.sync_single_for_device = sync_for_device,
};

bool strict_dma_allows(dma_addr_t addr, size_t size, enum dma_data_direction dir)
{
	struct mapping *map;
	unsigned long flags;
	bool allowed;

	spin_lock_irqsave(&mappings_lock, flags);
	map = find(addr, size);
	allowed = map && map->device_owns &&
		  (map->dir == dir || map->dir == DMA_BIDIRECTIONAL);
	spin_unlock_irqrestore(&mappings_lock, flags);
	return allowed;
}
EXPORT_SYMBOL_GPL(strict_dma_allows);

bool strict_dma_is_mapped(dma_addr_t addr)
{
	unsigned long flags;
	bool mapped;

	spin_lock_irqsave(&mappings_lock, flags);
	mapped = find(addr, 1);
	spin_unlock_irqrestore(&mappings_lock, flags);
	return mapped;
}
EXPORT_SYMBOL_GPL(strict_dma_is_mapped);

struct device *strict_dma_start(void)
{
	static struct device_dma_parameters parameters = { .max_segment_size =
								   SZ_2G };
	struct device *dev = root_device_register(KBUILD_MODNAME);

	if (!IS_ERR(dev)) {
		dev->coherent_dma_mask = U64_MAX;
		dev->dma_mask = &dev->coherent_dma_mask;
		dev->dma_parms = &parameters;
		set_dma_ops(dev, &strict_ops);
	}
	return dev;
}
EXPORT_SYMBOL_GPL(strict_dma_start);

void strict_dma_stop(struct device *dev)
{
	WARN(!RB_EMPTY_ROOT(&mappings), "DMA mappings were left behind\n");
	root_device_unregister(dev);
}
EXPORT_SYMBOL_GPL(strict_dma_stop);

MODULE_DESCRIPTION("Strait: DMA through checked bounce buffers, for tests");
MODULE_LICENSE("GPL");
