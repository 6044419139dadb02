# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := lifecycle.sh link.sh logins.sh removal.sh device.sh greed.sh power.sh \
	allocations.sh logout.sh iwarp.sh soak.sh
TEST_VARIANTS := $(foreach program,link logins removal device greed power allocations soak, \
	$(program)@srp+long $(program)@iser-yn+long) lifecycle@srp lifecycle@iser-yn \
	power@srp+file power@iser-yn+direct power@srp+volume logout@srp
USUAL := link@iser-yn logins@srp removal@iser-yn device@srp greed@srp greed@iser-yn power@srp
FULL_ONLY := lifecycle allocations logout iwarp soak
ONCE := soak@%
DEBUG_ONLY := allocations@srp+long allocations@iser-yn+long logout@srp iwarp
ON_DEBUG = $(filter-out power@%+long,$(TEST_VARIANTS)) iwarp
ON_INFINIBAND = lifecycle@srp lifecycle@iser-yn link@srp+long $(usual)
