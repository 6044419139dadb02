#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verified I/O from 512 bytes to 8 MiB, checked on the backing device too.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

SIZES_4096=(4096 8192 12288 65536 1048576 8388608)
SIZES_512=(512 1536 33280 "${SIZES_4096[@]}")

export_disks() {
	target load_module strait "$@"
	target load_module "$MODULE"
	target iblock small "$DISK_512"
	target iblock large "$DISK_4096"
	serve small large
}

# The initiators' defaults would cut 8 MiB into pieces. On Soft-RoCE, ib_iser always does.
connect_wide() {
	local lun device
	if [ "$PROTOCOL" = srp ]; then
		connect 1 max_sect=16384 sg_tablesize=2048 allow_ext_sg=1 queue_size=34
	else
		initiator reload_initiator ib_iser max_sectors=$((LARGEST / 512))
		connect 1
	fi
	for lun in 0 1; do
		device=$(disk 1 "$lun")
		initiator put "/sys/block/${device##*/}/queue/max_sectors_kb" $((LARGEST / 1024))
	done
}

# largest_command LUN BACKING BLOCK_SIZE: fio's are that large only if the block layer merges them.
largest_command() {
	local whole=(blk_sgio=1 "bs=$3" "bpt=$((LARGEST / $3))" "count=$((LARGEST / $3))")
	random_file data "$LARGEST"
	says 'records out' initiator sg_dd if=/tmp/data "of=$(disk 1 "$1")" "${whole[@]}"
	says 'records out' initiator sg_dd "if=$(disk 1 "$1")" of=/tmp/read "${whole[@]}"
	initiator cmp /tmp/data /tmp/read
	expect "$(file_digest data)" stored_digest "$2" 0 "$LARGEST"
}

both_block_sizes() {
	local tracing=/sys/kernel/tracing
	target put "$tracing/trace" ''
	target put "$tracing/events/strait/strait_start/filter" "bytes == $LARGEST"
	target put "$tracing/events/strait/strait_start/enable" 1
	verified_io "$(disk 1 0)" "$DISK_512" "${SIZES_512[@]}"
	verified_io "$(disk 1 1)" "$DISK_4096" "${SIZES_4096[@]}"
	largest_command 0 "$DISK_512" 512
	largest_command 1 "$DISK_4096" 4096
	has_lane || return 0
	target grep -q "lun=0 bytes=$LARGEST path=express" "$tracing/trace"
	target grep -q "lun=1 bytes=$LARGEST path=express" "$tracing/trace"
}

# used COUNTER yes|no
used() {
	expect "$2" target eval "exceeds stats/$1 0 && echo yes || echo no"
}

as_negotiated() {
	export_disks
	connect_wide
	both_block_sizes
	if [ "$PROTOCOL" = srp ]; then
		used immediate_writes "$(under srq && echo no || echo yes)"
	else
		used immediate_writes "${IMMEDIATE_DATA,}"
		used data_outs "$([ "$INITIAL_R2T" = No ] && echo yes || echo no)"
		used invalidations yes
	fi
}

without_immediate_data() {
	disconnect 1
	initiator reload_initiator ib_srp use_imm_data=N
	connect_wide
	counts stats/immediate_writes 0 both_block_sizes
}

in_one_command() {
	random_file data $((8 << 20))
	expect 'tag=1 status=0x0; tag=2 status=0x0' eval "probe login,ext=2 ${WARM_UP[*]} \
		command,cdb=$(write10 0 16384),out=/tmp/data wait \
		command,tag=2,cdb=$(read10 0 16384),in=$((8 << 20)),save=/tmp/read wait | tail -n 2"
	initiator cmp /tmp/data /tmp/read
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 $((8 << 20))
}

with_registration_forced() {
	needs_lab 'it reloads the RDMA stack'
	initiator reset_guest
	target reset_guest
	target reload_rdma force_mr=1
	export_disks rdma_rw=1
	connect_wide
	target eval 'rdma resource show | grep -q " mr 32 "'
	both_block_sizes

	initiator reset_guest
	target reset_guest
	target reload_rdma
}

add_case "as negotiated" as_negotiated
if [ "$PROTOCOL" = srp ]; then
	LARGEST=8388608
	add_case "without immediate data" without_immediate_data
else
	LARGEST=1048576
	add_case "8 MiB in one command" in_one_command
fi
# This variant has all three ways for a write's data to come.
[[ $VARIANT != srp && $VARIANT != iser-yn ]] ||
	add_long_case "with memory registration forced" with_registration_forced
run_cases
