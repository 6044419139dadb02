// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a kernel driver and its replacement from being loaded together. LIO
 * would take both, and give each name to whichever came first.
 */
#include <linux/module.h>
#include <strait/fabric.h>

#include "base/base.h"

static int refuse_load(struct notifier_block *nb, unsigned long state,
		       void *data)
{
	struct strait_conflict *conflict =
		container_of(nb, struct strait_conflict, notifier);
	struct module *mod = data;

	if (state != MODULE_STATE_COMING || strcmp(mod->name, conflict->name))
		return NOTIFY_DONE;

	pr_notice_ratelimited("%s was not loaded, because %s is in its place\n",
			      conflict->name, conflict->replacement);
	return notifier_from_errno(-EBUSY);
}

/* Looks in /sys/module, which also lists a driver that is built in. */
static bool is_present(const char *name)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);

	kobject_put(kobj);
	return kobj;
}

int strait_conflict_block(struct strait_conflict *conflict)
{
	int err;

	conflict->notifier.notifier_call = refuse_load;
	err = register_module_notifier(&conflict->notifier);
	if (err || !is_present(conflict->name))
		return err;

	strait_conflict_unblock(conflict);
	pr_err("%s cannot load beside %s: remove that driver's targets, then run 'modprobe -r %s'\n",
	       conflict->replacement, conflict->name, conflict->name);
	return -EBUSY;
}
EXPORT_SYMBOL_GPL(strait_conflict_block);

void strait_conflict_unblock(struct strait_conflict *conflict)
{
	unregister_module_notifier(&conflict->notifier);
}
EXPORT_SYMBOL_GPL(strait_conflict_unblock);
