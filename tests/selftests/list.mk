# SPDX-License-Identifier: GPL-2.0
names = $(addprefix $(notdir $(CURDIR))/,$(basename $(1)))

list-all:
	@echo $(call names,$(TEST_PROGS))
list-quick:
	@echo $(call names,$(QUICK_PROGS))
