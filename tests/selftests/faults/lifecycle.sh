#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A session's life in brief, for `make check` and the debug kernel: I/O, aborts, and ends under load.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITE="command,cdb=$(write10 0 8),out=/tmp/data"

setup() {
	serve_slow_and_plain
	random_file data 4096
	connect 2
}

in_the_lane() {
	raises stats/express verified_io "$(disk 2 1)" "$DISK_SPARE" 4096 131072
}

through_lio() {
	target setting express N
	counts stats/express 0 verified_io "$(disk 2 1)" '' 4096 131072
	target setting express Y
}

# aborts LANE WRITES FUNCTION_OPTIONS: the answer comes only once the disk has let go of the writes.
aborts() {
	target await has_channels 1
	target setting express "$1"
	start_probe login "${WARM_UP[@]}" pause,name=ready "$WRITE,tag=7,count=$2" pause,name=stuck \
		"manage,$3" pause,name=waiting peek pause,name=seen wait
	stick "$2"
	release_when_waiting
	says $'nothing\ntag=1000 tmf=0' answers 2
	target setting express Y
}

vanishes() {
	target await has_channels 1
	start_probe login "${WARM_UP[@]}" pause,name=ready "$WRITE,count=8" pause,name=stuck
	stick 8
	go_on stuck
	probe_result >/dev/null
	target resume slow
	target await has_channels 1
}

logs_out() {
	start_fio "$(disk 2 1)"
	disconnect 2
	target await none "$SESSIONS/*"
	initiator job_stop fio >/dev/null
}

# reset_guest fails if a module stays in use, or an RDMA resource is left.
is_removed() {
	connect_eagerly 2
	start_fio "$(disk 2 1)"
	target reset_guest
	target test ! -e /sys/module/strait
	await_safe_logout 2
	disconnect 2 || true
	initiator job_stop fio >/dev/null
}

add_case "verified I/O in the express lane" in_the_lane
add_case "and through LIO" through_lio
add_case "ABORT TASK of a stuck express write" aborts Y 1 function=1,task=7
add_case "ABORT TASK of a stuck write in LIO" aborts N 1 function=1,task=7
add_case "LUN RESET of stuck writes" aborts Y 8 "function=$LUN_RESET"
add_case "an initiator leaves with writes in a disk" vanishes
add_case "a logout under load" logs_out
add_case "the target is removed under load, and its modules unloaded" is_removed
run_cases setup
