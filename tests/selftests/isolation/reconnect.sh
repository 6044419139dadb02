#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A host that has lost its connection gets its disks back, and one that is gone is noticed.
# shellcheck source=tests/selftests/isolation/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	serve_slow_and_plain
	random_file data 4096
}

ends() {
	disconnect 1
	target await has_channels 0
}

# All timeouts are at their defaults, so the initiator tries an abort and resets, and then logs in
# again and tests the disk. The stall outlasts all that.
long_stall() {
	local device
	connect 1
	device=$(disk 1)
	target stall slow
	raises stats/express initiator job_start write dd if=/tmp/data "of=$device" bs=4096 oflag=direct status=none
	sleep 75
	target resume slow
	initiator job_wait write
	expect running initiator get "/sys/block/${device##*/}/device/state"
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 4096
	ends
}

# The stock initiator's scan starts at LUN 0, which the probe has left a write in under its name.
scan_passes_a_stuck_lun() {
	trap 'target resume slow' EXIT
	start_probe login "${WARM_UP[@]}" pause,name=ready "command,cdb=$(write10 0 8),out=/tmp/data" \
		pause,name=stuck
	reach ready
	target stall slow
	raises stats/express go_on ready
	go_on stuck
	initiator job_start login srp_login 1 ch_count=1
	initiator await eval '! none "/sys/class/scsi_device/*:0:0:1/device/block/*"'
	target resume slow
	initiator job_wait login >/dev/null
	ends
}

short_of_memory() {
	local session
	trap 'target setting min_free_mib 128' EXIT
	connect_eagerly 1
	session=$(target session_of "$(acl 1)")
	target setting min_free_mib 16777216
	refuses eval 'probe login,ext=2 | grep ^accepted'
	expect_log 'min_free_mib is 16777216'

	force_reconnect
	target await test ! -e "$session"
	initiator await "${PROTOCOL}_is_up" 1
	verified_io "$(disk 1)" "$DISK_512" 4096
	ends
}

set_mac() {
	target ip link set eth0 address "$1"
	initiator ip neighbour flush dev eth0
}

new_mac_address() {
	local gid=/sys/class/infiniband/$TARGET_DEVICE/ports/$TARGET_PORT/gids/0 old
	needs_soft_roce 'it changes the MAC address'
	old=$(target get "$gid")
	trap 'set_mac $TARGET_MAC' EXIT
	set_mac "${TARGET_MAC%:*}:77"
	target await eval "[[ \$(<$gid) != @($old|0000:*) ]]"
	connect 1
	verified_io "$(disk 1)" "$DISK_512" 4096
	ends
}

lane_opens_later() {
	local device state
	device=$(target load_debug_disk delay=0)
	state=/sys/block/${device##*/}/device/state
	target iblock late "$device"
	target add_lun "$TPG" 2 late
	target map_lun "$TPG" "$(acl 1)" 2
	target put "$state" offline
	start_probe login command,lun=2,cdb=00 wait "command,lun=2,cdb=$(read10 0 8),in=4096" wait \
		pause,name=offline command,lun=2,cdb=00 wait "command,lun=2,cdb=$(read10 0 8),in=4096" wait \
		pause,name=online
	reach offline
	target put "$state" running
	counts stats/express 1 eval 'go_on offline; reach online'
	go_on online
	expect 'tag=1 status=0x0' answers 1
	target await has_channels 0
}

# The probe sends nothing, so only a DREQ can tell it.
lost_disconnect() {
	needs_lab 'it cuts the link'
	start_probe login "${WARM_UP[@]}" pause,name=idle wait
	reach idle
	cut_link
	target put "$TPG/enable" 0
	target await has_channels 0
	mend_link
	target put "$TPG/enable" 1
	go_on idle
	expect closed answers 1
}

idle_host_dies() {
	local session
	needs_lab 'it cuts the link'
	connect 1 tl_retry_count=6
	session=$(target session_of "$(acl 1)")
	target setting idle_probe_seconds 1
	raises stats/send_posts true
	raises stats/send_posts true
	verified_io "$(disk 1)" '' 4096
	target test -e "$session"

	cut_link
	(
		trap mend_link EXIT
		target await has_channels 0
	)
	# The DREQ gets through now, and it logs in again.
	target await has_channels 1
	initiator await srp_is_up 1
	ends
}

add_long_case "a disk stalls for 75 s, and stays online" long_stall
[ "$PROTOCOL" != srp ] || add_case "a new login's scan passes a stuck LUN 0" scan_passes_a_stuck_lun
add_case "below min_free_mib, only a reconnect is let in" short_of_memory
add_case "a disk that was offline at the login gets the lane" lane_opens_later
add_case "the interface's MAC address changes" new_mac_address
add_long_case "a lost DREQ is sent again" lost_disconnect
[ "$PROTOCOL" != srp ] || add_long_case "a host dies while it is idle" idle_host_dies
run_cases setup
