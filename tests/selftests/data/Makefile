# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := sizes.sh backstores.sh settings.sh fua.sh pool.sh
QUICK_PROGS := sizes.sh
