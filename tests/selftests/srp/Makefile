# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := login.sh descriptors.sh malformed.sh task_management.sh teardown.sh configfs.sh \
	targetcli.sh observability.sh memory.sh srq.sh ib_cm_on_roce.sh many.sh
FULL_ONLY := many memory srq targetcli
ON_HOSTS := memory srq
# A debug kernel inflates what memory.sh measures.
ON_DEBUG = $(usual) srq targetcli
