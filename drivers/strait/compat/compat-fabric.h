/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in what LIO asks of a fabric driver. */
#ifndef STRAIT_COMPAT_FABRIC_H
#define STRAIT_COMPAT_FABRIC_H

#include <linux/rcupdate.h>
#include <target/target_core_base.h>
#include <target/target_core_fabric.h>

#ifdef STRAIT_HAVE_SUBMIT_TYPE

static inline void compat_complete_template(struct target_core_fabric_ops *ops)
{
	ops->direct_submit_supp = 1;
	ops->default_submit_type = TARGET_DIRECT_SUBMIT;
}

#else /* Submission is always direct, and these callbacks are mandatory. */

static inline int compat_tpg_false(struct se_portal_group *tpg)
{
	return 0;
}

static inline u32 compat_tpg_index(struct se_portal_group *tpg)
{
	return 1;
}

static inline u32 compat_session_index(struct se_session *sess)
{
	return 0;
}

static inline void compat_acl_defaults(struct se_node_acl *acl)
{
}

static inline void compat_complete_template(struct target_core_fabric_ops *ops)
{
	ops->tpg_check_demo_mode = compat_tpg_false;
	ops->tpg_check_demo_mode_cache = compat_tpg_false;
	ops->tpg_check_demo_mode_write_protect = compat_tpg_false;
	ops->tpg_check_prod_mode_write_protect = compat_tpg_false;
	ops->tpg_get_inst_index = compat_tpg_index;
	ops->sess_get_index = compat_session_index;
	ops->set_default_node_attributes = compat_acl_defaults;
}

#endif

/*
 * Stops a session and waits for its commands. Afterwards it may be freed.
 *
 * LIO's wait ends once the count is zero, but the CPU that dropped it has then
 * still to use the counter's wait queue. It does so in the RCU read-side section
 * of percpu_ref_put().
 */
static inline void compat_stop_session(struct se_session *sess)
{
	target_stop_session(sess);
	target_wait_for_sess_cmds(sess);
	synchronize_rcu();
}

/*
 * LIO counts a session's commands, and drops the count after ->release_cmd().
 *
 * compat_init_cmd():       only a @counted one may get target_get_sess_cmd().
 * compat_put_uncounted():  target_put_sess_cmd() for one that has not had that.
 * compat_mark_stopped():   LIO will not try to close this session.
 * compat_await_releases(): for a session of iscsi_target_mod's whose commands
 *	have all been released. Afterwards it may be freed.
 */
#ifdef STRAIT_HAVE_CMD_COUNTER

static inline void compat_init_cmd(struct se_cmd *se,
				   const struct target_core_fabric_ops *ops,
				   struct se_session *sess, u8 *sense,
				   bool counted)
{
	__target_init_cmd(se, ops, sess, 0, DMA_NONE, TCM_SIMPLE_TAG, sense, 0,
			  counted ? sess->cmd_cnt : NULL);
}

static inline void compat_put_uncounted(struct se_cmd *se)
{
	target_put_sess_cmd(se);
}

static inline void compat_mark_stopped(struct se_session *sess)
{
	static struct target_cmd_counter stopped = {
		.stopped = ATOMIC_INIT(1),
	};

	sess->cmd_cnt = &stopped;
}

/* Such a session has no counter. */
static inline void compat_await_releases(struct se_session *sess)
{
}

#else /* The count is in the session, and every release drops it. */

static inline void compat_init_cmd(struct se_cmd *se,
				   const struct target_core_fabric_ops *ops,
				   struct se_session *sess, u8 *sense,
				   bool counted)
{
	__target_init_cmd(se, ops, sess, 0, DMA_NONE, TCM_SIMPLE_TAG, sense, 0);
}

static inline void compat_put_uncounted(struct se_cmd *se)
{
	percpu_ref_get(&se->se_sess->cmd_count);
	target_put_sess_cmd(se);
}

static inline void compat_mark_stopped(struct se_session *sess)
{
	atomic_set(&sess->stopped, 1);
}

static inline void compat_await_releases(struct se_session *sess)
{
	compat_stop_session(sess);
}

#endif

#endif /* STRAIT_COMPAT_FABRIC_H */
