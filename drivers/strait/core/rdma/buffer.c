// SPDX-License-Identifier: GPL-2.0
/* Allocates memory and maps it for an adapter, once for its whole life. */
#include "internal.h"

static atomic_long_t reserved;

/* Whole pages suit every disk, including those that send them to a socket. */
static void *alloc_memory(u32 size, int node)
{
	struct page *page;

	if (size < PAGE_SIZE)
		return kzalloc_node(size, STRAIT_GFP, node);

	page = alloc_pages_node(node, STRAIT_GFP | __GFP_ZERO | __GFP_COMP,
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

/* What a buffer of @size takes from the machine. */
size_t strait_buffer_memory(u32 size)
{
	return size ? roundup_pow_of_two(size) : 0;
}

/* Adds to what channels are owed and have not allocated. @bytes may be negative. */
void strait_memory_reserve(long bytes)
{
	atomic_long_add(bytes, &reserved);
}

/*
 * The kernel would sooner kill a process than fail a small allocation, such as
 * the adapter driver's. So a login asks first whether @bytes can be spared. A
 * @reconnect takes back what it had, and so need not leave min_free_mib, nor what
 * is reserved.
 */
int strait_memory_check(size_t bytes, bool reconnect)
{
	unsigned int min_free_mib = READ_ONCE(strait_settings.min_free_mib);
	size_t available = (size_t)si_mem_available() << PAGE_SHIFT;

	if (!reconnect)
		available -=
			min_t(size_t, available, atomic_long_read(&reserved));
	if (available >= bytes + (reconnect ? 0 : (size_t)min_free_mib * SZ_1M))
		return 0;

	pr_warn_ratelimited(
		"no memory for a login: it needs %zu KiB, %zu MiB are available, and min_free_mib is %u\n",
		bytes / SZ_1K, available / SZ_1M, min_free_mib);
	return -ENOMEM;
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
