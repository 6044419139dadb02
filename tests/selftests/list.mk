# SPDX-License-Identifier: GPL-2.0
#
# A group that sets BOTH_PROTOCOLS is run in variants, named as in data/sizes@srp. In iser-yn,
# the letters are ImmediateData and InitialR2T. The usual run gives each program one of those.
group := $(notdir $(CURDIR))
programs := $(addprefix $(group)/,$(basename $(TEST_PROGS)))
iser := iser-yn iser-yy iser-nn iser-ny
in-turn := $(wordlist 1,$(words $(programs)),$(foreach program,$(programs),$(iser)))

ifdef BOTH_PROTOCOLS
full := $(foreach variant,srp $(iser),$(programs:=@$(variant)))
usual := $(programs:=@srp) $(join $(programs:=@),$(in-turn))
endif

list-full:
	@echo $(or $(full),$(programs))
list-usual:
	@echo $(or $(usual),$(programs))
list-quick:
	@echo $(addprefix $(group)/,$(QUICK))
