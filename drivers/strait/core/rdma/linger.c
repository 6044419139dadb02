// SPDX-License-Identifier: GPL-2.0
/*
 * Links whose DREQ has yet to be answered.
 *
 * The connection manager sends a lost DREQ again only while its ID exists, and
 * an idle initiator has no other way to learn that its connection has ended. So
 * the link outlasts its queue pair, its channel and its session for a while.
 */
#include "internal.h"

/* RDMA CM tries again about every 5 s. */
#define LINGER_TIME (30 * HZ)
#define CHECK_INTERVAL (HZ / 4)

static void destroy_link(struct strait_qp *qp)
{
	qp->link.cm->destroy(qp->link.id);
	qp->ops->released(qp);
}

static void destroy_links(struct strait_adapter *adapter, bool all)
{
	struct strait_qp *qp, *next;
	LIST_HEAD(ended);

	mutex_lock(&adapter->linger_mutex);
	list_for_each_entry_safe(qp, next, &adapter->lingering, linger_link)
		if (all || !READ_ONCE(qp->connected) ||
		    time_after(jiffies, qp->linger_until))
			list_move_tail(&qp->linger_link, &ended);
	if (!list_empty(&adapter->lingering))
		queue_delayed_work(strait_control_wq, &adapter->linger_work,
				   CHECK_INTERVAL);
	mutex_unlock(&adapter->linger_mutex);

	list_for_each_entry_safe(qp, next, &ended, linger_link)
		destroy_link(qp);
}

static void check_links(struct work_struct *work)
{
	destroy_links(container_of(work, struct strait_adapter, linger_work.work),
		      false);
}

/*
 * Ends an accepted connection whose queue pair is gone, while its adapter is still
 * held. Until &strait_qp_ops.released, its events may call &strait_qp_ops.broken.
 */
void strait_qp_end_link(struct strait_qp *qp)
{
	struct strait_adapter *adapter = qp->adapter;

	if (!READ_ONCE(qp->connected))
		return destroy_link(qp);

	/* No DREQ has been sent if the drain came before the initiator's RTU. */
	qp->link.cm->disconnect(qp->link.id);
	qp->linger_until = jiffies + LINGER_TIME;
	mutex_lock(&adapter->linger_mutex);
	list_add_tail(&qp->linger_link, &adapter->lingering);
	queue_delayed_work(strait_control_wq, &adapter->linger_work,
			   CHECK_INTERVAL);
	mutex_unlock(&adapter->linger_mutex);
}

void strait_linger_init(struct strait_adapter *adapter)
{
	mutex_init(&adapter->linger_mutex);
	INIT_LIST_HEAD(&adapter->lingering);
	INIT_DELAYED_WORK(&adapter->linger_work, check_links);
}

/* The adapter has no user left. */
void strait_linger_exit(struct strait_adapter *adapter)
{
	cancel_delayed_work_sync(&adapter->linger_work);
	destroy_links(adapter, true);
}
