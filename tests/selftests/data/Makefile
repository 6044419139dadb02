# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := sizes.sh backstores.sh settings.sh fua.sh pool.sh
BOTH_PROTOCOLS := y
USUAL := sizes@srp sizes@iser-yn backstores@iser-nn settings@srp fua@srp fua@iser-ny pool@srp
QUICK := fua@srp settings@iser-yn
