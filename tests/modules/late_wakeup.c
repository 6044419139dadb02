// SPDX-License-Identifier: GPL-2.0
/*
 * Holds LIO up between dropping a session's last command count and waking the
 * thread that waits for that. The thread is woken early, so it finds the count
 * at zero, as it does if it only begins to wait just then.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <target/target_core_base.h>

/* Long enough for another CPU to free the session. */
#define DELAY_MS 200

static bool delayed;
module_param(delayed, bool, 0400);

static int delay(struct kprobe *probe, struct pt_regs *regs)
{
	struct percpu_ref *ref = (void *)regs_get_kernel_argument(regs, 0);

	wake_up(&container_of(ref, struct target_cmd_counter, refcnt)->refcnt_wq);
	mdelay(DELAY_MS);
	WRITE_ONCE(delayed, true);
	return 0;
}

static struct kprobe release_probe = {
	.symbol_name = "target_release_cmd_refcnt",
	.pre_handler = delay,
};

static int __init late_wakeup_init(void)
{
	return register_kprobe(&release_probe);
}

static void __exit late_wakeup_exit(void)
{
	unregister_kprobe(&release_probe);
}

module_init(late_wakeup_init);
module_exit(late_wakeup_exit);

MODULE_DESCRIPTION("Strait: delays LIO's last use of a session's counter");
MODULE_LICENSE("GPL");
