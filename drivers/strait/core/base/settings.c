// SPDX-License-Identifier: GPL-2.0
/* The defaults of the module's parameters. sysfs/parameters.c changes them. */
#include "base.h"

struct strait_settings strait_settings __read_mostly = {
	.express = STRAIT_LIO_IS_KNOWN,
	.batch = true,
	.inline_sends = true,
	.unsignalled_sends = true,
	.pool_mib = 256,
	.min_free_mib = 128,
	.max_send_queue = STRAIT_MAX_SEND_QUEUE,
	.stuck_seconds = 10,
	.idle_probe_seconds = 60,
	.idle_shrink_seconds = 60,
	.tuning = STRAIT_TUNING_BALANCED,
};
