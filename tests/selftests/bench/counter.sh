#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The lab's counter of instructions and bytes, with guests of its own.
# shellcheck source=tests/selftests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

with_own_guests

RESULTS=$WORK/results.json

measure() {
	cat >"$WORK/plan.toml" <<-'PLAN'
		version = 1
		target = { command = ["tools/lab/bench", "agent", "target"], counter = "/tmp/bench/counter" }
		initiator.command = ["tools/lab/bench", "agent", "initiator"]
		commands.reboot = 'tools/lab/bench boot "$KERNEL"'
		run = { boots = 1, repeats = 1, warm_up_ios = 50, ios = 200 }
		disk.ramdisk.size = "16M"
		[[matrix]]
		target = "strait-srp"
		backstore = ["null", "ramdisk"]
		[[matrix]]
		target = ["ib_srpt", "tgt-iser"]
	PLAN
	env -u LAB_RUN strait-bench run "$WORK/plan.toml" --output "$RESULTS"
}

# counted TARGET BACKSTORE EXPRESSION: in Python, over the `owners` and `events` of its 4 KiB reads.
counted() {
	holds "$RESULTS" "[$3 for r in runs for owners in [r['instructions']['owners']]
		for events in [r['instructions']['events']]
		if (r['factors']['target'], r['factors']['backstore']) == ('$1', '$2')] == [True]"
}

add_case "a ramdisk's data is copied once" counted strait-srp ramdisk "4000 < events['bytes_copied'] < 5000"
add_case "Soft-RoCE's copies are left out" counted strait-srp null "events['bytes_copied'] < 1000"
add_case "a batch arms its queue once" counted strait-srp null "0 < events['arms'] < 0.5"
add_case "a fresh page is cleared" counted ib_srpt null "events['bytes_cleared'] >= 4096"
add_case "a daemon counts with its system calls" counted tgt-iser null "owners['daemon'] > 500 < owners['syscalls']"
add_case "no other process counts" counted ib_srpt null "not {'daemon', 'syscalls'} & set(owners)"
run_cases measure
