// SPDX-License-Identifier: GPL-2.0
/* In the place of each module on a kernel that Strait could not be built for. */
#include <linux/module.h>

static int __init placeholder_init(void)
{
	pr_err("Strait could not be built for this kernel: see make.log in /var/lib/dkms/strait\n");
	return -EOPNOTSUPP;
}

module_init(placeholder_init);

/* For straitctl. */
MODULE_INFO(placeholder, "Y");
MODULE_DESCRIPTION("Strait: a placeholder for a module that could not be built");
MODULE_LICENSE("GPL");
