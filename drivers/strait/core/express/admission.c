// SPDX-License-Identifier: GPL-2.0
/*
 * Admission to the express lane, which takes a plain read or write straight to
 * its store. The lane never answers a doubtful command itself: whatever
 * is refused here goes to LIO untouched, and gets LIO's answer.
 */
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
		rw->lba = strait_cdb_lba(cdb, 10);
		rw->blocks = strait_cdb_blocks(cdb, 10);
		group_and_control = cdb[6] | cdb[9];
		break;
	case READ_12:
	case WRITE_12:
		rw->write = cdb[0] == WRITE_12;
		rw->lba = strait_cdb_lba(cdb, 12);
		rw->blocks = strait_cdb_blocks(cdb, 12);
		group_and_control = cdb[10] | cdb[11];
		break;
	case READ_16:
	case WRITE_16:
		rw->write = cdb[0] == WRITE_16;
		rw->lba = strait_cdb_lba(cdb, 16);
		rw->blocks = strait_cdb_blocks(cdb, 16);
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

	verdict = parse_cdb(req->cdb, rw);
	if (verdict)
		return verdict;
	if (req->task_attr != TCM_SIMPLE_TAG)
		return STRAIT_REFUSED_TASK_ATTRIBUTE;
	if (!req->length ||
	    req->dir != (rw->write ? DMA_TO_DEVICE : DMA_FROM_DEVICE))
		return STRAIT_REFUSED_LENGTH;
	return STRAIT_ADMITTED;
}

/* What a store cannot take, as of now. */
struct store_limits {
	u32 max_bytes;
	u32 misaligned; /* the bits that an offset or a length must not have */
};

/* What holds for every command of the run that @task is the first of. */
static enum strait_verdict start_run(struct strait_run *run,
				     const struct strait_task *task,
				     struct store_limits *limits)
{
	enum strait_verdict verdict;
	struct strait_store *store;

	/* It may still be in the worker, where LIO's own count misses it. */
	if (task->queue->nr_ordered)
		return STRAIT_REFUSED_ORDERING;
	verdict = strait_lio_find_lun(run, task);
	if (verdict)
		return verdict;
	if ((s64)run->nr_blocks < 0)
		return STRAIT_REFUSED_RANGE;

	store = to_store(run->backstore);
	*limits = (struct store_limits){ .max_bytes = U32_MAX };
	if (store->backend == STRAIT_BACKEND_IBLOCK)
		limits->misaligned =
			bdev_logical_block_size(store->disk.bdev) - 1;
	else if (store->backend == STRAIT_BACKEND_FILEIO)
		limits->max_bytes = store->file.fileio.max_bytes;
	/* A ramdisk can be told a new size, and gets no more pages by that. */
	else if (run->nr_blocks * run->block_size > store->ramdisk.size)
		return STRAIT_REFUSED_BACKSTORE;
	return STRAIT_ADMITTED;
}

/* What depends on the LUN and its store. */
static enum strait_verdict check_transfer(struct strait_io *io,
					  const struct read_write *rw,
					  const struct strait_run *run,
					  const struct store_limits *limits)
{
	u32 length = io->task->req.length;

	if (rw->write && run->read_only)
		return STRAIT_REFUSED_READ_ONLY;
	if (unlikely(rw->fua) && !strait_lio_takes_fua(run))
		return STRAIT_REFUSED_CDB_FLAGS;
	if ((u64)rw->blocks * run->block_size != length)
		return STRAIT_REFUSED_LENGTH;
	if (rw->lba >= run->nr_blocks || rw->blocks > run->nr_blocks - rw->lba)
		return STRAIT_REFUSED_RANGE;

	io->offset = rw->lba * run->block_size;
	io->fua = rw->write && rw->fua;
	if (length > limits->max_bytes ||
	    (io->offset | length) & limits->misaligned)
		return STRAIT_REFUSED_LIMITS;
	return STRAIT_ADMITTED;
}

/**
 * strait_express_admit() - decide whether commands take the express lane
 * @ios: a chain of commands of one queue whose data, if they write, is in
 * @verdict: set to %STRAIT_ADMITTED if LIO tracks them and they are ready for
 *	strait_express_submit(), or else to the first reason against it
 *
 * A refused command that LIO tracks nonetheless has been aborted meanwhile.
 *
 * Return: how many commands at the chain's start have that verdict; at least one.
 */
u32 strait_express_admit(struct strait_node *ios, enum strait_verdict *verdict)
{
	enum strait_verdict refusal = STRAIT_REFUSED_SHUT;
	struct store_limits limits = {};
	struct strait_run run;
	u32 count = 0;

	if (!READ_ONCE(strait_settings.express) || strait_lio_fault)
		ios = NULL;

	rcu_read_lock();
	for (; ios; ios = ios->next, count++) {
		struct strait_io *io = container_of(ios, struct strait_io, node);
		struct read_write rw;

		refusal = check_request(io->task, &rw);
		if (!refusal && !count)
			refusal = start_run(&run, io->task, &limits);
		if (!refusal)
			refusal = check_transfer(io, &rw, &run, &limits);
		if (refusal)
			break;
		strait_run_add(&run, io->task);
	}
	*verdict = count ? strait_lio_track(&run) : refusal;
	rcu_read_unlock();
	return count ?: 1;
}
