/* SPDX-License-Identifier: GPL-2.0 */
/* What only the files of the LIO layer share. */
#ifndef STRAIT_LIO_INTERNAL_H
#define STRAIT_LIO_INTERNAL_H

#include <target/target_core_fabric.h>

#include "lio.h"

/* fabric.c */
extern const struct target_core_fabric_ops strait_task_ops;

/* insides.c */
struct strait_backstore *strait_lio_examine(struct strait_lio_queue *queue,
					    struct se_device *dev);
bool strait_lio_needs_long_lbas(struct se_device *dev);
void strait_lio_release_ordering(struct se_cmd *se);

#endif /* STRAIT_LIO_INTERNAL_H */
