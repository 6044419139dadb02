// SPDX-License-Identifier: GPL-2.0
/* The module's parameters. The kernel runs one of these handlers at a time. */
#include <linux/module.h>

#include "internal.h"

#define MIN_POOL_MIB (STRAIT_MAX_TRANSFER / SZ_1M)
#define MAX_POOL_MIB 65536
/* As much as mlx5 takes. */
#define MAX_MODERATION 4095

static const struct {
	const char *name;
	struct strait_tuning tuning;
} presets[] = {
	{ "balanced", STRAIT_TUNING_BALANCED },
	{ "latency", { STRAIT_MODERATION_OFF, 16, 16, 1000, true } },
	{ "throughput", { STRAIT_MODERATION_FIXED, 32, 32, 0, false } },
};

const char *const strait_moderation_names[] = {
	[STRAIT_MODERATION_OFF] = "off",
	[STRAIT_MODERATION_FIXED] = "fixed",
	[STRAIT_MODERATION_ADAPTIVE] = "adaptive",
};

static int refuse(const struct kernel_param *kp, const char *value,
		  const char *accepted)
{
	pr_err("%s must be %s, not '%*pE'\n", kp->name, accepted,
	       (int)min_t(size_t, strcspn(value, "\n"), 64), value);
	return -EINVAL;
}

struct number {
	unsigned int *value;
	unsigned int lowest;
	unsigned int highest;
	void (*changed)(void); /* optional */
};

static int set_number(const char *value, const struct kernel_param *kp)
{
	const struct number *number = kp->arg;
	unsigned int parsed;
	char accepted[48];

	if (kstrtouint(value, 0, &parsed) || parsed < number->lowest ||
	    parsed > number->highest) {
		snprintf(accepted, sizeof(accepted), "a number from %u to %u",
			 number->lowest, number->highest);
		return refuse(kp, value, accepted);
	}

	WRITE_ONCE(*number->value, parsed);
	if (number->changed)
		number->changed();
	return 0;
}

static int get_number(char *buffer, const struct kernel_param *kp)
{
	const struct number *number = kp->arg;

	return sysfs_emit(buffer, "%u\n", *number->value);
}

/* Defines a parameter for the field of that name. */
#define NUMBER(name, group, ...)                                             \
	static struct number name##_number = { &(group).name, __VA_ARGS__ }; \
	module_param_call(name, set_number, get_number, &name##_number, 0644)
#define SETTING(name, ...) NUMBER(name, strait_settings, __VA_ARGS__)
#define TUNING(name, ...) NUMBER(name, strait_settings.tuning, __VA_ARGS__)

static int set_moderation(const char *value, const struct kernel_param *kp)
{
	int mode = sysfs_match_string(strait_moderation_names, value);

	if (mode < 0)
		return refuse(kp, value, "off, fixed or adaptive");
	WRITE_ONCE(strait_settings.tuning.moderation, mode);
	strait_adapters_moderate();
	return 0;
}

static int get_moderation(char *buffer, const struct kernel_param *kp)
{
	enum strait_moderation mode = strait_settings.tuning.moderation;

	return sysfs_emit(buffer, "%s\n", strait_moderation_names[mode]);
}

static int set_preset(const char *value, const struct kernel_param *kp)
{
	struct strait_tuning *now = &strait_settings.tuning;
	int i;

	for (i = 0; i < ARRAY_SIZE(presets); i++) {
		const struct strait_tuning *new = &presets[i].tuning;

		if (!sysfs_streq(value, presets[i].name))
			continue;
		WRITE_ONCE(now->moderation, new->moderation);
		WRITE_ONCE(now->moderation_count, new->moderation_count);
		WRITE_ONCE(now->moderation_us, new->moderation_us);
		WRITE_ONCE(now->busy_poll_us, new->busy_poll_us);
		WRITE_ONCE(now->poll_disks, new->poll_disks);
		strait_adapters_moderate();
		return 0;
	}
	return refuse(kp, value, "balanced, latency or throughput");
}

static bool is_in_force(const struct strait_tuning *tuning)
{
	const struct strait_tuning *now = &strait_settings.tuning;

	return now->moderation == tuning->moderation &&
	       now->moderation_count == tuning->moderation_count &&
	       now->moderation_us == tuning->moderation_us &&
	       now->busy_poll_us == tuning->busy_poll_us &&
	       now->poll_disks == tuning->poll_disks;
}

static int get_preset(char *buffer, const struct kernel_param *kp)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(presets); i++)
		if (is_in_force(&presets[i].tuning))
			return sysfs_emit(buffer, "%s\n", presets[i].name);
	return sysfs_emit(buffer, "custom\n");
}

