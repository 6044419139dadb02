# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := run.sh hosts.sh bisect.sh
FULL_ONLY := hosts bisect
ONCE := bisect
