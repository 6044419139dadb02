// SPDX-License-Identifier: GPL-2.0
/*
 * Memory regions and their keys. A DMA address is a kernel address, with or
 * without strict_dma.c. A key is a region's index, and a byte that its owner varies.
 */
#include <linux/mm.h>
#include <linux/xarray.h>

#include "../strict_dma.h"
#include "hca.h"

#define KEY_SHIFT 8
#define WRITES (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE)

/* A region leaves it under hca_mutex. */
static DEFINE_XARRAY_ALLOC(regions);
static u32 next_index;

static bool touch(u64 addr, void *bytes, u32 length, bool to_memory, bool mapped)
{
	enum dma_data_direction dir = to_memory ? DMA_FROM_DEVICE :
						  DMA_TO_DEVICE;
	void *memory = (void *)(uintptr_t)addr;

	if (mapped && hca->bounces && hca_switch(check_dma) &&
	    WARN_ONCE(!strict_dma_allows(addr, length, dir),
		      "the adapter may not %s this memory\n",
		      to_memory ? "write" : "read"))
		return false;

	if (to_memory)
		memcpy(memory, bytes, length);
	else
		memcpy(bytes, memory, length);
	return true;
}

static const struct hca_segment *segment_at(const struct hca_list *list,
					    u64 offset)
{
	u32 low = 0, high = list->count - 1;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (offset < list->segments[middle].end)
			high = middle;
		else
			low = middle + 1;
	}
	return &list->segments[low];
}

bool hca_list_copy(struct hca_mr *mr, const struct hca_list *list, u64 offset,
		   void *bytes, u32 length, bool to_memory)
{
	u64 size = hca_list_length(list);
	const struct hca_segment *segment;
	u32 part;

	if (offset >= size || length > size - offset)
		return false;

	for (segment = segment_at(list, offset); length; segment++) {
		u64 start = segment == list->segments ? 0 : segment[-1].end;

		part = min_t(u64, length, segment->end - offset);
		if (!touch(segment->addr + offset - start, bytes, part,
			   to_memory, !mr->pages))
			return false;
		offset += part;
		bytes += part;
		length -= part;
	}
	return true;
}

static struct hca_mr *find(struct hca_qp *qp, u32 key)
{
	struct hca_mr *mr = xa_load(&regions, key >> KEY_SHIFT);

	return mr && mr->ibmr.pd == qp->ibqp.pd ? mr : NULL;
}

/* Reads or writes as @access says, which is 0 for a local read. */
bool hca_copy(struct hca_qp *qp, u32 key, u64 addr, void *bytes, u32 length,
	      int access)
{
	bool to_memory = access & WRITES;
	struct hca_mr *mr;

	if (key == HCA_DMA_LKEY)
		return !qp->user && !(access & ~IB_ACCESS_LOCAL_WRITE) &&
		       touch(addr, bytes, length, to_memory, true);

	mr = find(qp, key);
	if (!mr || !mr->valid || mr->reg.key != key || access & ~mr->reg.access)
		return false;
	if (!mr->capacity)
		return touch(addr, bytes, length, to_memory, true);
	if (mr->block)
		return hca_signature_copy(mr, addr - mr->reg.iova, bytes,
					  length, to_memory);
	return hca_list_copy(mr, &mr->data, addr - mr->reg.iova, bytes, length,
			     to_memory);
}

enum ib_wc_status hca_copy_sges(struct hca_qp *qp, const struct ib_sge *sge,
				u32 count, u32 offset, void *bytes, u32 length,
				int access)
{
	for (; count && length; count--, sge++) {
		u32 part;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		part = min(length, sge->length - offset);
		if (!hca_copy(qp, sge->lkey, sge->addr + offset, bytes, part,
			      access))
			return IB_WC_LOC_PROT_ERR;
		offset = 0;
		bytes += part;
		length -= part;
	}
	return length ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS;
}

static bool is_fast(const struct hca_mr *mr)
{
	return mr && mr->capacity && !mr->pages;
}

static void take_over(struct hca_list *list, const struct hca_list *mapped)
{
	list->count = mapped->count;
	if (list->count)
		memcpy(list->segments, mapped->segments,
		       list->count * sizeof(*list->segments));
}

/* As in hardware, the lists are read only now, and a valid region is refused. */
bool hca_register(struct hca_qp *qp, const struct hca_registration *reg)
{
	struct hca_mr *mr = find(qp, reg->key);

	if (!is_fast(mr) || mr->valid)
		return false;
	mr->reg = *reg;
	take_over(&mr->data, &mr->mapped_data);
	take_over(&mr->meta, &mr->mapped_meta);
	mr->valid = true;
	return true;
}

bool hca_invalidate(struct hca_qp *qp, u32 key, bool remote)
{
	struct hca_mr *mr = find(qp, key);

	if (!is_fast(mr) || (remote && (!mr->valid || mr->reg.key != key)))
		return false;
	mr->valid = false;
	return true;
}

static void append(struct hca_list *list, u64 addr, u64 length)
{
	u64 end = hca_list_length(list) + length;

	list->segments[list->count++] = (struct hca_segment){ addr, end };
}

/* Takes the entries as they are, gaps and all. Return: how many. */
int hca_list_map(struct hca_list *list, u32 capacity, struct scatterlist *sgl,
		 int count, unsigned int *offset)
{
	unsigned int skip = offset ? *offset : 0;
	struct scatterlist *sg;
	int i;

	list->count = 0;
	for_each_sg(sgl, sg, min_t(u32, count, capacity), i) {
		append(list, sg_dma_address(sg) + skip, sg_dma_len(sg) - skip);
		skip = 0;
	}
	if (offset)
		*offset = skip;
	return list->count;
}

