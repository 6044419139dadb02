#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A completion queue outlasts its last notification. The profile warns of one that does not.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_soft_roce 'it drives tests/modules/adapter.c'

setup() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
	target put /sys/module/strait_test_adapter/parameters/linger_ms 50
}

# Only now and then does the teardown run on another CPU than the notification.
slow_notifications() {
	local i
	for ((i = 0; i < 60; i++)); do
		target setting cpus $((i % 2))
		probe login >/dev/null
		target await none "$ADAPTER/cq*"
	done
}

add_case "sessions end during slow notifications" slow_notifications
run_cases setup
