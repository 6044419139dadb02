// SPDX-License-Identifier: GPL-2.0
/*
 * Makes any load look to rdma_dim() as if it rose and fell. It acts only on
 * changes in the completions per millisecond, and a slow guest never has more
 * than one.
 */
#include <linux/dim.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/ptrace.h>

/* Long enough to hold a whole measurement, wherever that starts. */
#define EVENTS_PER_PHASE (2 * DIM_NEVENTS)
#define EXTRA_COMPLETIONS 1000

/* Runs in the poller, which owns the sample. */
static int add_completions(struct kprobe *probe, struct pt_regs *regs)
{
	struct dim *dim = (struct dim *)regs_get_kernel_argument(regs, 0);
	struct dim_sample *sample = &dim->measuring_sample;

	if (sample->event_ctr / EVENTS_PER_PHASE % 2)
		sample->comp_ctr += EXTRA_COMPLETIONS;
	return 0;
}

static struct kprobe dim_probe = {
	.symbol_name = "rdma_dim",
	.pre_handler = add_completions,
};

static int __init dim_load_init(void)
{
	return register_kprobe(&dim_probe);
}

static void __exit dim_load_exit(void)
{
	unregister_kprobe(&dim_probe);
}

module_init(dim_load_init);
module_exit(dim_load_exit);

MODULE_DESCRIPTION("Strait: a changing load, for tests of adaptive moderation");
MODULE_LICENSE("GPL");
