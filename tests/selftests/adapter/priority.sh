#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Task management and NOPs go ahead of data, with the pool and the send queue used up.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab 'it slows the link with netem'


setup() {
	target load_module strait pool_mib=32
	serve_slow_and_plain
	# Data must queue for the link, however fast the host is.
	target impair_link rate 40mbit limit 100000
}

# without_buffers STEP...: sends the steps after 12 reads, of which the session's share of the pool
# is eight. The disk holds them, and so for good.
without_buffers() {
	start_probe login "${WARM_UP[@]}" pause,name=ready "command,count=12,cdb=$(read10 0 2048),in=$MIB" \
		pause,name=stuck "$@"
	stick 12
	target exceeds stats/buffer_waits 0
	go_on stuck
}

pool_used_up() {
	local steps=('manage,function=1,task=99' wait) wanted="tag=1000 tmf=$NO_TASK"
	[ "$PROTOCOL" = srp ] || steps+=(nop wait) wanted+='; tag=1000 pong='
	without_buffers "${steps[@]}"
	expect "$wanted" answers $((${#steps[@]} / 2))
	target resume slow
}

# behind_reads STEP COUNT: sends STEP when one of 16 reads has ended, and prints what follows.
behind_reads() {
	target await has_channels 0
	probe login "${WARM_UP[@]/command/command,lun=1}" \
		"command,lun=1,count=16,cdb=$(read10 0 1024),in=$((MIB / 2))" wait "$1" "wait,count=$2" |
		tail -n "$2"
}

# overtakes STEP ANSWER: all 16 reads are in the send queue, and the last is still behind it.
overtakes() {
	local order
	order=$(behind_reads "$1" 16)
	[[ $order == *"$2"*'status=0x0'* ]] || fail "it came last: $order"
}

# Its data is dropped, so the answer waits for nobody else's.
victim_in_the_queue() {
	local order
	order=$(behind_reads manage,function=1,lun=1,task=16 15)
	[[ $order == *'tag=1000 tmf=0'*'status=0x0'* && $order != *'tag=16 '* ]] || fail "$order"
}

# Only eight reads get a buffer, so the victim has not even started, and the disk holds those.
victim_without_a_buffer() {
	target await has_channels 0
	without_buffers manage,function=1,task=12 wait
	says "tag=1000 tmf=0" answers 1
	target resume slow
}

add_case "with the pool used up" pool_used_up
add_case "an abort overtakes queued data" overtakes manage,function=1,lun=1,task=99 "tmf=$NO_TASK"
[ "$PROTOCOL" = srp ] || add_case "so does a NOP" overtakes nop pong=
add_case "a victim that has sent nothing never does" victim_in_the_queue
add_case "nor does one that has not started wait its turn" victim_without_a_buffer
run_cases setup
