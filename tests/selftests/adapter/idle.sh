#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A channel has the memory for all of its commands only while it is busy.
# shellcheck source=tests/selftests/adapter/lib.sh
. "$(dirname "$0")/lib.sh"

WRITES=48

setup() {
	serve_slow_and_plain
	random_file data 4096
}

# start_idle STEP...: logs in and sets IDLE to the channel's size. The steps follow "ready".
start_idle() {
	target await has_channels 0
	target setting idle_shrink_seconds 0
	start_probe login "${WARM_UP[@]}" pause,name=ready "$@"
	reach ready
	IDLE=$(target each_channel memory_bytes)
}

# By over a hundred commands, each of which has a page.
has_grown() {
	target await eval "((\$(each_channel memory_bytes) > $IDLE + 100 * 4096))"
}

# Two looks at the channel, which are 5 s apart, and time for what follows.
let_it_idle() {
	target setting idle_shrink_seconds 1
	sleep 13
}

path_checks() {
	start_idle "${ONE_BY_ONE[@]}" pause,name=checked
	go_on ready
	reach checked
	expect "$IDLE" target each_channel memory_bytes
	go_on checked
	expect 22 eval 'probe_result | grep -c status='
}

# The writes are more than an idle channel has commands, and come twice.
stuck_burst() {
	local writes
	writes="command,count=$WRITES,cdb=$(write10 0 8),out=/tmp/data"
	start_idle "$writes" "command,lun=1,tag=99,cdb=00" wait pause,name=stuck "wait,count=$WRITES" \
		pause,name=ended "$writes" "wait,count=$WRITES" pause,name=again
	stick "$WRITES"
	reach stuck
	let_it_idle
	has_grown

	target resume slow
	go_on stuck
	reach ended
	target await prints "$IDLE" each_channel memory_bytes
	target setting idle_shrink_seconds 0
	go_on ended
	reach again
	has_grown
	go_on again
	expect $((2 * WRITES)) eval "answers $((2 * WRITES)) | grep -c status=0x0"
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 4096
}

between_loads() {
	local busy
	target await has_channels 0
	connect 1
	for _ in 1 2; do
		target setting idle_shrink_seconds 0
		verified_io "$(disk 1)" "$DISK_512" 4096 65536
		busy=$(target each_channel memory_bytes)
		target setting idle_shrink_seconds 1
		target await eval "((\$(each_channel memory_bytes) < $busy - 100 * 4096))"
	done
	disconnect 1
}

add_case "path checks do not make a channel grow" path_checks
add_case "it grows past stuck commands, keeps them, and shrinks once they have ended" stuck_burst
add_long_case "the stock initiator's data is right after each pause" between_loads
run_cases setup
