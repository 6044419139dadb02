// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a normal session, which must neither wait for a disk nor come early.
 *
 * An initiator's next login waits until LIO has closed its last connection. So a
 * connection whose commands are stuck is let go, and only LIO's session is kept
 * for them. The core holds the next session's commands for those LUNs back.
 *
 * LIO's thread goes on using the ACL and the portal group after it has told those
 * who remove them that the session has stopped. Only an ACL that is in configfs
 * waits for it. So the group is pinned until that thread has ended, and a
 * generated ACL is given up early if its group could go.
 */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <target/target_core_fabric.h>

#include "compat-fabric.h"
#include "iser.h"

/* Enough for commands that are not stuck, and short beside a login's timeout. */
#define CHANNEL_WAIT (2 * HZ)

static struct workqueue_struct *release_wq;

/* The thread ends by itself, and this only waits for that. */
static void end_thread(struct iser_release *release)
{
	if (release->session)
		iser_lio_put_session(release->session);
	kthread_stop(release->thread);
	put_task_struct(release->thread);
}

/*
 * LIO takes a session off its ACL's list before it waits. A generated ACL with an
 * empty list may leave its group when any other session ends, and would then keep
 * its mappings of LUNs that are removed. So a stand-in stays on that list. It
 * counts as stopped, so that LIO does not try to close it.
 */
static void keep_generated_acl(struct se_session *stand_in,
			       const struct se_session *se_sess)
{
	struct se_node_acl *acl = se_sess->se_node_acl;

	stand_in->se_node_acl = acl;
	stand_in->se_tpg = se_sess->se_tpg;
	stand_in->fabric_sess_ptr = se_sess->fabric_sess_ptr;
	compat_mark_stopped(stand_in);
	spin_lock_irq(&acl->nacl_sess_lock);
	list_add(&stand_in->sess_acl_list, &acl->acl_sess_list);
	spin_unlock_irq(&acl->nacl_sess_lock);
}

/* If two sessions both found the list empty, LIO would drop the ACL twice. */
static void end_thread_with_generated_acl(struct iser_release *release)
{
	static DEFINE_MUTEX(one_at_a_time);

	mutex_lock(&one_at_a_time);
	transport_deregister_session_configfs(&release->stand_in);
	end_thread(release);
	mutex_unlock(&one_at_a_time);
	target_undepend_item(release->group);
}

static void await_commands(struct iser_conn *conn, struct se_session *se_sess)
{
	iser_conn_await_channel(conn, MAX_SCHEDULE_TIMEOUT);
	compat_await_releases(se_sess);
}

static void finish(struct work_struct *work)
{
	struct iser_conn *conn =
		container_of(work, struct iser_conn, release.work);
	struct iser_release *release = &conn->release;

	if (release->session)
		await_commands(conn, release->se_sess);
	if (release->group)
		end_thread_with_generated_acl(release);
	else
		end_thread(release);

	if (release->lun0)
		percpu_ref_put(&release->lun0->lun_ref);
	if (release->session)
		module_put(THIS_MODULE);
	iser_conn_put(conn);
}

/* Return: false if its group is being removed, and so has no LUN to be stuck in. */
static bool keep_session(struct iser_conn *conn, struct se_session *se_sess)
{
	struct config_item *group = &se_sess->se_tpg->tpg_group.cg_item;

	if (se_sess->se_node_acl->dynamic_node_acl) {
		if (target_depend_item(group))
			return false;
		conn->release.group = group;
		keep_generated_acl(&conn->release.stand_in, se_sess);
	}
	__module_get(THIS_MODULE);
	conn->release.se_sess = se_sess;
	conn->release.session = iser_lio_get_session(conn->lio);
	return true;
}

/* Does what freeing the session would do to its ACL, but now. */
static void give_up_acl(struct se_session *se_sess)
{
	struct se_session *proxy = transport_alloc_session(TARGET_PROT_NORMAL);
	struct se_node_acl *acl = se_sess->se_node_acl;

	transport_deregister_session_configfs(se_sess);
	spin_lock_irq(&se_sess->se_tpg->session_lock);
	se_sess->se_node_acl = NULL;
	spin_unlock_irq(&se_sess->se_tpg->session_lock);

	/* Without memory, the ACL stays for as long as its group. */
	if (IS_ERR(proxy))
		return;
	proxy->se_node_acl = acl;
	transport_free_session(proxy);
}

/* In the session's thread that closes it, once its channel has been closed. */
void iser_release_session(struct iser_conn *conn, struct se_session *se_sess)
{
	struct se_portal_group *tpg = se_sess->se_tpg;
	struct iser_release *release = &conn->release;

	if (iser_conn_await_channel(conn, CHANNEL_WAIT) ||
	    !keep_session(conn, se_sess)) {
		await_commands(conn, se_sess);
		if (se_sess->se_node_acl->dynamic_node_acl &&
		    hlist_empty(&tpg->tpg_lun_hlist))
			give_up_acl(se_sess);
	}

	/* A group waits for this LUN last of all, just before it is freed. */
	if (percpu_ref_tryget_live(&tpg->tpg_virt_lun0->lun_ref))
		release->lun0 = tpg->tpg_virt_lun0;
	release->thread = get_task_struct(current);
	kref_get(&conn->kref);
	INIT_WORK(&release->work, finish);
	queue_work(release_wq, &release->work);
}

int iser_releases_init(void)
{
	release_wq =
		alloc_workqueue("strait_release", WQ_UNBOUND, WQ_MAX_ACTIVE);
	return release_wq ? 0 : -ENOMEM;
}

void iser_releases_exit(void)
{
	destroy_workqueue(release_wq);
}
