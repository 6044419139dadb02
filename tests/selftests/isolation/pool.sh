#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sessions that want more of the pool than there is cost a bystander nothing.
# shellcheck source=tests/selftests/isolation/lib.sh
. "$(dirname "$0")/lib.sh"

CROWD=24

setup() {
	local ext acls=()
	target load_module strait pool_mib=32
	serve_slow_and_plain
	target unmap_lun "$TPG" "$(acl 1)" 0
	for ((ext = 4; ext < 4 + CROWD; ext++)); do acls+=("$(acl "$ext")"); done
	target allow "$TPG" "${acls[@]}"
	random_file data 262144
}

# beside_stuck SESSIONS STEP...: each session has twelve large reads for the stalled disk. Initiator
# 1, which has only the other disk, then takes the steps between the pauses "stuck" and "served".
beside_stuck() {
	local i logins=() reads=() warm
	for ((i = 0; i < $1; i++)); do
		logins+=("login,ext=$((4 + i))" "${WARM_UP[@]}")
		reads+=("channel,index=$i" "command,count=12,cdb=$(read10 0 2048),in=$MIB")
	done
	mapfile -t warm < <(warm_up 1)
	start_probe "${logins[@]}" login "${warm[@]}" pause,name=ready "${reads[@]}" pause,name=stuck \
		"channel,index=$1" "${@:2}" pause,name=served
	stick $((12 * $1))
	target await exceeds stats/buffer_waits 0
	go_on stuck
}

ends() {
	go_on served
	initiator job_wait probe >/dev/null
	target resume slow
	target await has_channels 0
}

a_crowd_is_stuck() {
	trap 'target resume slow' EXIT
	beside_stuck "$CROWD" "command,lun=1,tag=2,cdb=$(write10 0 512),out=/tmp/data" wait \
		"command,lun=1,tag=3,cdb=$(read10 0 512),in=262144,save=/tmp/read" wait
	reach served
	initiator cmp /tmp/data /tmp/read
	(($(target get "$ADAPTER/pool_bytes") <= 32 * MIB))
	ends
}

# The pool is looked through for idle chunks once a second, which is not once a command.
keeps_off_the_lock() {
	local steps=()
	trap 'target resume slow' EXIT
	while ((${#steps[@]} < 400)); do steps+=("command,lun=1,cdb=$(read10 0 16),in=8192" wait); done
	beside_stuck 1 "${steps[@]}"
	reach served
	expect 202 session_stat 1 commands
	(($(session_stat 1 pool_visits) < 20))
	expect 0 session_stat 1 buffer_waits
	ends
}

add_case "two dozen sessions are stuck in a disk that the bystander does not have" a_crowd_is_stuck
add_case "one is over its share, and the bystander keeps its own chunks" keeps_off_the_lock
run_cases setup
