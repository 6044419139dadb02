# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := export.sh apply.sh packages.sh
FULL_ONLY := packages
