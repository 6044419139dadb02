# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := conditions.sh commands.sh reservations.sh stuck.sh ordering.sh stream.sh
BOTH_PROTOCOLS := y
USUAL := conditions@srp commands@iser-ny reservations@iser-yy stuck@srp \
	ordering@iser-ny stream@iser-yn
QUICK := stuck@iser-yy ordering@srp
ON_DEBUG = $(usual)
