/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lowest layer: plain types and module-wide objects that all the others use.
 *
 * The settings and the workqueues last as long as the module. Everything else
 * here belongs to whoever embeds it, and has no lock of its own.
 */
#ifndef STRAIT_BASE_H
#define STRAIT_BASE_H

#undef pr_fmt
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/workqueue.h>

#include "address.h"
#include "buffer.h"
#include "cdb.h"
#include "protection.h"
#include "queue.h"
#include "settings.h"
#include "stats.h"

/* Work items of one priority on one CPU share a thread, and so a wake-up. */
enum strait_priority {
	STRAIT_PRIORITY_NORMAL, /* that of LIO's own work items */
	STRAIT_PRIORITY_HIGH, /* for the express lane */
	STRAIT_NR_PRIORITIES,
};

struct strait_workqueues {
	/* For what blocks on behalf of a poller, on the poller's CPU. */
	struct workqueue_struct *io;
	/* For a poller's rounds, which must not queue behind what blocks. */
	struct workqueue_struct *poll;
};

extern struct strait_workqueues strait_workqueues[STRAIT_NR_PRIORITIES];
/* For what blocks and is rare: teardown and growing a pool. */
extern struct workqueue_struct *strait_control_wq;

int strait_workqueues_init(void);
void strait_workqueues_drain(void);
void strait_workqueues_exit(void);

#endif /* STRAIT_BASE_H */
