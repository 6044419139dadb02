# SPDX-License-Identifier: GPL-2.0
TEST_PROGS := login.sh portals.sh pending.sh control.sh unsolicited.sh malformed.sh \
	task_management.sh teardown.sh multipath.sh targetcli.sh three_fabrics.sh libiscsi.sh
FULL_ONLY := portals multipath targetcli three_fabrics libiscsi
ON_HOSTS := portals
ON_DEBUG = $(full)
