# SPDX-License-Identifier: GPL-2.0
#
# A group that sets BOTH_PROTOCOLS is run in variants, named as in data/sizes@srp. In iser-yn,
# the letters are ImmediateData and InitialR2T. MORE_VARIANTS adds some with conditions, such as
# srp+mlx4. TEST_VARIANTS lists those of single programs. USUAL picks variants
# for `make test`, which leaves FULL_ONLY out. `make test-full` runs those in ONCE on its first
# kernel only. ON_DEBUG are those for the debug kernel, and DEBUG_ONLY run on no other.
# It also runs ON_INFINIBAND, on the software adapter with either profile.
# ON_ARM64 are those for a target on arm64.
# `make test-hosts` adds ON_HOSTS to the usual ones: those may need the lab, and hosts are quicker.
group := $(notdir $(CURDIR))
programs := $(basename $(TEST_PROGS))
variants := srp iser-yy iser-yn iser-ny iser-nn $(MORE_VARIANTS)
without = $(foreach program,$(programs),$(if $(filter $(program)@%,$(1)),,$(program)))
full := $(if $(BOTH_PROTOCOLS),$(foreach variant,$(variants),$(programs:=@$(variant))), \
	$(call without,$(TEST_VARIANTS))) $(TEST_VARIANTS)
usual := $(USUAL) $(filter-out $(FULL_ONLY),$(call without,$(USUAL)))

list-all:
	@echo $(addprefix $(group)/,$(filter-out $(DEBUG_ONLY),$(full)) $(filter-out $(full),$(USUAL)))
list-full:
	@echo $(addprefix $(group)/,$(filter-out $(DEBUG_ONLY),$(full)))
list-again:
	@echo $(addprefix $(group)/,$(filter-out $(DEBUG_ONLY) $(ONCE),$(full)))
list-debug:
	@echo $(addprefix $(group)/,$(ON_DEBUG) $(ON_INFINIBAND:=+ib+mlx4) $(ON_INFINIBAND:=+ib+mlx5))
list-arm64:
	@echo $(addprefix $(group)/,$(ON_ARM64))
list-usual:
	@echo $(addprefix $(group)/,$(usual))
list-hosts:
	@echo $(addprefix $(group)/,$(usual) $(ON_HOSTS))
list-quick:
	@echo $(addprefix $(group)/,$(QUICK))
