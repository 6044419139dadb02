# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := conditions.sh commands.sh reservations.sh stuck.sh ordering.sh stream.sh
BOTH_PROTOCOLS := y
QUICK := stuck@srp ordering@iser-nn stream@iser-yy
