// SPDX-License-Identifier: GPL-2.0
/* Allocates memory and maps it for an adapter, once for its whole life. */
#include "core.h"

/* Whole pages suit every disk, including those that send them to a socket. */
static void *alloc_memory(u32 size, int node)
{
	struct page *page;

	if (size < PAGE_SIZE)
		return kzalloc_node(size, GFP_KERNEL, node);

	page = alloc_pages_node(node,
				GFP_KERNEL | __GFP_ZERO | __GFP_COMP |
					__GFP_RETRY_MAYFAIL | __GFP_NOWARN,
				get_order(size));
	return page ? page_address(page) : NULL;
}

static void free_memory(void *vaddr, u32 size)
{
	if (size < PAGE_SIZE)
		kfree(vaddr);
	else
		free_pages((unsigned long)vaddr, get_order(size));
}

/* The memory is zeroed, and the caller's until it syncs it for the device. */
int strait_buffer_alloc(struct strait_buffer *buf, struct ib_device *ibdev,
			u32 size, enum dma_data_direction dir, int node)
{
	void *vaddr = alloc_memory(size, node);

	if (!vaddr)
		return -ENOMEM;

	buf->dma = ib_dma_map_single(ibdev, vaddr, size, dir);
	if (ib_dma_mapping_error(ibdev, buf->dma)) {
		free_memory(vaddr, size);
		return -ENOMEM;
	}
	ib_dma_sync_single_for_cpu(ibdev, buf->dma, size, dir);
	buf->vaddr = vaddr;
	buf->size = size;
	buf->next = NULL;
	return 0;
}

/* Accepts a zeroed @buf that was never allocated. */
void strait_buffer_free(struct strait_buffer *buf, struct ib_device *ibdev,
			enum dma_data_direction dir)
{
	if (!buf->vaddr)
		return;
	ib_dma_unmap_single(ibdev, buf->dma, buf->size, dir);
	free_memory(buf->vaddr, buf->size);
}
