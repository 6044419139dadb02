# SPDX-License-Identifier: GPL-2.0
#
# Each folder is a group, as in kselftest: its Makefile names its TEST_PROGS, and QUICK are the
# tests that `make test` runs on every kernel. `settings` limits the time of one program, unless
# its group has its own.
TARGETS := data express adapter srp iser faults isolation conformance ctl service infiniband kernels link bench meta

list-all list-full list-again list-usual list-quick list-debug list-arm64 list-hosts:
	@for group in $(TARGETS); do $(MAKE) -s -C $$group -f Makefile -f ../list.mk $@; done
