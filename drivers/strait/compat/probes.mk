# SPDX-License-Identifier: GPL-2.0
#
# Finds out what this kernel offers by reading its headers: distributions
# backport, so a version number proves nothing.

# $(call strait-probe,NAME,HEADER,PATTERN) defines STRAIT_HAVE_NAME on a match.
strait-probe = $(shell grep -qsE '$(3)' $(srctree)/include/$(2) && echo -DSTRAIT_HAVE_$(1))

strait-compat-dir := $(src)/drivers/strait/compat

# The express lane leans on how LIO behaves, which no header shows. Raise this
# only after reading core/lio/ and iser/lio.c against the new kernel, and running
# the tests.
strait-last-tested := 7 * 1000 + 3
strait-tested := $(shell echo $$(($(VERSION) * 1000 + $(PATCHLEVEL) <= $(strait-last-tested))))

strait-compat-flags := -I$(strait-compat-dir) -DSTRAIT_KERNEL_TESTED=$(strait-tested) \
	$(if $(wildcard $(srctree)/include/linux/unaligned.h),,-I$(strait-compat-dir)/unaligned) \
	$(call strait-probe,WQ_PERCPU,linux/workqueue.h,WQ_PERCPU) \
	$(call strait-probe,HRTIMER_SETUP,linux/hrtimer.h,void hrtimer_setup.struct) \
	$(call strait-probe,BDEV_FILE,linux/blkdev.h,bdev_file_open_by_dev) \
	$(call strait-probe,RESV_CONFLICT,linux/blk_types.h,BLK_STS_RESV_CONFLICT) \
	$(call strait-probe,SUBMIT_TYPE,target/target_core_fabric.h,default_submit_type) \
	$(call strait-probe,PERCPU_IO_STATS,target/target_core_base.h,se_dev_entry_io_stats) \
	$(call strait-probe,PERCPU_LUN_STATS,target/target_core_base.h,__percpu \*lun_stats) \
	$(call strait-probe,PERCPU_NON_ORDERED,target/target_core_base.h,percpu_ref\s+non_ordered)
