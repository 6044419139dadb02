// SPDX-License-Identifier: GPL-2.0
/*
 * How long commands take, from their message to their reply. Reading the clock
 * is too dear for every day, so this hangs on the tracepoints while it is wanted.
 */
#include "internal.h"
#include "trace.h"

static u64 timing_since;

static void received(void *unused, const struct strait_cmd *cmd, u32 bytes)
{
	((struct strait_cmd *)cmd)->received_ns = ktime_get_ns();
}

static void responded(void *unused, const struct strait_cmd *cmd, u32 bytes)
{
	if (cmd->kind != STRAIT_KIND_SCSI ||
	    cmd->received_ns < READ_ONCE(timing_since))
		return;
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TIMED, 1);
	strait_count(&cmd->ch->stats, STRAIT_COUNT_TIMED_NS,
		     ktime_get_ns() - cmd->received_ns);
}

int strait_timing_start(void)
{
	int err = register_trace_strait_receive(received, NULL);

	if (err)
		return err;
	WRITE_ONCE(timing_since, ktime_get_ns());
	err = register_trace_strait_respond(responded, NULL);
	if (err)
		unregister_trace_strait_receive(received, NULL);
	return err;
}

void strait_timing_stop(void)
{
	unregister_trace_strait_respond(responded, NULL);
	unregister_trace_strait_receive(received, NULL);
	tracepoint_synchronize_unregister();
}
