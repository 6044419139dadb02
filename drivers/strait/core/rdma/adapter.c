// SPDX-License-Identifier: GPL-2.0
/*
 * Adapters. One that no channel uses costs nothing: its protection domain and
 * its pool come with the first channel and go with the last.
 */
#include "compat-kernel.h"
#include "internal.h"

/* Protects the list, and what struct strait_adapter says that it does. */
static DEFINE_MUTEX(adapters_mutex);
static LIST_HEAD(adapters);

const struct strait_adapter_dirs *strait_adapter_dirs __ro_after_init;

static void release_dir(struct kobject *kobj)
{
	kfree(container_of(kobj, struct strait_adapter_dir, kobj));
}

static COMPAT_KOBJ_TYPE dir_type = {
	.release = release_dir,
	.sysfs_ops = &kobj_sysfs_ops,
};

static int add_dir(struct strait_adapter *adapter)
{
	struct strait_adapter_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int err;

	if (!dir)
		return -ENOMEM;
	dir->pool = &adapter->pool;
	adapter->dir = dir;

	err = kobject_init_and_add(&dir->kobj, &dir_type,
				   strait_adapter_dirs->parent, "%s",
				   dev_name(&adapter->ibdev->dev));
	if (!err)
		err = sysfs_create_groups(&dir->kobj,
					  strait_adapter_dirs->adapter);
	if (err)
		kobject_put(&dir->kobj);
	return err;
}

static int open_adapter(struct strait_adapter *adapter, bool reconnect)
{
	int err;

	adapter->next_cq = 0;
	adapter->pd = ib_alloc_pd(adapter->ibdev, 0);
	if (IS_ERR(adapter->pd))
		return PTR_ERR(adapter->pd);
	if (!adapter->may_inline)
		adapter->may_inline = compat_sends_inline_rightly(adapter->pd);
	err = strait_pool_init(&adapter->pool, adapter->ibdev, reconnect);
	if (err)
		goto dealloc_pd;
	err = add_dir(adapter);
	if (err)
		goto destroy_pool;
	return 0;

destroy_pool:
	strait_pool_destroy(&adapter->pool);
dealloc_pd:
	ib_dealloc_pd(adapter->pd);
	return err;
}

static void close_adapter(struct strait_adapter *adapter)
{
	kobject_del(&adapter->dir->kobj);
	kobject_put(&adapter->dir->kobj);
	strait_pool_destroy(&adapter->pool);
	ib_dealloc_pd(adapter->pd);
}

/* See strait_memory_check() for @reconnect. */
struct strait_adapter *strait_adapter_get(struct ib_device *ibdev,
					  bool reconnect)
{
	struct strait_adapter *adapter;
	int err = -ENODEV;

	mutex_lock(&adapters_mutex);
	list_for_each_entry(adapter, &adapters, link) {
		if (adapter->ibdev != ibdev)
			continue;
		err = adapter->users ? 0 : open_adapter(adapter, reconnect);
		if (!err)
			adapter->users++;
		break;
	}
	mutex_unlock(&adapters_mutex);

	return err ? ERR_PTR(err) : adapter;
}

void strait_adapter_put(struct strait_adapter *adapter)
{
	mutex_lock(&adapters_mutex);
	if (!--adapter->users) {
		close_adapter(adapter);
		if (adapter->leaving)
			complete(&adapter->unused);
	}
	mutex_unlock(&adapters_mutex);
}

/* From now on the queue pair is closed when its adapter goes. */
void strait_adapter_add_qp(struct strait_qp *qp)
{
	mutex_lock(&adapters_mutex);
	list_add_tail(&qp->adapter_link, &qp->adapter->qps);
	if (qp->adapter->leaving)
		strait_qp_close(qp);
	mutex_unlock(&adapters_mutex);
}

void strait_adapter_remove_qp(struct strait_qp *qp)
{
	mutex_lock(&adapters_mutex);
	list_del(&qp->adapter_link);
	mutex_unlock(&adapters_mutex);
}

/* Brings every completion queue into line with the settings. */
void strait_adapters_moderate(void)
{
	struct strait_adapter *adapter;
	struct strait_cq *cq;

	mutex_lock(&adapters_mutex);
	list_for_each_entry(adapter, &adapters, link) {
		mutex_lock(&adapter->queues_mutex);
		list_for_each_entry(cq, &adapter->cqs, link)
			strait_moderation_apply(cq);
		mutex_unlock(&adapter->queues_mutex);
	}
	mutex_unlock(&adapters_mutex);
}

static void adapter_event(struct ib_event_handler *events,
			  struct ib_event *event)
{
	struct strait_adapter *adapter =
		container_of(events, struct strait_adapter, events);

	if (event->event == IB_EVENT_DEVICE_FATAL)
		WRITE_ONCE(adapter->dead, true);
}

static struct ib_client client;

static int add_device(struct ib_device *ibdev)
{
	struct strait_adapter *adapter = kzalloc(sizeof(*adapter), GFP_KERNEL);

	if (!adapter)
		return -ENOMEM;
	adapter->ibdev = ibdev;
	mutex_init(&adapter->queues_mutex);
	INIT_LIST_HEAD(&adapter->cqs);
	INIT_LIST_HEAD(&adapter->qps);
	init_completion(&adapter->unused);
	strait_linger_init(adapter);
	ib_set_client_data(ibdev, &client, adapter);
	INIT_IB_EVENT_HANDLER(&adapter->events, ibdev, adapter_event);
	ib_register_event_handler(&adapter->events);

	mutex_lock(&adapters_mutex);
	list_add_tail(&adapter->link, &adapters);
	mutex_unlock(&adapters_mutex);
	return 0;
}

/* Runs before the connection managers hear of it, since they registered first. */
static void remove_device(struct ib_device *ibdev, void *data)
{
	struct strait_adapter *adapter = data;
	struct strait_qp *qp;
	bool in_use;

	mutex_lock(&adapters_mutex);
	list_del(&adapter->link);
	WRITE_ONCE(adapter->leaving, true);
	in_use = adapter->users;
	list_for_each_entry(qp, &adapter->qps, adapter_link)
		strait_qp_close(qp);
	mutex_unlock(&adapters_mutex);

	if (in_use)
		wait_for_completion(&adapter->unused);
	strait_linger_exit(adapter);
	ib_unregister_event_handler(&adapter->events);
	kfree(adapter);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.remove = remove_device,
};

int strait_adapters_init(const struct strait_adapter_dirs *dirs)
{
	strait_adapter_dirs = dirs;
	return ib_register_client(&client);
}

void strait_adapters_exit(void)
{
	ib_unregister_client(&client);
}
