/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the LIO layer share. */
#ifndef STRAIT_LIO_INTERNAL_H
#define STRAIT_LIO_INTERNAL_H

#include <scsi/scsi_proto.h>
#include <target/target_core_fabric.h>

#include "lio.h"

/* fabric.c */
extern const struct target_core_fabric_ops strait_task_ops;

/* insides.c */
struct strait_backstore *strait_lio_examine(struct strait_task *task);
bool strait_lio_needs_long_lbas(struct se_device *dev);

/* locks.c */
bool strait_lio_reservations_allow(const struct strait_run *run);
void strait_lio_guard_tmf(struct se_cmd *se);
void strait_lio_guard_locks(struct strait_task *task);
void strait_lio_await_compare_and_write(struct se_device *dev);

/* selftest.c */
const char *strait_lio_selftest(void);

/* tracking.c */
void strait_lio_release_ordering(struct se_cmd *se);
bool strait_lio_hide(struct se_cmd *se);

#define SPC_PREEMPT_AND_ABORT 0x05

#define for_each_in_run(task, run) \
	llist_for_each_entry(task, (run)->first, node)

static inline struct strait_task *from_se(struct se_cmd *se)
{
	return container_of(se, struct strait_task, se);
}

static inline bool is_write(const struct strait_task *task)
{
	return task->req.dir == DMA_TO_DEVICE;
}

/* For a command that LIO has parsed. */
static inline bool writes_blocks(const struct se_cmd *se)
{
	return se->data_direction == DMA_TO_DEVICE &&
	       (se->se_cmd_flags & (SCF_SCSI_DATA_CDB | SCF_FUA));
}

static inline bool is_preempt_and_abort(const struct strait_task *task)
{
	return task->req.cdb[0] == PERSISTENT_RESERVE_OUT &&
	       (task->req.cdb[1] & 0x1f) == SPC_PREEMPT_AND_ABORT;
}

#endif /* STRAIT_LIO_INTERNAL_H */
