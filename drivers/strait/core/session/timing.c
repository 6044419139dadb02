// SPDX-License-Identifier: GPL-2.0
/*
 * How long commands take, from their message to their reply. Reading the clock
 * for each is too dear for every day, so this hangs on a tracepoint while it is
 * wanted.
 */
#include "internal.h"
#include "trace.h"

static void responded(void *unused, const struct strait_cmd *cmd, u32 bytes)
{
	if (cmd->kind != STRAIT_KIND_SCSI)
		return;
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TIMED, 1);
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TIMED_NS,
		     ktime_get_ns() - cmd->received_ns);
}

int strait_timing_start(void)
{
	return register_trace_strait_respond(responded, NULL);
}

void strait_timing_stop(void)
{
	unregister_trace_strait_respond(responded, NULL);
	tracepoint_synchronize_unregister();
}
