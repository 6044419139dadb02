# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := sizes.sh backstores.sh settings.sh fua.sh pool.sh
BOTH_PROTOCOLS := y
QUICK := fua@srp settings@iser-yn
