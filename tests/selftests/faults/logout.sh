#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A session is not freed while LIO still uses its command counter. See tests/modules/late_wakeup.c.
# Needs the debug kernel, whose report of a use after free fails the test.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it runs on the debug kernel'

# The race needs the woken thread on another CPU, which is likely but not certain.
late_wakeup() {
	local round
	target load_test_module late_wakeup
	for ((round = 0; round < 10; round++)); do
		expect "$ACCEPTED; tag=1 status=0x0" probe login command,cdb=120000000000 wait
		target await has_channels 0
	done
	expect Y target get /sys/module/strait_test_late_wakeup/parameters/delayed
	target rmmod strait_test_late_wakeup
}

add_case "LIO is late to wake the thread that ends a session" late_wakeup
run_cases serve_slow_and_plain
