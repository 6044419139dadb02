// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a kernel driver and its replacement from being loaded together. LIO
 * would take both, and give each name to whichever came first.
 */
#include <linux/module.h>
#include <strait/fabric.h>

#include "core.h"

static int veto(struct notifier_block *nb, unsigned long state, void *data)
{
	struct strait_rival *rival =
		container_of(nb, struct strait_rival, notifier);
	struct module *mod = data;

	if (state != MODULE_STATE_COMING || strcmp(mod->name, rival->name))
		return NOTIFY_DONE;

	pr_notice_ratelimited("%s was not loaded, because %s is in its place\n",
			      rival->name, rival->replacement);
	return notifier_from_errno(-EBUSY);
}

/* Looks in /sys/module, which also lists a driver that is built in. */
static bool is_present(const char *name)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);

	kobject_put(kobj);
	return kobj;
}

int strait_rival_exclude(struct strait_rival *rival)
{
	int err;

	rival->notifier.notifier_call = veto;
	err = register_module_notifier(&rival->notifier);
	if (err || !is_present(rival->name))
		return err;

	strait_rival_readmit(rival);
	pr_err("%s cannot load beside %s: remove that driver's targets, then run 'modprobe -r %s'\n",
	       rival->replacement, rival->name, rival->name);
	return -EBUSY;
}
EXPORT_SYMBOL_GPL(strait_rival_exclude);

void strait_rival_readmit(struct strait_rival *rival)
{
	unregister_module_notifier(&rival->notifier);
}
EXPORT_SYMBOL_GPL(strait_rival_readmit);
