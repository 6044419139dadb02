/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The top layer: what users read and set, in /sys/kernel/strait and in the
 * module's parameters. Documentation/ABI describes all of it.
 *
 * Nothing here is on the data path. The layers below own their kobjects, and are
 * given the files to show in them. A file reads without its object's lock: the
 * object lasts as long as its folder, and what changes is read in one piece.
 */
#ifndef STRAIT_SYSFS_H
#define STRAIT_SYSFS_H

#include "../rdma/rdma.h"
#include "../session/session.h"

/* Complete after strait_sysfs_init(). */
extern struct strait_adapter_dirs strait_sysfs_adapter_dirs;
extern struct strait_session_dirs strait_sysfs_session_dirs;

int strait_sysfs_init(void);
void strait_sysfs_exit(void);

#endif /* STRAIT_SYSFS_H */
