#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# 64 sessions of 4 channels work at once, and a login beyond the memory is refused.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab "it uses up the target's memory"

SESSIONS_WANTED=64 CHANNELS=256 BYTES=8192

setup() {
	local ext acls=()
	target load_module strait_srp
	target mapped_disk slow "$DISK_512"
	target iblock slow /dev/mapper/slow
	listen
	target add_lun "$TPG" 0 slow
	for ((ext = 1; ext <= SESSIONS_WANTED; ext++)); do acls+=("$(acl "$ext")"); done
	target allow "$TPG" "${acls[@]}"
}

# The disk holds each channel's write until all are there. Another session then reads it.
all_at_once() {
	local i logins=() writes=() waits=() reads=() blocks=$((BYTES / 512)) other
	random_file data $((CHANNELS * BYTES))
	initiator split -b "$BYTES" --numeric-suffixes=100 -a3 /tmp/data /tmp/out
	for ((i = 0; i < CHANNELS; i++)); do
		other=$(((i + 4) % CHANNELS))
		logins+=("login,ext=$((i / 4 + 1)),action=$((i % 4 > 0))" 'command,cdb=12')
		writes+=("channel,index=$i" wait "command,cdb=$(write10 $((i * blocks)) "$blocks"),out=/tmp/out$((100 + i))")
		reads+=("channel,index=$i"
			"command,cdb=$(read10 $((other * blocks)) "$blocks"),in=$BYTES,save=/tmp/in$((100 + other))")
		waits+=("channel,index=$i" wait)
	done

	start_probe "${logins[@]}" pause,name=ready "${writes[@]}" "${waits[@]}" "${reads[@]}" "${waits[@]}" \
		pause,name=ended
	reach ready
	target stall slow
	go_on ready
	target await exceeds stats/express $((CHANNELS - 1))
	target resume slow
	reach ended

	expect $((2 * CHANNELS)) target total stats/express
	expect 12 target eval "ls -d $ADAPTER/cq* | wc -l"
	go_on ended
	expect $((2 * CHANNELS)) eval "answers $((2 * CHANNELS)) | grep -c 'status=0x0$'"
	initiator eval 'cat /tmp/in* | cmp - /tmp/data'
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 $((CHANNELS * BYTES))
	target await test ! -e "$ADAPTER"
}

# Files in memory take all but 40 MiB above min_free_mib, and logins the rest. They ask for ten
# times that, since MemAvailable leaves out free pages that the CPUs keep for themselves.
out_of_memory() {
	local logins=() result
	while ((${#logins[@]} < 120)); do logins+=('login,ext=2,action=1'); done
	connect 1
	target fallocate -l 900M /dev/shm/ballast
	target fallocate -l $(($(available_mib) - 128 - 40))M /tmp/ballast

	result=$(probe "${logins[@]}" | cut -d' ' -f1,2)
	[[ $result == accepted*'rejected 0x10001' ]] || fail "$result"
	expect_log 'MiB are available, and min_free_mib is 128'
	refuses target logged 'Out of memory'
	verified_io "$(disk 1)" '' 4096 65536

	target rm /dev/shm/ballast /tmp/ballast
	expect "$ACCEPTED" probe login,ext=3
}

add_case "verified I/O on 256 channels" all_at_once
add_case "running out of memory refuses the login" out_of_memory
run_cases setup
