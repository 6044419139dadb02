// SPDX-License-Identifier: GPL-2.0
/*
 * How long commands take, from their message to their reply. Reading the clock
 * is too dear for every day, so this hangs on the tracepoints while it is wanted.
 */
#include <linux/module.h>

#include "core.h"
#include "trace.h"

static bool timing; /* under the kernel's lock for parameters */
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
	strait_count(cmd->ch, STRAIT_COUNT_TIMED, 1);
	strait_count(cmd->ch, STRAIT_COUNT_TIMED_NS,
		     ktime_get_ns() - cmd->received_ns);
}

static int start(void)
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

static void stop(void)
{
	unregister_trace_strait_respond(responded, NULL);
	unregister_trace_strait_receive(received, NULL);
	tracepoint_synchronize_unregister();
}

/* Not as an option to modprobe, where a failed load would leave it behind. */
static int set_timing(const char *value, const struct kernel_param *kp)
{
	bool wanted;
	int err = kstrtobool(value, &wanted);

	if (err || wanted == timing)
		return err;
	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;

	if (wanted)
		err = start();
	else
		stop();
	if (!err)
		timing = wanted;
	return err;
}

module_param_call(timing, set_timing, param_get_bool, &timing, 0644);
MODULE_PARM_DESC(timing,
		 "Time commands, once the module is loaded (default: N)");

void strait_timing_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	if (timing)
		stop();
	kernel_param_unlock(THIS_MODULE);
}
