# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := evidence.sh ofed.sh cross.sh rpm.sh upgrade.sh
FULL_ONLY := evidence ofed cross rpm upgrade
ONCE := $(FULL_ONLY)
