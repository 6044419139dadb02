// SPDX-License-Identifier: GPL-2.0
/*
 * T10-PI, as mlx5 does it. Memory has the blocks in one list and their tuples in
 * another, while the wire has each tuple after its block. Either side may be
 * without tuples. A bad block is transferred all the same, and only noted.
 */
#include <linux/crc-t10dif.h>
#include <linux/t10-pi.h>
#include <net/checksum.h>

#include "hca.h"

#define TUPLE_SIZE ((u32)sizeof(struct t10_pi_tuple))

static const struct ib_t10_dif_domain *dif_of(const struct ib_sig_domain *domain)
{
	return domain->sig_type == IB_SIG_TYPE_T10_DIF ? &domain->sig.dif : NULL;
}

static u32 block_size_of(const struct ib_sig_attrs *attrs)
{
	const struct ib_t10_dif_domain *dif = dif_of(&attrs->wire) ?:
						      dif_of(&attrs->mem);

	return dif ? dif->pi_interval : 0;
}

/* At the post. */
bool hca_signature_is_valid(const struct hca_mr *mr)
{
	const struct ib_sig_attrs *attrs = mr->ibmr.sig_attrs;
	u64 bytes = hca_list_length(&mr->mapped_data);
	u32 block_size = block_size_of(attrs);

	return (block_size == 512 || block_size == 4096) &&
	       !(bytes % block_size) &&
	       hca_list_length(&mr->mapped_meta) ==
		       (dif_of(&attrs->mem) ? bytes / block_size * TUPLE_SIZE :
					      0);
}

static __be16 guard_of(const struct ib_t10_dif_domain *dif, void *block)
{
	if (dif->bg_type == IB_T10DIF_CSUM)
		return (__force __be16)ip_compute_csum(block, dif->pi_interval);
	return cpu_to_be16(crc_t10dif(block, dif->pi_interval));
}

static struct t10_pi_tuple tuple_for(const struct ib_t10_dif_domain *dif,
				     void *block, u32 number)
{
	return (struct t10_pi_tuple){
		.guard_tag = guard_of(dif, block),
		.app_tag = cpu_to_be16(dif->app_tag),
		.ref_tag = cpu_to_be32(dif->ref_tag +
				       (dif->ref_remap ? number : 0)),
	};
}

/* The first stays until check_mr_status() takes it. */
static void note_error(struct hca_mr *mr, enum ib_sig_err_type type, u32 number,
		       u32 expected, u32 actual)
{
	u64 unit = block_size_of(&mr->reg.signature) + TUPLE_SIZE;

	spin_lock_irq(&hca_lock);
	if (!mr->status.fail_status)
		mr->status = (struct ib_mr_status){
			.fail_status = IB_MR_CHECK_SIG_STATUS,
			.sig_err = { type, expected, actual, number * unit,
				     mr->reg.key },
		};
	spin_unlock_irq(&hca_lock);
}

static void check(struct hca_mr *mr, const struct ib_t10_dif_domain *dif,
		  const struct t10_pi_tuple *got, u32 number)
{
	u8 mask = mr->reg.signature.check_mask;
	struct t10_pi_tuple wanted;

	if (dif->app_escape && got->app_tag == T10_PI_APP_ESCAPE &&
	    (!dif->ref_escape || got->ref_tag == T10_PI_REF_ESCAPE))
		return;

	wanted = tuple_for(dif, mr->block, number);
	if (mask & IB_SIG_CHECK_GUARD && got->guard_tag != wanted.guard_tag)
		note_error(mr, IB_SIG_BAD_GUARD, number,
			   be16_to_cpu(wanted.guard_tag),
			   be16_to_cpu(got->guard_tag));
	else if (mask & IB_SIG_CHECK_REFTAG && got->ref_tag != wanted.ref_tag)
		note_error(mr, IB_SIG_BAD_REFTAG, number,
			   be32_to_cpu(wanted.ref_tag),
			   be32_to_cpu(got->ref_tag));
	else if (mask & IB_SIG_CHECK_APPTAG &&
		 be16_to_cpu(got->app_tag ^ wanted.app_tag) &
			 dif->apptag_check_mask)
		note_error(mr, IB_SIG_BAD_APPTAG, number,
			   be16_to_cpu(wanted.app_tag),
			   be16_to_cpu(got->app_tag));
}

