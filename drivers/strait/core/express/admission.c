// SPDX-License-Identifier: GPL-2.0
/*
 * Admission to the express lane, which takes a plain read or write straight to
 * the block layer. The lane never answers a doubtful command itself: whatever
 * is refused here goes to LIO untouched, and gets LIO's answer.
 */
#include <linux/unaligned.h>
#include <scsi/scsi_proto.h>

#include "internal.h"

#define CDB_FUA 0x08

struct read_write {
	bool write;
	bool fua;
	u64 lba;
	u32 blocks;
};

static enum strait_verdict parse_cdb(const u8 *cdb, struct read_write *rw)
{
	u8 group_and_control;

	switch (cdb[0]) {
	case READ_10:
	case WRITE_10:
		rw->write = cdb[0] == WRITE_10;
		rw->lba = get_unaligned_be32(cdb + 2);
		rw->blocks = get_unaligned_be16(cdb + 7);
		group_and_control = cdb[6] | cdb[9];
		break;
	case READ_12:
	case WRITE_12:
		rw->write = cdb[0] == WRITE_12;
		rw->lba = get_unaligned_be32(cdb + 2);
		rw->blocks = get_unaligned_be32(cdb + 6);
		group_and_control = cdb[10] | cdb[11];
		break;
	case READ_16:
	case WRITE_16:
		rw->write = cdb[0] == WRITE_16;
		rw->lba = get_unaligned_be64(cdb + 2);
		rw->blocks = get_unaligned_be32(cdb + 10);
		group_and_control = cdb[14] | cdb[15];
		break;
	default:
		return STRAIT_REFUSED_OPCODE;
	}

	rw->fua = cdb[1] & CDB_FUA;
	if ((cdb[1] & ~CDB_FUA) | group_and_control)
		return STRAIT_REFUSED_CDB_FLAGS;
	return STRAIT_ADMITTED;
}

/* What can be told from the request alone. */
static enum strait_verdict check_request(struct strait_task *task,
					 struct read_write *rw)
{
	const struct strait_request *req = &task->req;
	enum strait_verdict verdict;

	if (!READ_ONCE(strait_settings.express))
		return STRAIT_REFUSED_SHUT;
	verdict = parse_cdb(req->cdb, rw);
	if (verdict)
		return verdict;
	if (req->task_attr != TCM_SIMPLE_TAG)
		return STRAIT_REFUSED_TASK_ATTRIBUTE;
	if (!req->length ||
	    req->dir != (rw->write ? DMA_TO_DEVICE : DMA_FROM_DEVICE))
		return STRAIT_REFUSED_LENGTH;
	/* It may still be in the worker, where LIO's own count misses it. */
	if (task->queue->nr_ordered)
		return STRAIT_REFUSED_ORDERING;
	return STRAIT_ADMITTED;
}

/* What depends on the backstore, whose LUN is pinned. */
static enum strait_verdict check_disk(struct strait_io *io,
				      const struct strait_task *task,
				      const struct read_write *rw)
{
	struct strait_backstore *backstore = task->backstore;
	struct strait_disk *disk = to_disk(backstore);
	u64 last_lba = backstore->last_lba, offset;
	u32 length = task->req.length;

	/* LIO rejects FUA unless it has advertised it. */
	if (rw->fua && !(backstore->takes_fua && bdev_write_cache(disk->bdev)))
		return STRAIT_REFUSED_CDB_FLAGS;
	if ((u64)rw->blocks * backstore->block_size != length)
		return STRAIT_REFUSED_LENGTH;
	if ((s64)last_lba < 0 || rw->lba > last_lba ||
	    rw->blocks - 1 > last_lba - rw->lba)
		return STRAIT_REFUSED_RANGE;

	offset = rw->lba * backstore->block_size;
	if (rw->blocks > backstore->max_blocks ||
	    (offset | length) & (bdev_logical_block_size(disk->bdev) - 1))
		return STRAIT_REFUSED_LIMITS;

	io->disk = disk;
	io->sector = offset >> SECTOR_SHIFT;
	/* The write's flags mark it as direct I/O, which is not throttled. */
	io->opf = rw->write ? REQ_OP_WRITE | REQ_SYNC | REQ_IDLE : REQ_OP_READ;
	/* The block layer turns this into a flush where a disk has no FUA. */
	if (rw->write && rw->fua)
		io->opf |= REQ_FUA;
	return STRAIT_ADMITTED;
}

/**
 * strait_express_admit() - decide whether a command takes the express lane
 * @io: of a command whose data, if it writes, is in
 *
 * A refused command that LIO tracks nonetheless has been aborted meanwhile.
 *
 * Return: %STRAIT_ADMITTED if LIO tracks the command and it is ready for
 * strait_express_submit(), or else the first reason against it.
 */
enum strait_verdict strait_express_admit(struct strait_io *io)
{
	struct strait_task *task = io->task;
	enum strait_verdict verdict;
	struct read_write rw;

	verdict = check_request(task, &rw);
	if (verdict)
		return verdict;

	rcu_read_lock();
	verdict = strait_lio_pin_lun(task);
	if (!verdict) {
		verdict = check_disk(io, task, &rw) ?: strait_lio_track(task);
		if (verdict && !task->tracked)
			strait_lio_unpin_lun(task);
	}
	rcu_read_unlock();
	return verdict;
}
