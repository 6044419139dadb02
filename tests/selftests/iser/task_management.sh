#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Aborts and resets are answered after what they cover, and the window opens again.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITE="command,cdb=$(write10 0 8),out=/tmp/data"

setup() {
	serve_slow_and_plain
}

# waits_for_the_disk LANE WRITES FUNCTION_OPTIONS NEXT_ANSWER
waits_for_the_disk() {
	random_file data 4096
	target await has_channels 0
	target setting express "$1"
	start_probe login "${WARM_UP[@]}" pause,name=ready "$WRITE,tag=7,count=$2" pause,name=stuck \
		"manage,$3" pause,name=waiting nop,tag=9 wait peek pause,name=seen wait window \
		command,tag=99,cdb=00 wait
	stick "$2"
	[ "$1" = N ] || ! has_lane || expect "$2" target total stats/express
	release_when_waiting
	expect "tag=9 pong=; nothing; tag=1000 tmf=0; window=64; tag=99 $4" answers 5
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 4096
	target setting express Y
}

# It has never reached LIO, since the four before it have taken the session's share of the pool.
abort_before_start() {
	target await has_channels 0
	start_probe login "${WARM_UP[@]}" pause,name=ready \
		"command,count=5,cdb=$(read10 0 32768),in=$((16 << 20))" pause,name=stuck \
		manage,function=1,task=5 wait window
	stick 5
	go_on stuck
	expect 'tag=1000 tmf=0; window=60' answers 2
	target resume slow
}

# responds CODE OPTIONS
responds() {
	expect "accepted; tag=1000 tmf=$1; window=64" probe login,ext=3 "manage,$2" wait window
}

# The command times out, and the initiator's error handler aborts it.
stock_abort() {
	local device session
	connect 2
	device=$(disk 2) session=$(target session_of "$(acl 2)")
	clear_attentions "$device"
	target stall slow
	initiator job_start write scsi-tool "$device" "send,cdb=$(write10 0 8),out=/tmp/data,timeout=1000"
	target await sleeps_in target_put_cmd_and_wait
	target resume slow
	initiator job_wait write >/dev/null
	verified_io "$device" "$DISK_512" 4096
	expect '1; 1' target cat "$session"/stats/{aborted,task_management}
}

add_case "ABORT TASK of a stuck express write" waits_for_the_disk Y 1 function=1,task=7 status=0x0
add_case "ABORT TASK of a stuck write in LIO" waits_for_the_disk N 1 function=1,task=7 status=0x0
add_case "LUN RESET of a full window" waits_for_the_disk Y 64 function=5 'status=0x2 sense=6/29/03'
add_case "ABORT TASK of a command that waits for a buffer" abort_before_start
add_case "ABORT TASK of nothing" responds 1 function=1,task=99
add_case "a numbered request" responds 1 function=1,task=99,opcode=2
add_case "a LUN that is not there" responds 2 function=5,lun=9
add_case "TASK REASSIGN" responds 4 function=8
add_case "a function that nobody has" responds 5 function=0x55
add_case "a target reset, which LIO lacks" responds 255 function=6
add_case "the stock initiator's abort" stock_abort
run_cases setup
