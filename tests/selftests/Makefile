# SPDX-License-Identifier: GPL-2.0
#
# Each folder is a group, as in kselftest: its Makefile names its TEST_PROGS, and QUICK_PROGS
# are those that `make test` runs on every kernel. `settings` limits the time of one program.
TARGETS := data express srp meta

list-all list-quick:
	@for group in $(TARGETS); do $(MAKE) -s -C $$group -f Makefile -f ../list.mk $@; done