static int add_page(struct ib_mr *ibmr, u64 addr)
{
	struct hca_mr *mr = to_mr(ibmr);
	u64 skip = mr->mapped_data.count ? 0 : ibmr->iova - addr;

	if (mr->mapped_data.count == mr->capacity)
		return -ENOMEM;
	append(&mr->mapped_data, addr + skip, ibmr->page_size - skip);
	return 0;
}

static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
		     unsigned int *offset)
{
	struct hca_list *list = &to_mr(ibmr)->mapped_data;
	int mapped;

	if (ibmr->type == IB_MR_TYPE_SG_GAPS) {
		mapped = hca_list_map(list, to_mr(ibmr)->capacity, sg, count,
				      offset);
		ibmr->iova = list->segments[0].addr;
		ibmr->length = hca_list_length(list);
		return mapped;
	}

	list->count = 0;
	mapped = ib_sg_to_pages(ibmr, sg, count, offset, add_page);
	if (list->count)
		list->segments[list->count - 1].end = ibmr->length;
	return mapped;
}

static void free_mr(struct hca_mr *mr)
{
	kvfree(mr->data.segments);
	kvfree(mr->pages);
	kfree(mr->block);
	kfree(mr);
}

/* With a @capacity of 0 it stands for all memory. */
struct hca_mr *hca_mr_create(u32 capacity, bool integrity)
{
	struct xa_limit limit =
		XA_LIMIT((HCA_DMA_LKEY >> KEY_SHIFT) + 1, SZ_16M - 1);
	struct hca_segment *segments;
	struct hca_mr *mr;
	u32 index;

	if (READ_ONCE(hca->dead))
		return ERR_PTR(-EIO);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	segments = kvmalloc_array(capacity,
				  (integrity ? 4 : 2) * sizeof(*segments),
				  GFP_KERNEL);
	mr->capacity = capacity;
	mr->data.segments = segments;
	mr->mapped_data.segments = segments + capacity;
	if (integrity) {
		mr->meta.segments = segments + 2 * capacity;
		mr->mapped_meta.segments = segments + 3 * capacity;
		mr->block = kmalloc(HCA_MAX_SIGNED_BLOCK, GFP_KERNEL);
	}
	if (!segments || (integrity && !mr->block) ||
	    xa_alloc_cyclic(&regions, &index, mr, limit, &next_index,
			    GFP_KERNEL) < 0) {
		free_mr(mr);
		return ERR_PTR(-ENOMEM);
	}
	mr->ibmr.lkey = index << KEY_SHIFT;
	mr->ibmr.rkey = mr->ibmr.lkey;
	return mr;
}

static struct ib_mr *make_valid(struct hca_mr *mr, u64 iova, int access)
{
	mutex_lock(&hca_mutex);
	mr->reg.key = mr->ibmr.lkey;
	mr->reg.iova = iova;
	mr->reg.access = access;
	mr->valid = true;
	mutex_unlock(&hca_mutex);
	return &mr->ibmr;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			      u32 capacity)
{
	struct hca_mr *mr;

	if (!capacity || capacity > hca->profile->max_pages ||
	    (type != IB_MR_TYPE_MEM_REG &&
	     !(type == IB_MR_TYPE_SG_GAPS && hca->profile->gaps)))
		return ERR_PTR(-EINVAL);
	mr = hca_mr_create(capacity, false);
	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ibmr;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct hca_mr *mr = hca_mr_create(0, false);

	return IS_ERR(mr) ? ERR_CAST(mr) : make_valid(mr, 0, access);
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct hca_mr *mr = to_mr(ibmr);

	mutex_lock(&hca_mutex);
	xa_erase(&regions, ibmr->lkey >> KEY_SHIFT);
	mutex_unlock(&hca_mutex);
	if (mr->pages)
		unpin_user_pages_dirty_lock(mr->pages, mr->data.count,
					    mr->reg.access & WRITES);
	free_mr(mr);
	return 0;
}

/* Not by ib_umem_get(), whose bounce buffers would hide each write. */
static int pin(struct hca_mr *mr, u64 start, u64 length, int access)
{
	unsigned int flags = FOLL_LONGTERM | (access & WRITES ? FOLL_WRITE : 0);
	u64 skip = offset_in_page(start);
	int i, pinned;

	mr->pages = kvmalloc_array(mr->capacity, sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages)
		return -ENOMEM;
	pinned = pin_user_pages_fast(start - skip, mr->capacity, flags,
				     mr->pages);
	for (i = 0; i < pinned; i++, skip = 0)
		append(&mr->data, (uintptr_t)page_address(mr->pages[i]) + skip,
		       min(PAGE_SIZE - skip,
			   length - hca_list_length(&mr->data)));
	return pinned == mr->capacity ? 0 : -EFAULT;
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length,
				 u64 iova, int access,
#ifdef HAVE_DMAH
				 struct ib_dmah *dmah,
#endif
				 struct ib_udata *udata)
{
	struct hca_mr *mr;
	int err;

	if (!length || length > SZ_1G)
		return ERR_PTR(-EINVAL);
	mr = hca_mr_create(PFN_UP(offset_in_page(start) + length), false);
	if (IS_ERR(mr))
		return ERR_CAST(mr);
	err = pin(mr, start, length, access);
	if (!err)
		return make_valid(mr, iova, access);
	dereg_mr(&mr->ibmr, udata);
	return ERR_PTR(err);
}

const struct ib_device_ops hca_memory_ops = {
	.alloc_mr = alloc_mr,
	.get_dma_mr = get_dma_mr,
	.reg_user_mr = reg_user_mr,
	.dereg_mr = dereg_mr,
	.map_mr_sg = map_mr_sg,
};
