#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Aborts and resets end after what they cover, on every channel, and credits come back.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITE="command,cdb=$(write10 0 8),out=/tmp/data"

setup() {
	serve_slow_and_plain
	random_file data 4096
}

# abort_stuck_write LANE
abort_stuck_write() {
	target await has_channels 0
	target setting express "$1"
	start_probe login "${WARM_UP[@]}" pause,name=ready "$WRITE,tag=7,immediate=1" pause,name=stuck \
		manage,function=1,task=7 pause,name=waiting peek pause,name=seen wait \
		command,tag=8,cdb=00 wait
	stick 1
	release_when_waiting
	expect 'nothing; tag=1000 tmf=0 credits=2; tag=8 status=0x0' answers 3
	target setting express Y
}

# The second channel gets no response to carry its credits, so it is sent them.
reset_covers_all_channels() {
	target await has_channels 0
	start_probe login login,action=1 "${WARM_UP[@]}" pause,name=ready \
		"$WRITE,count=100,immediate=1" pause,name=stuck channel,index=0 manage,function=8 \
		pause,name=waiting peek pause,name=seen wait channel,index=1 wait \
		command,tag=500,cdb=00 wait
	stick 100
	release_when_waiting
	expect 'nothing; tag=1000 tmf=0; credit-request credits=64; tag=500 status=0x2 sense=6/29/03 credits=37' \
		answers 4
}

# The read is over as far as LIO knows, while its data is still on the way.
reply_does_not_overtake_data() {
	target await has_channels 0
	start_probe login login,action=1 "${WARM_UP[@]}" pause,name=ready \
		"command,tag=5,cdb=$(read10 0 32768),in=$((16 << 20))" pause,name=sending \
		channel,index=0 manage,function=1,task=5 wait channel,index=1 peek
	reach ready
	raises stats/send_waits go_on ready
	go_on sending
	expect 'tag=1000 tmf=0; tag=5 status=0x0' answers 2
}

# It has never reached LIO, since the four before it have taken the session's share of the pool.
abort_before_start() {
	local large
	large="command,cdb=$(read10 0 32768),in=$((16 << 20))"
	target await has_channels 0
	start_probe login "${WARM_UP[@]}" pause,name=ready "$large,count=5" pause,name=stuck \
		manage,function=1,task=5 wait pause,name=end
	stick 5
	go_on stuck
	reach end
	expect 1 target total stats/aborted
	go_on end
	expect 'tag=1000 tmf=0 credits=2' answers 1
	target resume slow
}

# responds CODE OPTIONS
responds() {
	expect "tag=1000 tmf=$1" eval "probe login,ext=3 manage,$2 wait | tail -n 1"
}

# The command times out, and the initiator's error handler aborts it.
stock_abort() {
	local device
	connect 2
	device=$(disk 2)
	clear_attentions "$device"
	target stall slow
	initiator job_start write scsi-tool "$device" "send,cdb=$(write10 0 8),out=/tmp/data,timeout=1000"
	target await sleeps_in target_put_cmd_and_wait
	target resume slow
	initiator job_wait write >/dev/null
	expect 1 target total stats/aborted
	verified_io "$device" "$DISK_512" 4096
}

add_case "ABORT TASK of a stuck express write" abort_stuck_write Y
add_case "ABORT TASK of a stuck write in LIO" abort_stuck_write N
add_case "LUN RESET covers every channel" reset_covers_all_channels
add_case "the reply does not overtake the data of its victim" reply_does_not_overtake_data
add_case "ABORT TASK of a command that waits for a buffer" abort_before_start
add_case "ABORT TASK of nothing" responds 0 function=1,task=99
add_case "a LUN that is not there" responds 5 function=8,lun=9
add_case "a function that LIO lacks" responds 4 function=2
add_case "a function that nobody has" responds 4 function=0x55
add_case "the stock initiator's abort" stock_abort
run_cases setup
