# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := conditions.sh commands.sh reservations.sh stuck.sh ordering.sh stream.sh
QUICK_PROGS := stuck.sh ordering.sh stream.sh
