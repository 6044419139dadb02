#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shared pool is bounded and fair, and carries no bytes between initiators.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	target load_module strait pool_mib=32
	serve_slow_and_plain
	# Its reads succeed without touching the buffer, or beyond the end of its file.
	target modprobe null_blk nr_devices=1 gb=1 max_sectors=1024
	case $STORE in
	ramdisk) target backstore rd_mcp null rd_pages=4096,rd_nullio=1 ;;
	file) add_store null "/tmp/short,fd_dev_size=$((16 * MIB))" ;;
	*) add_store null /dev/nullb0 ;;
	esac
	target add_lun "$TPG" 2 null
	target map_lun "$TPG" "$(acl 1)" 2
	target map_lun "$TPG" "$(acl 2)" 2
	connect 1
	connect 2
}

# Only a read makes the chunks the session's own, so that the next one shows what they hold. The
# write gets others if it arrives before the adapter has reported the read as sent.
leave_secret_in_chunks() {
	local device
	device=$(disk 1 2)
	for _ in {1..5}; do
		expect 'good; good; good' send "$device" "cdb=$(read10 0 512),in=262144" \
			"cdb=$(write10 0 512),out=/tmp/secret" "cdb=$(read10 0 512),in=262144,save=/tmp/own"
		initiator cmp -s -n 262144 /tmp/own /dev/zero || break
	done
	complains differ initiator cmp -n 262144 /tmp/own /dev/zero
}

# changes_hands LANE [STEP]: the second initiator sends that before it reads.
changes_hands() {
	target setting express "$1"
	random_file secret 262144
	clear_attentions "$(disk 1 2)"
	clear_attentions "$(disk 2 2)"
	leave_secret_in_chunks

	# The first initiator's chunks are now the next to be handed out.
	disconnect 1
	target await has_channels 1
	(($# == 1)) || expect good send "$(disk 2 2)" "$2"
	expect good send "$(disk 2 2)" "cdb=$(read10 4096 768),in=393216,save=/tmp/other"
	initiator cmp -n 393216 /tmp/other /dev/zero
	target setting express Y
	connect 1
	# Or the next case would find the chunks that this session keeps at hand.
	disconnect 2
	target await has_channels 1
	connect 2
}

# A chunk is not cleared for a write, and this one covers only a part of it.
after_a_short_write() {
	initiator truncate -s 20480 /tmp/zeroes
	changes_hands Y "cdb=$(write10 0 40),out=/tmp/zeroes"
}

# Each of three sessions wants half of the pool.
stuck_sessions_starve_nobody() {
	local ext steps=()
	clear_attentions "$(disk 2 1)"
	target allow "$TPG" "$(acl 4)" "$(acl 5)"
	for ext in 3 4 5; do steps+=("login,ext=$ext" 'command,cdb=00' wait 'command,cdb=00' wait); done
	steps+=('pause,name=ready')
	for ext in 0 1 2; do
		steps+=("channel,index=$ext" "command,count=8,cdb=$(read10 0 4096),in=$((2 * MIB))")
	done
	for ext in 0 1 2; do steps+=("channel,index=$ext" 'wait,count=8'); done
	start_probe "${steps[@]}"
	reach ready
	target stall slow
	go_on ready
	for ext in 3 4 5; do
		target await grep -qx 10 "$(target session_of "$(acl "$ext")")/stats/commands"
	done

	verified_io "$(disk 2 1)" '' 524288
	(($(target get "$ADAPTER/pool_bytes") <= 32 * MIB))
	target resume slow
	expect 24 eval 'answers 24 | grep -c status=0x0$'
}

add_case "an express read gets no other initiator's bytes" changes_hands Y
add_case "nor does a read through LIO" changes_hands N
add_case "nor a read after a write that had the same buffer" after_a_short_write
[ "$STORE" != iblock ] || add_case "sessions stuck on a disk starve nobody" stuck_sessions_starve_nobody
run_cases setup
