# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := runner.sh shards.sh settings_file.sh hosts.sh
FULL_ONLY := runner hosts
ONCE := shards settings_file hosts
