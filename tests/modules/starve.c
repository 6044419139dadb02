// SPDX-License-Identifier: GPL-2.0
/*
 * Makes Strait's allocations fail, one place at a time, through the hooks of the
 * kernel's fault injection. A place is the frames that Strait has on the stack,
 * so a helper counts once for each of its callers, and a loop only once.
 *
 * After "armed" is set, the first place that has never failed does, and keeps
 * failing for a while, so that no fallback hides it. "place" then names it.
 */
#include <linux/jhash.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

#define FRAMES 24
#define MAX_PLACES 1024
/* A mempool tries for ever. */
#define FAILURES_IN_A_ROW 12

/* The start and the size of the core's module, and then of the protocol's. */
static unsigned long ranges[4];
module_param_array(ranges, ulong, NULL, 0);

static DEFINE_RAW_SPINLOCK(starve_lock);
/* These are under starve_lock. */
static u32 places[MAX_PLACES];
static unsigned int place_count, failures;
static unsigned long place_frames[2];
static bool armed;

/* Keeps Strait's own frames, and returns how many those are. */
static unsigned int own_frames(unsigned long *frames)
{
	unsigned int count = stack_trace_save(frames, FRAMES, 0), kept = 0;

	for (unsigned int i = 0; i < count; i++) {
		if (frames[i] - ranges[0] < ranges[1] ||
		    frames[i] - ranges[2] < ranges[3])
			frames[kept++] = frames[i];
	}
	return kept;
}

static bool is_its_turn(u32 place)
{
	if (failures)
		return place == places[place_count - 1] &&
		       failures < FAILURES_IN_A_ROW;

	for (unsigned int i = 0; i < place_count; i++) {
		if (places[i] == place)
			return false;
	}
	if (place_count == MAX_PLACES)
		return false;
	places[place_count++] = place;
	return true;
}

/* Returns 0 for an allocation that is to fail, as a kretprobe's entry does. */
static int consider(gfp_t gfp)
{
	unsigned long frames[FRAMES];
	unsigned int count;

	if (!READ_ONCE(armed) || !in_task() || (gfp & __GFP_NOFAIL))
		return 1;
	/* The checkers' own, which they would not survive. */
	if (gfp & __GFP_NOMEMALLOC)
		return 1;
	count = own_frames(frames);
	if (!count)
		return 1;

	guard(raw_spinlock_irqsave)(&starve_lock);
	if (!is_its_turn(jhash(frames, count * sizeof(*frames), 0)))
		return 1;
	failures++;
	place_frames[0] = frames[0];
	place_frames[1] = count > 1 ? frames[1] : 0;
	return 0;
}

static int enter_slab(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return consider((__force gfp_t)regs_get_kernel_argument(regs, 1));
}

static int enter_page(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return consider((__force gfp_t)regs_get_kernel_argument(regs, 0));
}

static int refuse(struct kretprobe_instance *call, struct pt_regs *regs)
{
	regs_set_return_value(regs, 1);
	return 0;
}

static struct kretprobe slab_probe = {
	.kp.symbol_name = "should_failslab",
	.entry_handler = enter_slab,
	.handler = refuse,
};

static struct kretprobe page_probe = {
	.kp.symbol_name = "should_fail_alloc_page",
	.entry_handler = enter_page,
	.handler = refuse,
};

static struct kretprobe *probes[] = { &slab_probe, &page_probe };

/* The kernel reports some failures with a stack trace, which fails a test. */
static int hush(struct kprobe *probe, struct pt_regs *regs)
{
	if (READ_ONCE(armed))
		regs->di |= (__force unsigned long)__GFP_NOWARN;
	return 0;
}

static struct kprobe warning_probe = {
	.symbol_name = "warn_alloc",
	.pre_handler = hush,
};

static int set_armed(const char *text, const struct kernel_param *param)
{
	guard(raw_spinlock_irqsave)(&starve_lock);
	WRITE_ONCE(armed, text[0] == '1');
	if (armed)
		failures = 0;
	return 0;
}

static int get_place(char *text, const struct kernel_param *param)
{
	if (!READ_ONCE(failures))
		return 0;
	return sysfs_emit(text, "%ps from %ps\n", (void *)place_frames[0],
			  (void *)place_frames[1]);
}

static const struct kernel_param_ops armed_ops = { .set = set_armed };
static const struct kernel_param_ops place_ops = { .get = get_place };
module_param_cb(armed, &armed_ops, NULL, 0200);
module_param_cb(place, &place_ops, NULL, 0400);

static int __init starve_init(void)
{
	int err = register_kprobe(&warning_probe);

	if (err)
		return err;
	err = register_kretprobes(probes, ARRAY_SIZE(probes));
	if (err)
		unregister_kprobe(&warning_probe);
	return err;
}

static void __exit starve_exit(void)
{
	unregister_kretprobes(probes, ARRAY_SIZE(probes));
	unregister_kprobe(&warning_probe);
}

module_init(starve_init);
module_exit(starve_exit);

MODULE_DESCRIPTION("Strait: fails each of its allocations in turn");
MODULE_LICENSE("GPL");
