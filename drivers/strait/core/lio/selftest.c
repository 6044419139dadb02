// SPDX-License-Identifier: GPL-2.0
/*
 * Tries out, as the module loads, what tracking.c counts on LIO to do.
 *
 * It has a portal group and a session of its own, which are not in configfs. Its
 * LUN is the group's virtual LUN 0, so LIO has made every object, and no
 * backstore is touched. All fabrics share that LUN's device, which is why there
 * is no reset or reservation here.
 */
#include <linux/iopoll.h>
#include <linux/module.h>
#include <strait/fabric.h>
#include <target/target_core_backend.h>

#include "compat-fabric.h"
#include "compat-lio.h"
#include "internal.h"

/* Only a LIO that fails the test takes more than a moment. */
#define TIMEOUT_SECONDS 30

struct selftest {
	struct target_core_fabric_ops ops;
	struct se_portal_group tpg;

	/* What a tracked task needs around it. */
	struct strait_poller poller;
	struct strait_lio_channel channel;
	struct strait_lio_queue queue;
	struct strait_backstore backstore;
	struct strait_task tasks[2];

	/* The command or function that LIO runs meanwhile. */
	struct se_cmd se;
	u8 sense[TRANSPORT_SENSE_BUFFER];
	bool started;
	struct completion released;
	bool abandoned; /* LIO still has it, so nothing may be freed */
};

static struct selftest *test_of(struct se_cmd *se)
{
	return container_of(se->se_sess->se_tpg, struct selftest, tpg);
}

static char *get_wwn(struct se_portal_group *tpg)
{
	return KBUILD_MODNAME;
}

static u16 get_tag(struct se_portal_group *tpg)
{
	return 1;
}

static int yes(struct se_portal_group *tpg)
{
	return 1;
}

static int no(struct se_portal_group *tpg)
{
	return 0;
}

static void keep_acl_defaults(struct se_node_acl *acl)
{
}

static int drop_status(struct se_cmd *se)
{
	return 0;
}

static void drop_response(struct se_cmd *se)
{
}

static void release_cmd(struct se_cmd *se)
{
	if (se == &test_of(se)->se)
		complete(&test_of(se)->released);
}

static sense_reason_t execute(struct se_cmd *se)
{
	WRITE_ONCE(test_of(se)->started, true);
	target_complete_cmd(se, SAM_STAT_GOOD);
	return TCM_NO_SENSE;
}

static enum strait_verdict __init track(struct selftest *test, u32 index)
{
	struct strait_task *task = &test->tasks[index];
	struct strait_lun_size size = {};
	enum strait_verdict verdict;
	struct strait_run run;

	strait_lio_lun_size(test->channel.se_sess, task->req.lun, &size);
	test->queue.nr_blocks = size.nr_blocks;
	task->channel = &test->channel;
	task->queue = &test->queue;
	task->req.tag = index;
	task->req.dir = DMA_FROM_DEVICE;

	rcu_read_lock();
	verdict = strait_lio_find_lun(&run, task);
	if (!verdict) {
		strait_run_add(&run, task);
		verdict = strait_lio_track(&run);
	}
	rcu_read_unlock();
	task->se.se_tfo = &test->ops;
	return verdict;
}

/* Return: whether it had been aborted. */
static bool __init untrack(struct selftest *test, u32 index)
{
	struct strait_task *task = &test->tasks[index];

	return task->tracked && strait_lio_untrack_run(&task->node) &&
	       !strait_lio_untrack(task);
}

static bool __init is_refused(struct selftest *test, enum strait_verdict why)
{
	enum strait_verdict verdict = track(test, 1);

	untrack(test, 1);
	return verdict == why;
}

static bool __init await_release(struct selftest *test)
{
	test->abandoned = !wait_for_completion_timeout(&test->released,
						       TIMEOUT_SECONDS * HZ);
	return !test->abandoned;
}

/* Each of these starts with the first task tracked, and returns a fault or NULL. */

static const char *__init check_ordering(struct selftest *test)
{
	u8 cdb[6] = { TEST_UNIT_READY };
	struct se_cmd *se = &test->se;
	const char *fault = NULL;

	if (target_init_cmd(se, test->channel.se_sess, test->sense, 0, 0,
			    TCM_ORDERED_TAG, DMA_NONE, 0))
		return "LIO takes no command in a new session";

	if (target_submit_prep(se, cdb, NULL, 0, NULL, 0, NULL, 0, GFP_KERNEL)) {
		fault = "LIO refuses TEST UNIT READY";
	} else {
		se->execute_cmd = execute;
		target_submit(se);
		compat_ordering_flush(test->backstore.dev);
		if (READ_ONCE(test->started))
			fault = "LIO starts an ORDERED command without waiting for the lane";
		else if (!is_refused(test, STRAIT_REFUSED_ORDERING))
			fault = "the lane cannot see that an ORDERED command waits";
	}

	untrack(test, 0);
	if (!await_release(test) || !test->started)
		return fault ?:
			       "LIO does not start an ORDERED command after the lane's";
	return fault;
}