static int set_cpus(const char *value, const struct kernel_param *kp)
{
	cpumask_var_t cpus;
	int err = 0;

	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	if (cpulist_parse(value, cpus) || strait_placement_restrict(cpus))
		err = refuse(kp, value,
			     "empty, or a list like 0-3,8 with a CPU that is online");
	free_cpumask_var(cpus);
	return err;
}

static int get_cpus(char *buffer, const struct kernel_param *kp)
{
	return strait_placement_show(buffer);
}

static bool timing;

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
		err = strait_timing_start();
	else
		strait_timing_stop();
	if (!err)
		timing = wanted;
	return err;
}

void strait_parameters_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	if (timing)
		strait_timing_stop();
	kernel_param_unlock(THIS_MODULE);
}

module_param_named(express, strait_settings.express, bool, 0644);
MODULE_PARM_DESC(express,
		 "Use the express lane (default: if LIO is as Strait knows it)");
module_param_named(batch, strait_settings.batch, bool, 0644);
MODULE_PARM_DESC(batch, "Post and submit by the batch (default: Y)");
module_param_named(inline_sends, strait_settings.inline_sends, bool, 0644);
MODULE_PARM_DESC(inline_sends, "Send short replies inline (default: Y)");
module_param_named(unsignalled_sends, strait_settings.unsignalled_sends, bool,
		   0644);
MODULE_PARM_DESC(unsignalled_sends, "Signal only some sends (default: Y)");
module_param_named(rdma_rw, strait_settings.rdma_rw, bool, 0644);
MODULE_PARM_DESC(rdma_rw, "New channels transfer by rdma_rw (default: N)");
SETTING(max_send_queue, STRAIT_MIN_SEND_QUEUE, STRAIT_MAX_SEND_QUEUE);
MODULE_PARM_DESC(max_send_queue, "Send queue of new channels (default: 510)");
SETTING(pool_mib, MIN_POOL_MIB, MAX_POOL_MIB);
MODULE_PARM_DESC(pool_mib, "Buffer pool limit per adapter (default: 256)");
SETTING(min_free_mib, 0, SZ_16M);
MODULE_PARM_DESC(min_free_mib, "Memory that logins leave free (default: 128)");
SETTING(stuck_seconds, 1, 3600);
MODULE_PARM_DESC(stuck_seconds, "When a command counts as stuck (default: 10)");
SETTING(idle_probe_seconds, 0, 3600);
MODULE_PARM_DESC(idle_probe_seconds,
		 "When an idle SRP channel is probed, or 0 (default: 60)");
SETTING(idle_shrink_seconds, 0, 3600);
MODULE_PARM_DESC(idle_shrink_seconds,
		 "When an idle channel frees its commands, or 0 (default: 60)");

module_param_call(cpus, set_cpus, get_cpus, NULL, 0644);
MODULE_PARM_DESC(cpus, "CPUs to run on (default: all that are not isolated)");
module_param_call(preset, set_preset, get_preset, NULL, 0644);
MODULE_PARM_DESC(preset, "balanced (the default), latency or throughput");
module_param_call(moderation, set_moderation, get_moderation, NULL, 0644);
MODULE_PARM_DESC(moderation, "off, fixed or adaptive (the default)");
TUNING(moderation_count, 1, MAX_MODERATION, strait_adapters_moderate);
MODULE_PARM_DESC(moderation_count, "Completions per interrupt (default: 16)");
TUNING(moderation_us, 1, MAX_MODERATION, strait_adapters_moderate);
MODULE_PARM_DESC(moderation_us, "Longest delay of an interrupt (default: 16)");
TUNING(busy_poll_us, 0, USEC_PER_SEC);
MODULE_PARM_DESC(busy_poll_us, "Poll so long after a completion (default: 0)");
module_param_named(poll_disks, strait_settings.tuning.poll_disks, bool, 0644);
MODULE_PARM_DESC(poll_disks, "Use disks' poll queues (default: N)");
module_param_call(timing, set_timing, param_get_bool, &timing, 0644);
MODULE_PARM_DESC(timing,
		 "Time commands, once the module is loaded (default: N)");
