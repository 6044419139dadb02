/* SPDX-License-Identifier: GPL-2.0 */
/* Differences between kernels in what LIO asks of a fabric driver. */
#ifndef STRAIT_COMPAT_FABRIC_H
#define STRAIT_COMPAT_FABRIC_H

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

#endif /* STRAIT_COMPAT_FABRIC_H */