/* Turns the tuple of the block on its way from one side's into the other's. */
static void convert(struct hca_mr *mr, u32 number,
		    const struct ib_sig_domain *source,
		    const struct ib_sig_domain *sink)
{
	const struct ib_t10_dif_domain *from = dif_of(source),
				       *to = dif_of(sink);
	struct t10_pi_tuple *tuple =
		(void *)mr->block + block_size_of(&mr->reg.signature);

	hca->counters[HCA_SIGNED_BLOCKS]++;
	if (from)
		check(mr, from, tuple, number);
	if (to && !from)
		*tuple = tuple_for(to, mr->block, number);
	else if (to && to->bg_type != from->bg_type)
		tuple->guard_tag = guard_of(to, mr->block);
}

static bool move_block(struct hca_mr *mr, u32 number, bool to_memory)
{
	u32 size = block_size_of(&mr->reg.signature);

	return hca_list_copy(mr, &mr->data, (u64)number * size, mr->block, size,
			     to_memory) &&
	       (!mr->meta.count ||
		hca_list_copy(mr, &mr->meta, (u64)number * TUPLE_SIZE,
			      mr->block + size, TUPLE_SIZE, to_memory));
}

/* @offset counts the wire's bytes. Those that arrive come in order, and once. */
bool hca_signature_copy(struct hca_mr *mr, u64 offset, void *bytes, u32 length,
			bool to_memory)
{
	const struct ib_sig_attrs *attrs = &mr->reg.signature;
	u32 unit =
		block_size_of(attrs) + (dif_of(&attrs->wire) ? TUPLE_SIZE : 0);
	u32 part;

	for (; length; offset += part, bytes += part, length -= part) {
		u32 number = offset / unit, at = offset % unit;

		part = min(length, unit - at);
		if (!to_memory) {
			if (!move_block(mr, number, false))
				return false;
			convert(mr, number, &attrs->mem, &attrs->wire);
			memcpy(bytes, mr->block + at, part);
			continue;
		}

		memcpy(mr->block + at, bytes, part);
		if (at + part < unit)
			continue;
		convert(mr, number, &attrs->wire, &attrs->mem);
		if (!move_block(mr, number, true))
			return false;
	}
	return true;
}

static struct ib_mr *alloc_mr_integrity(struct ib_pd *pd, u32 data_entries,
					u32 meta_entries)
{
	u32 capacity = max(data_entries, meta_entries);
	struct hca_mr *mr;

	if (capacity > pd->device->attrs.max_pi_fast_reg_page_list_len)
		return ERR_PTR(-EINVAL);
	mr = hca_mr_create(capacity, true);
	return IS_ERR(mr) ? ERR_CAST(mr) : &mr->ibmr;
}

static int map_mr_sg_pi(struct ib_mr *ibmr, struct scatterlist *data,
			int data_count, unsigned int *data_offset,
			struct scatterlist *meta, int meta_count,
			unsigned int *meta_offset)
{
	struct hca_mr *mr = to_mr(ibmr);

	if (hca_list_map(&mr->mapped_data, mr->capacity, data, data_count,
			 data_offset) != data_count ||
	    hca_list_map(&mr->mapped_meta, mr->capacity, meta, meta_count,
			 meta_offset) != meta_count)
		return -ENOMEM;

	ibmr->iova = 0;
	ibmr->sig_attrs->meta_length = hca_list_length(&mr->mapped_meta);
	ibmr->length = hca_list_length(&mr->mapped_data) +
		       ibmr->sig_attrs->meta_length;
	return 0;
}

static int check_mr_status(struct ib_mr *ibmr, u32 mask,
			   struct ib_mr_status *status)
{
	struct hca_mr *mr = to_mr(ibmr);
	unsigned long flags;

	if (mask != IB_MR_CHECK_SIG_STATUS || !mr->block)
		return -EINVAL;
	spin_lock_irqsave(&hca_lock, flags);
	*status = mr->status;
	mr->status.fail_status = 0;
	spin_unlock_irqrestore(&hca_lock, flags);
	return 0;
}

const struct ib_device_ops hca_signature_ops = {
	.alloc_mr_integrity = alloc_mr_integrity,
	.map_mr_sg_pi = map_mr_sg_pi,
	.check_mr_status = check_mr_status,
};
