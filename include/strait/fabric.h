/* SPDX-License-Identifier: GPL-2.0 */
/* What a protocol module needs to take the place of a kernel driver. */
#ifndef STRAIT_FABRIC_H
#define STRAIT_FABRIC_H

#include <linux/notifier.h>

struct target_core_fabric_ops;

/* Fills in the callbacks that carry commands; configfs is the caller's. */
void strait_fabric_complete_template(struct target_core_fabric_ops *ops);

/**
 * struct strait_conflict - a kernel driver that must not be loaded beside ours
 * @name: its module
 * @replacement: our module
 * @notifier: the core's
 */
struct strait_conflict {
	const char *name;
	const char *replacement;
	struct notifier_block notifier;
};

/* Keeps that driver from loading; -EBUSY and a log line if it is there. */
int strait_conflict_block(struct strait_conflict *conflict);
void strait_conflict_unblock(struct strait_conflict *conflict);

#endif /* STRAIT_FABRIC_H */
