#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each kind of backstore keeps data, and takes the express lane.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

SIZES=(512 4096 12288 524288)

setup() {
	target load_module "$MODULE"
	target backstore fileio file "fd_dev_name=/tmp/file,fd_dev_size=$((32 << 20))"
	target backstore fileio async "fd_dev_name=$DISK_SPARE,fd_async_io=1,fd_buffered_io=1"
	target backstore rd_mcp ram rd_pages=8192
	target iblock block "$DISK_512"
	target mapped_disk linear "$DISK_4096"
	target iblock linear /dev/mapper/linear
	target iblock narrow "$(target load_debug_disk dev_size_mb=32 delay=1 max_queue=2 max_luns=1)"
	serve file async ram block linear narrow
	connect 1
}

# express LUN BACKING SIZE...
express() {
	counts refused/backstore 0 raises stats/express verified_io "$(disk 1 "$1")" "${@:2}"
}

without_the_lane() {
	target setting express N
	counts stats/express 0 verified_io "$(disk 1 3)" "$DISK_512" "${SIZES[@]}"
	counts stats/express 0 verified_io "$(disk 1 2)" '' 4096 524288
	target setting express Y
}

# REQ_NOWAIT is not safe on every stack, so none of these is submitted by the poller.
stacked_disk() {
	local direct
	direct=$(($(target total stats/express) - $(target total stats/express_deferred)))
	express 4 "$DISK_4096" 4096 524288
	expect $(($(target total stats/express) - direct)) target total stats/express_deferred
}

# The disk has two tags, so most of the 32 commands at a time cannot start at once.
full_queue() {
	raises stats/express_deferred express 5 "$(target debug_disk)" 4096 65536
}

# The link lets packets out in bursts, so that the writes arrive together, and their data too.
two_at_once() {
	local block lun steps=()
	needs_lab 'it bunches packets with netem'
	for lun in 2 3; do
		random_file "for$lun" 4096
		steps+=("command,lun=$lun,cdb=00" wait "command,lun=$lun,cdb=00" wait)
	done
	for block in $(seq 0 8 120); do
		for lun in 2 3; do steps+=("command,tag=$((block + lun)),lun=$lun,cdb=$(write10 "$block" 8),out=/tmp/for$lun"); done
	done
	initiator impair_link slot 100ms
	expect 32 eval "probe login,ext=2 ${steps[*]} wait,count=32 | tail -n 32 | grep -c 'status=0x0$'"
	initiator restore_link
	for lun in 2 3; do
		initiator eval "cmp <(dd if=$(disk 1 "$lun") bs=64k count=1 iflag=direct status=none) \
			<(for _ in {1..16}; do cat /tmp/for$lun; done)"
	done
}

add_case "fileio on a file" express 0 '' "${SIZES[@]}"
add_case "fileio, asynchronous, on a disk" express 1 "$DISK_SPARE" "${SIZES[@]}"
add_case "ramdisk" express 2 '' "${SIZES[@]}"
add_case "iblock" express 3 "$DISK_512" "${SIZES[@]}"
add_case "with the lane shut" without_the_lane
add_case "iblock on device-mapper" stacked_disk
add_case "iblock on a disk whose queue is full" full_queue
add_case "writes for two LUNs on one channel land each in its own" two_at_once
run_cases setup
