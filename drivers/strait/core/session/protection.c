// SPDX-License-Identifier: GPL-2.0
/*
 * Commands whose data has T10-PI on the wire. They always go through LIO.
 *
 * A write's data is fetched before LIO sees it, so its shape is read from the CDB
 * here, and LIO's reading is compared with that later. A read sends its data
 * without the reply, as if it were FETCHING, since the adapter's verdict decides
 * the status.
 */
#include <scsi/scsi_common.h>
#include <scsi/scsi_proto.h>

#include "internal.h"

#define ASC_PROTECTION_CHECK_FAILED 0x10

static bool has_protect_field(u8 opcode)
{
	switch (opcode) {
	case READ_10:
	case READ_12:
	case READ_16:
	case WRITE_10:
	case WRITE_12:
	case WRITE_16:
	case WRITE_VERIFY:
	case WRITE_VERIFY_16:
		return true;
	default:
		return false;
	}
}

/* The values of that field are SBC's: 3 checks nothing, and those above 5 are reserved. */
static bool describe(struct strait_task *task)
{
	struct strait_protection *prot = &task->protection;
	const struct strait_request *req = &task->req;
	u8 protect = strait_cdb_protect(req->cdb);

	if (!protect || protect > 5 || !has_protect_field(req->cdb[0]))
		return false;

	*prot = (struct strait_protection){
		.lba = strait_cdb_lba(req->cdb, COMMAND_SIZE(req->cdb[0])),
		.blocks = strait_cdb_blocks(req->cdb, COMMAND_SIZE(req->cdb[0])),
	};
	if (!strait_lio_find_protection(task))
		return false;

	prot->to_initiator = req->dir == DMA_FROM_DEVICE;
	prot->check_guard = protect != 2 && protect != 3;
	prot->check_reference = prot->counts && protect != 3 && protect != 4;

	/* Adapters have no other block sizes. */
	return (prot->block_size == 512 || prot->block_size == SZ_4K) &&
	       prot->blocks && !req->immediate &&
	       req->length == (u64)prot->blocks *
				      (prot->block_size + STRAIT_TUPLE_SIZE);
}

/* What does not add up goes on as a plain command, and is refused on LIO's path. */
void strait_request_submit_protected(struct strait_request *req)
{
	struct strait_cmd *cmd = to_cmd(req);

	cmd->task.is_protected = describe(&cmd->task);
	strait_request_submit(req);
}
EXPORT_SYMBOL_GPL(strait_request_submit_protected);

static void report_bad_tag(struct strait_cmd *cmd)
{
	static const char *const names[] = {
		[STRAIT_BAD_GUARD] = "guard",
		[STRAIT_BAD_APPLICATION_TAG] = "application tag",
		[STRAIT_BAD_REFERENCE_TAG] = "reference tag",
	};
	const struct strait_protection *prot = &cmd->task.protection;
	struct strait_request *req = &cmd->task.req;

	pr_warn_ratelimited(
		"session %llu, LUN %llu: block %llu of a %s has a wrong %s\n",
		cmd->ch->session->id, req->lun, prot->bad_lba,
		prot->to_initiator ? "read" : "write", names[prot->bad]);
	strait_count(&cmd->ch->stats, STRAIT_COUNT_PROTECTION_ERRORS, 1);

	req->outcome = STRAIT_OUTCOME_STATUS;
	strait_task_set_sense(&cmd->task, prot->descriptor_sense,
			      ABORTED_COMMAND, ASC_PROTECTION_CHECK_FAILED,
			      prot->bad);
	strait_task_set_sense_lba(&cmd->task, prot->bad_lba);
}

/**
 * strait_protection_moved() - take the adapter's verdict on a command's data
 * @cmd: a protected command whose transfer is done
 *
 * Return: false if it is a write that may run, or that has been cancelled.
 */
bool strait_protection_moved(struct strait_cmd *cmd)
{
	const struct strait_protection *prot = &cmd->task.protection;

	cmd->transfer.protection = NULL;
	if (cmd->task.cancelled && !prot->to_initiator)
		return false;

	strait_count(&cmd->ch->stats, STRAIT_COUNT_PROTECTED, 1);
	if (prot->bad)
		report_bad_tag(cmd);
	else if (prot->to_initiator)
		strait_count(&cmd->ch->stats, STRAIT_COUNT_READ_BYTES,
			     cmd->task.req.length);
	return prot->bad || prot->to_initiator;
}
