#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A shared receive queue serves many channels, and none of them can use it up.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# Far fewer receives than commands, so that one that is held or lost soon shows.
RECEIVES=8
NO_IMMEDIATE='accepted credits=128 flags=0x0'

setup() {
	target load_module strait_srp srpt_srq_size="$RECEIVES"
	serve_slow_and_plain
	# Soft-RoCE breaks a connection when it has to retry past a memory registration.
	initiator reload_initiator ib_srp register_always=N never_register=Y
	connect 3
	target put "$TPG/attrib/use_srq" 1
	connect 1 ch_count=2
}

new_logins_share() {
	expect 'own shared shared' target each_channel receive_queue
	counts stats/immediate_writes 0 verified_io "$(disk 1 1)" "$DISK_SPARE" 4096 65536
	disconnect 3
}

stuck_commands_hold_none() {
	start_probe login,ext=2 "${WARM_UP[@]}" pause,name=ready \
		"command,count=100,cdb=$(read10 0 8),in=4096" pause,name=stuck manage,function=1,task=999 wait
	stick 100
	go_on stuck
	expect 'tag=1000 tmf=0' answers 1
	verified_io "$(disk 1 1)" '' 4096
	target resume slow
}

# Each of these fails in a receive, or with one in hand.
bad_messages_lose_none() {
	local i steps=() wanted=''
	for ((i = 0; i < RECEIVES; i++)); do
		steps+=('login,ext=2,size=1000' 'raw,hex=02,length=2000' wait 'login,ext=2' 'raw,hex=02,length=9000' wait)
		wanted+="$NO_IMMEDIATE; closed; $NO_IMMEDIATE; closed; "
	done
	expect "${wanted%; }" eval "probe ${steps[*]} | sed s/flags=0x1/flags=0x0/"
	expect_log 'a message has exceeded the agreed 1000 bytes'
	verified_io "$(disk 1 1)" '' 4096
}

# With more receives than a channel has room for, the flood gets as far as its limit.
flood() {
	disconnect 1
	target reset_guest
	target load_module strait_srp srpt_srq_size=512
	serve_slow_and_plain
	target put "$TPG/attrib/use_srq" 1
	start_probe login "${WARM_UP[@]}" pause,name=ready "command,count=360,cdb=$(read10 0 1),in=512" wait
	stick 1
	expect_log 'it has sent more than it has credit for'
	target resume slow
	expect closed answers 1
	target await test ! -e "$ADAPTER"
}

add_case "it applies from the next login" new_logins_share
add_case "commands that are stuck in a disk hold no receive" stuck_commands_hold_none
add_case "bad messages lose no receive" bad_messages_lose_none
add_case "a channel that floods it is closed" flood
run_cases setup
