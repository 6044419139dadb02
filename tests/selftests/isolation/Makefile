# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := stuck.sh pool.sh reconnect.sh locks.sh limits.sh
TEST_VARIANTS := $(foreach program,$(basename $(TEST_PROGS)),$(program)@srp+long $(program)@iser-yn+long)
USUAL := stuck@iser-yn pool@srp reconnect@srp locks@srp limits@iser-yn
ON_DEBUG = $(TEST_VARIANTS)
