#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An ORDERED command waits for express commands, and they for it.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

READ="command,cdb=$(read10 0 8),in=4096"
WRITE="command,cdb=$(write10 0 8)"

setup() {
	serve_slow_and_plain
	connect 2
	random_file first 4096
	random_file second 4096
}

# The probe's channel has a write stuck, an ORDERED write behind it, and a read behind that.
same_channel() {
	start_probe login "${WARM_UP[@]}" pause,name=ready "$WRITE,out=/tmp/first" pause,name=stuck \
		"$WRITE,tag=2,attribute=ordered,out=/tmp/second" "$READ,tag=3,save=/tmp/read" wait,count=3
	reach ready
	target stall slow
	raises stats/express go_on ready
	raises refused/ordering go_on stuck
	target resume slow
	expect 'tag=1 status=0x0; tag=2 status=0x0' eval 'answers 3 | grep -v tag=3'
	expect "$(file_digest second)" stored_digest "$DISK_512" 0 4096
}

# The ORDERED command needs no disk, so only the express write can be what holds it up.
other_session() {
	local device
	device=$(disk 2)
	clear_attentions "$device"
	start_probe login "${WARM_UP[@]}" pause,name=ready command,attribute=ordered,cdb=00 \
		pause,name=delayed peek pause,name=seen wait
	reach ready
	target stall slow
	raises stats/express initiator job_start stuck scsi-tool "$device" \
		"send,cdb=$(write10 0 8),out=/tmp/first"
	raises refused/opcode go_on ready
	raises refused/ordering initiator job_start later scsi-tool "$device" \
		"send,cdb=$(read10 0 8),in=4096,save=/tmp/read"
	go_on delayed
	reach seen
	target resume slow
	go_on seen

	expect 'nothing; tag=1 status=0x0' answers 2
	expect good initiator job_wait stuck
	expect good initiator job_wait later
	initiator cmp /tmp/first /tmp/read
	counts stats/express 1 expect good send "$device" "cdb=$(read10 0 8),in=4096"
}

# after_an_abort LANE ATTRIBUTE: LIO by itself never lets go of an aborted command's place.
after_an_abort() {
	target setting express "$1"
	start_probe login "${WARM_UP[@]}" pause,name=ready "$READ,attribute=$2" pause,name=stuck \
		manage,function=1,task=1 wait command,tag=2,attribute=ordered,cdb=00 wait
	reach ready
	target stall slow
	raises stats/commands go_on ready
	go_on stuck
	target await sleeps_in target_put_cmd_and_wait
	target resume slow
	expect 'tag=1000 tmf=0; tag=2 status=0x0' eval "answers 2 | sed 's/ credits=2//'"
}

add_case "within a channel" same_channel
add_case "between sessions" other_session
add_case "after an express command was aborted" after_an_abort Y ''
add_case "after a command of LIO's was aborted" after_an_abort N ''
add_case "after an ORDERED command was aborted" after_an_abort Y ordered
run_cases setup
