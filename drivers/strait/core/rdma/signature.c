// SPDX-License-Identifier: GPL-2.0
/*
 * Transfers with T10-PI. Each piece goes through a signature region, in which the
 * adapter checks the tuples, and moves them between their blocks and their own list.
 */
#include <rdma/mr_pool.h>

#include "batch.h"
#include "compat-kernel.h"

/* Whole blocks, in as many chunks as a slot can list. */
#define PIECE_BYTES (STRAIT_MAX_SGE * STRAIT_CHUNK_SIZE)

bool strait_link_offers_protection(const struct strait_link *link)
{
	return compat_offers_signatures(link->ibdev);
}
EXPORT_SYMBOL_GPL(strait_link_offers_protection);

/* Most channels never need the regions, so only a login that does makes them. */
int strait_signatures_alloc(struct strait_qp *qp)
{
	/* rdma_rw has made them along with the queue pair. */
	if (qp->sq.via_rw)
		return 0;

	return strait_send_alloc_slots(qp) ?:
		       ib_mr_pool_init(qp->ibqp, &qp->ibqp->sig_mrs, RW_SLOTS,
				       IB_MR_TYPE_INTEGRITY,
				       PIECE_BYTES / SZ_4K, TUPLE_ENTRIES);
}

/* Return: the entries that @bytes from @offset on in the chain take. */
static u32 list_bytes(struct scatterlist *sg, u32 room,
		      const struct strait_buffer *buf, u32 offset, u32 bytes)
{
	u32 count = 0, part;

	buf = strait_buffer_at(buf, &offset);
	sg_init_table(sg, room);
	for (; bytes; bytes -= part, offset = 0, buf = buf->next) {
		part = min(bytes, buf->size - offset);
		sg_set_buf(&sg[count++], buf->vaddr + offset, part);
	}
	sg_mark_end(&sg[count - 1]);
	return count;
}

/* Both sides have the same tuples, so they pass through as they are. */
static void describe(struct ib_sig_attrs *attrs,
		     const struct strait_protection *prot, u64 lba)
{
	memset(attrs, 0, sizeof(*attrs));
	attrs->wire.sig_type = IB_SIG_TYPE_T10_DIF;
	attrs->wire.sig.dif = (struct ib_t10_dif_domain){
		.bg_type = IB_T10DIF_CRC,
		.pi_interval = prot->block_size,
		.ref_tag = prot->counts ? lower_32_bits(lba) : U32_MAX,
		.ref_remap = prot->counts,
		.app_escape = true,
		.ref_escape = !prot->counts,
		.apptag_check_mask = U16_MAX,
	};
	attrs->mem = attrs->wire;
	if (prot->check_guard)
		attrs->check_mask |= IB_SIG_CHECK_GUARD;
	if (prot->check_reference)
		attrs->check_mask |= IB_SIG_CHECK_REFTAG;
}

static void add_piece(struct strait_batch *b, struct strait_transfer *transfer)
{
	struct strait_protection *prot = transfer->protection;
	u32 total = strait_protected_bytes(prot);
	u32 offset = total - transfer->cursor.left;
	u32 bytes = min_t(u32, transfer->cursor.left, PIECE_BYTES);
	u32 first = offset / prot->block_size, blocks = bytes / prot->block_size;
	struct strait_rw_slot *slot = next_rw_slot(&b->qp->sq);
	struct ib_sig_attrs attrs;
	int ret;

	slot->protection = prot;
	slot->lba = prot->lba + first;
	slot->dir = prot->to_initiator ? DMA_TO_DEVICE : DMA_FROM_DEVICE;
	slot->nr_sg = list_bytes(slot->sg, STRAIT_MAX_SGE, transfer->data,
				 offset, bytes);
	slot->nr_tuples_sg = list_bytes(slot->tuples_sg, TUPLE_ENTRIES,
					transfer->data,
					total + first * STRAIT_TUPLE_SIZE,
					blocks * STRAIT_TUPLE_SIZE);
	describe(&attrs, prot, slot->lba);
	transfer->cursor.left -= bytes;

	ret = rdma_rw_ctx_signature_init(&slot->ctx, b->qp->ibqp,
					 b->qp->link.port_num, slot->sg,
					 slot->nr_sg, slot->tuples_sg,
					 slot->nr_tuples_sg, &attrs,
					 transfer->extents->addr + offset +
						 first * STRAIT_TUPLE_SIZE,
					 transfer->extents->key, slot->dir);
	if (ret < 0)
		b->err = ret;
	else
		strait_batch_add_rw_slot(b, slot, bytes);
}

/* Return: whether the whole transfer has been built. */
bool strait_batch_add_signed(struct strait_batch *b,
			     struct strait_transfer *transfer)
{
	struct strait_send_queue *sq = &b->qp->sq;

	while (transfer->cursor.left) {
		if (b->err || !window_is_open(sq) || !room_for_rw_slot(sq))
			return false;
		add_piece(b, transfer);
	}
	return !b->err;
}

static enum strait_bad_tag bad_tag(enum ib_sig_err_type type)
{
	switch (type) {
	case IB_SIG_BAD_REFTAG:
		return STRAIT_BAD_REFERENCE_TAG;
	case IB_SIG_BAD_APPTAG:
		return STRAIT_BAD_APPLICATION_TAG;
	default:
		return STRAIT_BAD_GUARD;
	}
}

/* Frees the slot of a piece that the adapter is done with, and takes its verdict. */
void strait_signature_retire(struct strait_qp *qp, struct strait_rw_slot *slot)
{
	struct strait_protection *prot = slot->protection;
	struct ib_mr_status status = {};

	/* Blocks that nobody has vouched for must not count as good. */
	if (ib_check_mr_status(slot->ctx.reg->mr, IB_MR_CHECK_SIG_STATUS,
			       &status))
		status.fail_status = IB_MR_CHECK_SIG_STATUS;
	if (status.fail_status & IB_MR_CHECK_SIG_STATUS && !prot->bad) {
		prot->bad = bad_tag(status.sig_err.err_type);
		prot->bad_lba = slot->lba +
				div_u64(status.sig_err.sig_err_offset,
					prot->block_size + STRAIT_TUPLE_SIZE);
	}

	rdma_rw_ctx_destroy_signature(&slot->ctx, qp->ibqp, qp->link.port_num,
				      slot->sg, slot->nr_sg, slot->tuples_sg,
				      slot->nr_tuples_sg, slot->dir);
	slot->protection = NULL;
}
