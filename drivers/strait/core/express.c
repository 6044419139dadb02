// SPDX-License-Identifier: GPL-2.0
/*
 * Admission to the express lane, which takes a plain read or write straight to
 * the block layer. The lane never answers a doubtful command itself: whatever
 * is refused here goes to LIO untouched, and gets LIO's answer.
 */
#include <linux/blkdev.h>
#include <linux/unaligned.h>
#include <scsi/scsi_proto.h>
#include <target/target_core_backend.h>

#include "core.h"

#define CDB_FUA 0x08

struct block_io {
	bool write;
	bool fua;
	u64 lba;
	u32 blocks;
};

static enum strait_verdict parse_cdb(const u8 *cdb, struct block_io *io)
{
	const u8 *group_and_control[2];

	switch (cdb[0]) {
	case READ_10:
	case WRITE_10:
		io->write = cdb[0] == WRITE_10;
		io->lba = get_unaligned_be32(cdb + 2);
		io->blocks = get_unaligned_be16(cdb + 7);
		group_and_control[0] = cdb + 6;
		group_and_control[1] = cdb + 9;
		break;
	case READ_12:
	case WRITE_12:
		io->write = cdb[0] == WRITE_12;
		io->lba = get_unaligned_be32(cdb + 2);
		io->blocks = get_unaligned_be32(cdb + 6);
		group_and_control[0] = cdb + 10;
		group_and_control[1] = cdb + 11;
		break;
	case READ_16:
	case WRITE_16:
		io->write = cdb[0] == WRITE_16;
		io->lba = get_unaligned_be64(cdb + 2);
		io->blocks = get_unaligned_be32(cdb + 10);
		group_and_control[0] = cdb + 14;
		group_and_control[1] = cdb + 15;
		break;
	default:
		return STRAIT_REFUSED_OPCODE;
	}

	io->fua = cdb[1] & CDB_FUA;
	if ((cdb[1] & ~CDB_FUA) | *group_and_control[0] | *group_and_control[1])
		return STRAIT_REFUSED_CDB_FLAGS;
	return STRAIT_ADMITTED;
}

/* What can be told from the request alone. */
static enum strait_verdict check_request(struct strait_cmd *cmd,
					 struct block_io *io)
{
	const struct strait_request *req = &cmd->req;
	enum strait_verdict verdict;

	if (!READ_ONCE(strait_settings.express))
		return STRAIT_REFUSED_SHUT;
	verdict = parse_cdb(req->cdb, io);
	if (verdict)
		return verdict;
	if (req->task_attr != TCM_SIMPLE_TAG)
		return STRAIT_REFUSED_TASK_ATTRIBUTE;
	if (!req->length ||
	    req->dir != (io->write ? DMA_TO_DEVICE : DMA_FROM_DEVICE))
		return STRAIT_REFUSED_LENGTH;
	/* It may still be in the worker, where LIO's own count misses it. */
	if (cmd->ch->nr_ordered_running)
		return STRAIT_REFUSED_ORDERING;
	return STRAIT_ADMITTED;
}

/* What depends on the backstore, whose LUN is pinned. */
static enum strait_verdict check_disk(struct strait_cmd *cmd,
				      const struct block_io *io)
{
	struct se_device *dev = cmd->se.se_dev;
	const struct se_dev_attrib *attrib = &dev->dev_attrib;
	u32 block_size = attrib->block_size;
	struct block_device *bdev;
	u64 last_lba, offset;

	if (unlikely(!strait_disk_describes(cmd->ch->last_disk, dev)))
		cmd->ch->last_disk = strait_disk_look_up(cmd->ch, dev);
	cmd->disk = cmd->ch->last_disk;
	if (!cmd->disk)
		return STRAIT_REFUSED_DISK_UNKNOWN;
	bdev = cmd->disk->bdev;
	if (!bdev)
		return STRAIT_REFUSED_BACKSTORE;

	if (attrib->pi_prot_type || cmd->ch->session->se_sess->sess_prot_type)
		return STRAIT_REFUSED_PROTECTION;
	/* LIO rejects FUA unless it has advertised it. */
	if (io->fua && !(attrib->emulate_fua_write && bdev_write_cache(bdev)))
		return STRAIT_REFUSED_CDB_FLAGS;
	if ((u64)io->blocks * block_size != cmd->req.length)
		return STRAIT_REFUSED_LENGTH;

	/* A disk that has shrunk to nothing reports a last block of -1. */
	last_lba = dev->transport->get_blocks(dev);
	if ((s64)last_lba < 0 || io->lba > last_lba ||
	    io->blocks - 1 > last_lba - io->lba)
		return STRAIT_REFUSED_RANGE;

	offset = io->lba * block_size;
	if (io->blocks > attrib->hw_max_sectors ||
	    (offset | cmd->req.length) & (bdev_logical_block_size(bdev) - 1))
		return STRAIT_REFUSED_LIMITS;

	cmd->sector = offset >> SECTOR_SHIFT;
	/* The write's flags mark it as direct I/O, which is not throttled. */
	cmd->opf = io->write ? REQ_OP_WRITE | REQ_SYNC | REQ_IDLE : REQ_OP_READ;
	/* The block layer turns this into a flush where a disk has no FUA. */
	if (io->write && io->fua)
		cmd->opf |= REQ_FUA;
	return STRAIT_ADMITTED;
}

/**
 * strait_express_try() - decide whether a command takes the express lane
 * @cmd: a command whose data, if it writes, is in
 *
 * Return: %STRAIT_ADMITTED if the command is on LIO's books and ready for
 * strait_disk_submit(), or else the first reason against it.
 */
enum strait_verdict strait_express_try(struct strait_cmd *cmd)
{
	enum strait_verdict verdict;
	struct se_dev_entry *deve;
	struct block_io io;

	verdict = check_request(cmd, &io);
	if (verdict)
		return verdict;

	rcu_read_lock();
	verdict = strait_books_pin_lun(cmd, &deve);
	if (!verdict) {
		verdict = check_disk(cmd, &io);
		if (!verdict)
			verdict = strait_books_enter(cmd, deve);
		if (verdict && !cmd->on_books)
			strait_books_unpin_lun(cmd);
	}
	rcu_read_unlock();
	return verdict;
}
