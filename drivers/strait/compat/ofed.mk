# SPDX-License-Identifier: GPL-2.0
#
# NVIDIA's OFED replaces the kernel's RDMA modules, with other structures and
# other symbol versions. OFED_DIR is its headers' folder for this kernel, and is
# found by itself. Set it to nothing to build for the kernel's own stack.

ofed-root ?= /usr/src/ofa_kernel
ofed-built := $(wildcard $(ofed-root)/*/$(KERNELRELEASE)/Module.symvers \
	$(ofed-root)/$(KERNELRELEASE)/Module.symvers)
OFED_DIR ?= $(patsubst %/Module.symvers,%,$(firstword $(ofed-built)))

ifneq ($(OFED_DIR),)
ifeq ($(wildcard $(OFED_DIR)/Module.symvers),)
$(error $(OFED_DIR) has no Module.symvers, so it is not a built OFED)
endif

# Only these flags come before the kernel's own include path.
export NOSTDINC_FLAGS += -I$(OFED_DIR)/include -I$(OFED_DIR)/include/uapi
KBUILD_EXTRA_SYMBOLS += $(OFED_DIR)/Module.symvers
strait-ofed-flags := -include $(OFED_DIR)/include/linux/compat-2.6.h
endif
