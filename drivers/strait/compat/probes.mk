# SPDX-License-Identifier: GPL-2.0
#
# Finds out what this kernel offers by reading its headers: distributions
# backport, so a version number proves nothing.

strait-compat-dir := $(dir $(lastword $(MAKEFILE_LIST)))
strait-include := $(srctree)/include

# $(call strait-header,HEADER): OFED has its own for RDMA.
strait-header = $(if $(and $(OFED_DIR),$(filter rdma/%,$(1))),$(OFED_DIR)/include,$(strait-include))/$(1)
# $(call strait-finds,HEADER,PATTERN)
strait-finds = $(shell grep -qsE '$(2)' $(call strait-header,$(1)) && echo y)
# $(call strait-probe,NAME,HEADER,PATTERN) defines STRAIT_HAVE_NAME on a match.
strait-probe = $(if $(call strait-finds,$(2),$(3)),-DSTRAIT_HAVE_$(1))
# $(call strait-need,HEADER,NAME,PURPOSE)
strait-need = $(if $(call strait-finds,$(1),\b$(2)\b),, \
	$(error This kernel is too old for Strait: it has no $(2) in $(1), $(3)))
# $(call strait-need-option,NAME,PURPOSE)
strait-need-option = $(if $(CONFIG_$(1)),, \
	$(error Strait needs a kernel with CONFIG_$(1), $(2)))

include $(strait-compat-dir)ofed.mk

# `make clean` reads no configuration.
ifdef CONFIG_MODULES
$(call strait-need-option,64BIT,since it reads counters without locks)
$(call strait-need-option,PROC_FS,where it shows the counters of LUNs)
$(call strait-need-option,TARGET_CORE,which is LIO)
$(call strait-need-option,ISCSI_TARGET,which negotiates iSER's logins)
$(if $(OFED_DIR),,$(call strait-need-option,INFINIBAND_ADDR_TRANS,which is RDMA CM))
$(call strait-need,target/target_core_fabric.h,target_submit_prep,with which LIO takes a fabric's buffers)
$(call strait-need,target/target_core_base.h,se_device_queue,where LIO lists running commands)
$(call strait-need,linux/highmem.h,memcpy_from_page,with which it reads files)
$(call strait-need,linux/moduleparam.h,param_set_uint_minmax,with which it checks parameters)
endif

# $(call strait-unknown,PART) lists what LIO's structures have beyond members-PART.
strait-unknown = $(or $(shell awk -f $(strait-compat-dir)unknown-members.awk \
	$(strait-compat-dir)members-$(1) $(strait-include)/target/*.h \
	$(strait-include)/target/iscsi/*.h),$(error Strait needs awk to read LIO's headers))
strait-unknown-flag = -DSTRAIT_UNKNOWN_TO_$(1)='"$(filter-out none,$(call strait-unknown,$(2)))"'

# Older kernels are written in an older C.
strait-compat-flags := -I$(strait-compat-dir) $(strait-ofed-flags) \
	$(if $(filter -std=gnu89,$(KBUILD_CFLAGS)),-std=gnu11) \
	$(if $(wildcard $(strait-include)/linux/unaligned.h),,-I$(strait-compat-dir)unaligned) \
	$(call strait-unknown-flag,LANE,lane) $(call strait-unknown-flag,ISER,iser) \
	$(call strait-probe,WQ_PERCPU,linux/workqueue.h,WQ_PERCPU) \
	$(call strait-probe,HRTIMER_SETUP,linux/hrtimer.h,void hrtimer_setup.struct) \
	$(call strait-probe,SERVICE_MASK,rdma/ib_cm.h,int ib_cm_listen.*service_id.$$) \
	$(call strait-probe,VIRT_DMA_PAGE,rdma/ib_verbs.h,ib_virt_dma_to_page) \
	$(call strait-probe,KERNEL_CAP_FLAGS,rdma/ib_verbs.h,IBK_INTEGRITY_HANDOVER) \
	$(call strait-probe,PDE_DATA,linux/proc_fs.h,pde_data.const) \
	$(call strait-probe,HK_TYPE,linux/sched/isolation.h,HK_TYPE_DOMAIN) \
	$(call strait-probe,TRYGET_LIVE_RCU,linux/percpu-refcount.h,percpu_ref_tryget_live_rcu)

# compat-block.h and compat-file.h
strait-compat-flags += \
	$(call strait-probe,BLK_OPF,linux/blk_types.h,blk_opf_t;) \
	$(call strait-probe,BIO_INIT_OPF,linux/bio.h,bio_init.struct bio .bio. struct block_device) \
	$(call strait-probe,BIO_POLL,linux/blkdev.h,int bio_poll) \
	$(call strait-probe,PLUG_NR_IOS,linux/blkdev.h,short nr_ios;) \
	$(call strait-probe,BDEV_NOWAIT,linux/blkdev.h,bdev_nowait) \
	$(call strait-probe,BDEV_FUA,linux/blkdev.h,bdev_fua) \
	$(call strait-probe,BDEV_FILE,linux/blkdev.h,bdev_file_open_by_dev) \
	$(call strait-probe,BDEV_HANDLE,linux/blkdev.h,\*bdev_open_by_dev) \
	$(call strait-probe,FOLIOS,linux/pagemap.h,filemap_get_folio) \
	$(call strait-probe,KIOCB_START_WRITE,linux/fs.h,kiocb_start_write) \
	$(call strait-probe,SECOND_RESULT,linux/fs.h,ki_complete.*ret2)

# compat-fabric.h, compat-iscsi.h and compat-lio.h
strait-compat-flags += \
	$(call strait-probe,SUBMIT_TYPE,target/target_core_fabric.h,default_submit_type) \
	$(call strait-probe,ENABLE_TPG,target/target_core_fabric.h,fabric_enable_tpg) \
	$(call strait-probe,CMD_COUNTER,target/target_core_base.h,target_cmd_counter) \
	$(call strait-probe,ISCSIT_CONN,target/iscsi/iscsi_target_core.h,^struct iscsit_conn ) \
	$(call strait-probe,RCU_MAPPED_LUN,target/target_core_base.h,__rcu\s+\*se_lun;) \
	$(call strait-probe,RCU_ALUA_GROUP,target/target_core_base.h,__rcu\s+\*lun_tg_pt_gp;) \
	$(call strait-probe,PERCPU_IO_STATS,target/target_core_base.h,se_dev_entry_io_stats) \
	$(call strait-probe,PERCPU_LUN_STATS,target/target_core_base.h,__percpu \*lun_stats) \
	$(call strait-probe,NON_ORDERED,target/target_core_base.h,\snon_ordered;) \
	$(call strait-probe,PERCPU_NON_ORDERED,target/target_core_base.h,percpu_ref\s+non_ordered)
