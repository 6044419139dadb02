#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verified I/O from 512 bytes to 8 MiB, checked on the backing device too.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

SIZES_4096=(4096 8192 12288 65536 1048576 8388608)
SIZES_512=(512 1536 33280 "${SIZES_4096[@]}")

export_disks() {
	target load_module strait "$@"
	target load_module strait_srp
	target iblock small "$DISK_512"
	target iblock large "$DISK_4096"
	serve small large
}

# The initiator's defaults would cut 8 MiB into pieces.
connect_wide() {
	local lun device
	connect 1 max_sect=16384 sg_tablesize=2048 cmd_sg_entries=255 allow_ext_sg=1 queue_size=34
	for lun in 0 1; do
		device=$(disk 1 "$lun")
		initiator put "/sys/block/${device##*/}/queue/max_sectors_kb" 8192
	done
}

both_block_sizes() {
	local tracing=/sys/kernel/tracing
	target put "$tracing"/trace ''
	target put "$tracing"/events/strait/strait_start/filter 'bytes == 8388608'
	target put "$tracing"/events/strait/strait_start/enable 1
	verified_io "$(disk 1 0)" "$DISK_512" "${SIZES_512[@]}"
	verified_io "$(disk 1 1)" "$DISK_4096" "${SIZES_4096[@]}"
	target grep -q 'lun=0 bytes=8388608 path=express' "$tracing"/trace
	target grep -q 'lun=1 bytes=8388608 path=express' "$tracing"/trace
}

with_immediate_data() {
	export_disks
	connect_wide
	raises stats/immediate_writes both_block_sizes
}

without_immediate_data() {
	disconnect 1
	initiator reload_srp use_imm_data=N
	connect_wide
	counts stats/immediate_writes 0 both_block_sizes
}

with_registration_forced() {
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

add_case "with immediate data" with_immediate_data
add_case "without immediate data" without_immediate_data
add_case "with memory registration forced" with_registration_forced
run_cases
