# SPDX-License-Identifier: GPL-2.0
#
# A group that sets BOTH_PROTOCOLS is run in variants, named as in data/sizes@srp. In iser-yn,
# the letters are ImmediateData and InitialR2T. USUAL picks those for `make test`.
group := $(notdir $(CURDIR))
programs := $(basename $(TEST_PROGS))
variants := srp iser-yy iser-yn iser-ny iser-nn
full := $(if $(BOTH_PROTOCOLS),$(foreach variant,$(variants),$(programs:=@$(variant))),$(programs))
left-out := $(foreach program,$(programs),$(if $(filter $(program)@%,$(USUAL)),,$(program)))

list-full:
	@echo $(addprefix $(group)/,$(full))
list-usual:
	@echo $(addprefix $(group)/,$(USUAL) $(left-out))
list-quick:
	@echo $(addprefix $(group)/,$(QUICK))
