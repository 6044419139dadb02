# SPDX-License-Identifier: GPL-2.0
include $(src)/drivers/strait/compat/probes.mk

subdir-ccflags-y += -I$(src)/include $(strait-compat-flags)

obj-m += drivers/strait/core/ drivers/strait/srp/ drivers/strait/iser/
