# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := evidence.sh cross.sh rpm.sh upgrade.sh
FULL_ONLY := evidence cross rpm upgrade
ONCE := $(FULL_ONLY)
