/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. Documentation/ABI describes each. */
#ifndef STRAIT_SETTINGS_H
#define STRAIT_SETTINGS_H

#include <linux/types.h>

/* Two work requests for every command, twice over; more would only be memory. */
#define STRAIT_MAX_SEND_QUEUE 510
#define STRAIT_MIN_SEND_QUEUE 8

/* See compat/members-lane. */
#define STRAIT_LIO_IS_KNOWN (sizeof(STRAIT_UNKNOWN_TO_LANE) == 1)

enum strait_moderation {
	STRAIT_MODERATION_OFF,
	STRAIT_MODERATION_FIXED,
	STRAIT_MODERATION_ADAPTIVE,
};

/* What a preset sets. */
struct strait_tuning {
	enum strait_moderation moderation;
	unsigned int moderation_count;
	unsigned int moderation_us;
	unsigned int busy_poll_us;
	bool poll_disks;
};

#define STRAIT_TUNING_BALANCED { STRAIT_MODERATION_ADAPTIVE, 16, 16, 0, false }

/* Any of these may change at any time. */
struct strait_settings {
	bool express;
	bool batch;
	bool inline_sends;
	bool unsignalled_sends;
	bool rdma_rw;
	unsigned int pool_mib;
	unsigned int min_free_mib;
	unsigned int max_send_queue;
	unsigned int stuck_seconds;
	unsigned int idle_probe_seconds;
	unsigned int idle_shrink_seconds;
	struct strait_tuning tuning;
};

extern struct strait_settings strait_settings;

#endif /* STRAIT_SETTINGS_H */