static bool __init abort_has_acted(struct selftest *test)
{
	return READ_ONCE(test->tasks[0].se.abrt_compl) ||
	       completion_done(&test->released);
}

static const char *__init check_abort(struct selftest *test)
{
	bool acted, waited, aborted;

	pr_info("testing LIO, which will log an ABORT_TASK for it\n");
	if (target_submit_tmr(&test->se, test->channel.se_sess, test->sense, 0,
			      NULL, TMR_ABORT_TASK, GFP_KERNEL, 0, 0))
		return ERR_PTR(-ENOMEM);

	read_poll_timeout(abort_has_acted, acted, acted, USEC_PER_MSEC,
			  TIMEOUT_SECONDS * USEC_PER_SEC, false, test);
	waited = acted && !completion_done(&test->released);
	aborted = untrack(test, 0);

	if (!await_release(test))
		return "LIO's abort does not end with the lane's command";
	if (!waited || !aborted)
		return "LIO's abort does not wait for the lane's command";
	return NULL;
}

static const char *__init check_unit_attention(struct selftest *test)
{
	core_allocate_nexus_loss_ua(test->channel.se_sess->se_node_acl);
	if (!is_refused(test, STRAIT_REFUSED_UNIT_ATTENTION))
		return "the lane cannot see that a unit attention is pending";
	return NULL;
}

static const char *__init run(struct selftest *test,
			      const char *(*check)(struct selftest *test))
{
	const char *fault = "the lane is refused on an idle LUN";

	memset(&test->se, 0, sizeof(test->se));
	init_completion(&test->released);
	if (!track(test, 0))
		fault = check(test);
	untrack(test, 0);
	return fault;
}

/* LIO gives its defaults only to a template that is registered, and this one is not. */
static int __init make_group(struct selftest *test)
{
	struct target_core_fabric_ops *ops = &test->ops;

	strait_fabric_complete_template(ops);
	ops->fabric_name = KBUILD_MODNAME " self-test";
	ops->tpg_get_wwn = get_wwn;
	ops->tpg_get_tag = get_tag;
	ops->tpg_check_demo_mode = yes;
	ops->tpg_check_demo_mode_cache = no;
	ops->tpg_check_demo_mode_write_protect = no;
	ops->set_default_node_attributes = keep_acl_defaults;
	ops->queue_status = drop_status;
	ops->queue_tm_rsp = drop_response;
	ops->release_cmd = release_cmd;

	test->tpg.se_tpg_tfo = ops;
	/* Without a WWN, like the group that LIO has for EXTENDED COPY. */
	return core_tpg_register(NULL, &test->tpg, SCSI_PROTOCOL_SRP);
}

static struct se_session *__init make_session(struct selftest *test)
{
	struct se_lun *lun = test->tpg.tpg_virt_lun0;
	struct se_device *dev = rcu_dereference_raw(lun->lun_se_dev);
	struct se_session *sess;

	test->backstore.dev = dev;
	test->backstore.dev_index = dev->dev_index;
	test->backstore.creation_time = dev->creation_time;
	test->backstore.has_lane = true;
	test->queue.last_found = &test->backstore;
	test->channel.poller = &test->poller;

	/* A generated ACL gets a mapping for each LUN on this list. */
	hlist_add_head(&lun->link, &test->tpg.tpg_lun_hlist);
	sess = target_setup_session(&test->tpg, 0, 0, TARGET_PROT_NORMAL,
				    KBUILD_MODNAME, test, NULL);
	hlist_del_init(&lun->link);
	return sess;
}

static const char *__init run_in_session(struct selftest *test)
{
	struct se_session *sess = make_session(test);
	const char *fault = ERR_PTR(-ENOMEM);

	if (IS_ERR(sess))
		return fault;
	test->channel.se_sess = sess;
	/* LIO does not tell of a mapping that it has had no memory for. */
	if (!hlist_empty(&sess->se_node_acl->lun_entry_hlist))
		fault = run(test, check_ordering)      ?:
				run(test, check_abort) ?:
				run(test, check_unit_attention);

	if (!test->abandoned) {
		compat_stop_session(sess);
		target_remove_session(sess);
	}
	return fault;
}

/* Return: NULL, what LIO does that it should not, or -ENOMEM as a pointer. */
const char *__init strait_lio_selftest(void)
{
	struct selftest *test = kzalloc(sizeof(*test), GFP_KERNEL);
	const char *fault;

	if (!test || make_group(test)) {
		kfree(test);
		return ERR_PTR(-ENOMEM);
	}

	fault = run_in_session(test);
	if (test->abandoned) {
		__module_get(THIS_MODULE);
		return fault;
	}
	core_tpg_deregister(&test->tpg);
	kfree(test);
	return fault;
}
