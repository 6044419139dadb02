// SPDX-License-Identifier: GPL-2.0
/*
 * Whether this kernel's LIO is as this layer takes it to be. The evidence is:
 *
 * - the types here. If one has changed, the build stops. The compiler sees to
 *   pointers, locks and lists by itself.
 * - compat/members-lane. If LIO has grown a member, the lane is shut by default.
 * - selftest.c. If LIO fails that, the lane is shut whatever the settings say.
 */
#include <target/target_core_backend.h>

#include "compat-types.h"
#include "internal.h"

COMPAT_EXPECT_MEMBER(se_cmd, cpuid, int);
COMPAT_EXPECT_MEMBER(se_cmd, data_direction, enum dma_data_direction);
COMPAT_EXPECT_MEMBER(se_cmd, data_length, u32);
COMPAT_EXPECT_MEMBER(se_cmd, orig_fe_lun, u64);
COMPAT_EXPECT_MEMBER(se_cmd, pr_res_key, u64);
COMPAT_EXPECT_MEMBER(se_cmd, prot_length, u32);
COMPAT_EXPECT_MEMBER(se_cmd, prot_op, enum target_prot_op);
COMPAT_EXPECT_MEMBER(se_cmd, prot_type, enum target_prot_type);
COMPAT_EXPECT_MEMBER(se_cmd, residual_count, u32);
COMPAT_EXPECT_MEMBER(se_cmd, sam_task_attr, int);
COMPAT_EXPECT_MEMBER(se_cmd, scsi_status, u8);
COMPAT_EXPECT_MEMBER(se_cmd, se_cmd_flags, u32);
COMPAT_EXPECT_MEMBER(se_cmd, t_data_nents, unsigned int);
COMPAT_EXPECT_MEMBER(se_cmd, t_prot_nents, unsigned int);
COMPAT_EXPECT_MEMBER(se_cmd, tag, u64);
COMPAT_EXPECT_MEMBER(se_cmd, transport_state, unsigned int);
COMPAT_EXPECT_MEMBER(se_dev_attrib, block_size, u32);
COMPAT_EXPECT_MEMBER(se_dev_attrib, emulate_fua_write, bool);
COMPAT_EXPECT_MEMBER(se_dev_attrib, emulate_pr, bool);
COMPAT_EXPECT_MEMBER(se_dev_attrib, emulate_write_cache, bool);
COMPAT_EXPECT_MEMBER(se_dev_attrib, hw_block_size, u32);
COMPAT_EXPECT_MEMBER(se_dev_attrib, hw_max_sectors, u32);
COMPAT_EXPECT_MEMBER(se_dev_attrib, pi_prot_type, enum target_prot_type);
COMPAT_EXPECT_MEMBER(se_dev_entry, lun_access_ro, bool);
COMPAT_EXPECT_MEMBER(se_dev_entry, mapped_lun, u64);
COMPAT_EXPECT_MEMBER(se_device, creation_time, u64);
COMPAT_EXPECT_MEMBER(se_device, dev_index, u32);
COMPAT_EXPECT_MEMBER(se_device, dev_reservation_flags, unsigned int);
COMPAT_EXPECT_MEMBER(se_device, queue_cnt, int);
COMPAT_EXPECT_MEMBER(se_device, transport_flags, u8);
COMPAT_EXPECT_MEMBER(se_session, sess_bin_isid, u64);
COMPAT_EXPECT_MEMBER(se_session, sess_prot_type, enum target_prot_type);
COMPAT_EXPECT_MEMBER(se_tmr_req, ref_task_tag, u64);
COMPAT_EXPECT_MEMBER(se_tmr_req, response, u8);
COMPAT_EXPECT_MEMBER(t10_alua_tg_pt_gp, tg_pt_gp_alua_access_state, int);
COMPAT_EXPECT_MEMBER(t10_pr_registration, isid_present_at_reg, bool);
COMPAT_EXPECT_MEMBER(t10_pr_registration, pr_reg_bin_isid, u64);
COMPAT_EXPECT_MEMBER(t10_pr_registration, pr_res_key, u64);
COMPAT_EXPECT_MEMBER(t10_pr_registration, pr_res_type, int);
COMPAT_EXPECT_MEMBER(target_backend_ops, get_blocks,
		     sector_t (*)(struct se_device *));
COMPAT_EXPECT_MEMBER(target_backend_ops, get_write_cache,
		     bool (*)(struct se_device *));

COMPAT_EXPECT_FUNCTION(core_tmr_alloc_req,
		       int(struct se_cmd *, void *, u8, gfp_t));
COMPAT_EXPECT_FUNCTION(target_execute_cmd, void(struct se_cmd *));
COMPAT_EXPECT_FUNCTION(target_get_sess_cmd, int(struct se_cmd *, bool));
COMPAT_EXPECT_FUNCTION(target_put_sess_cmd, int(struct se_cmd *));
COMPAT_EXPECT_FUNCTION(target_submit_prep,
		       int(struct se_cmd *, unsigned char *,
			   struct scatterlist *, u32, struct scatterlist *, u32,
			   struct scatterlist *, u32, gfp_t));
COMPAT_EXPECT_FUNCTION(transport_generic_handle_tmr, int(struct se_cmd *));
COMPAT_EXPECT_FUNCTION(transport_generic_request_failure,
		       void(struct se_cmd *, sense_reason_t));
COMPAT_EXPECT_FUNCTION(transport_lookup_tmr_lun, int(struct se_cmd *));
COMPAT_EXPECT_FUNCTION(transport_send_check_condition_and_sense,
		       int(struct se_cmd *, sense_reason_t, int));

const char *strait_lio_fault __ro_after_init;

/* Return: why the lane cannot be trusted on this kernel, or NULL. */
const char *strait_lio_doubt(void)
{
	if (strait_lio_fault || STRAIT_LIO_IS_KNOWN)
		return strait_lio_fault;
	return "LIO has members that Strait does not know: " STRAIT_UNKNOWN_TO_LANE;
}

/* Return: 0 or -ENOMEM, whatever it has found. */
int __init strait_lio_weigh_evidence(void)
{
	const char *fault = "LIO cannot hold an ORDERED command back for others";

	if (__is_defined(STRAIT_HAVE_NON_ORDERED))
		fault = strait_lio_selftest();
	if (IS_ERR(fault))
		return PTR_ERR(fault);

	strait_lio_fault = fault;
	if (fault)
		pr_warn("the express lane is shut on this kernel: %s\n", fault);
	else if (strait_lio_doubt())
		pr_warn("the express lane is shut on this kernel unless express=1: %s\n",
			strait_lio_doubt());
	return 0;
}
