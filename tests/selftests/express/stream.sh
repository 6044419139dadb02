#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A seeded stream of commands gets the same from the lane, LIO and the kernel's driver.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

SEED=${STRAIT_SEED:-20260101}
RESULTS=$(mktemp -d)

lio_statistics() {
	local mapping
	mapping=$TPG/acls/$(acl 1)/lun_$1/statistics/scsi_auth_intr
	local port=$TPG/lun/lun_$1/statistics/scsi_tgt_port
	target cat "$mapping"/{num_cmds,read_mbytes,write_mbytes} \
		"$port"/{in_cmds,read_mbytes,write_mbytes} \
		"$LIO/core/iblock_0/disk$1"/statistics/scsi_lu/{num_cmds,read_mbytes,write_mbytes}
}

# record NAME MODULE [PARAMETER]: the answers, LIO's statistics, and what the disks end up with.
record() {
	local lun backing=("$DISK_512" "$DISK_4096") last=()
	target load_module "${@:2}"
	[ "$2" = "$KERNEL_DRIVER" ] || target load_module "$MODULE"
	for lun in 0 1; do
		# The stream stays near either end, and near block 65536, where six-byte commands wrap to.
		last[lun]=$(($(target blockdev --getsize64 "${backing[lun]}") - (1 << 20)))
		target blkdiscard --force --zeroout --length 260M "${backing[lun]}" 2>/dev/null
		target blkdiscard --force --zeroout --offset "${last[lun]}" "${backing[lun]}" 2>/dev/null
		target iblock disk"$lun" "${backing[lun]}"
	done
	serve disk0 disk1
	connect 1

	for lun in 0 1; do
		clear_attentions "$(disk 1 "$lun")"
		initiator scsi-tool "$(disk 1 "$lun")" "stream,seed=$((SEED + lun)),count=300"
		stored_digest "${backing[lun]}" 0 $((3 << 20))
		stored_digest "${backing[lun]}" "${last[lun]}" $((1 << 20))
		lio_statistics "$lun"
	done >"$RESULTS/$1"
	initiator scsi-tool "$(disk 1)" "stream,seed=$SEED,count=100,odd_reads=1" >"$RESULTS/$1.odd_reads"
	target total_or_zero stats/express >"$RESULTS/$1.express"
	initiator reset_guest
	target reset_guest
}

same_as_lane() {
	record "$@"
	expect 0 cat "$RESULTS/$1.express"
	diff "$RESULTS/lane" "$RESULTS/$1" | head -n 20
}

same_with_odd_reads() {
	same_as_lane "$@"
	diff "$RESULTS/lane.odd_reads" "$RESULTS/$1.odd_reads" | head -n 20
}

# ib_srpt fails a read whose buffer is too short, and ib_isert one of no blocks that has a buffer.
# Data-Out for a bad command makes ib_isert's kernel warn, so it is sent none.
with_the_kernels_driver() {
	INITIAL_R2T=Yes same_as_lane kernel "$KERNEL_DRIVER"
}

# The comparison is worth something only if the stream is varied.
with_the_lane() {
	local answer
	record lane strait
	(($(<"$RESULTS/lane.express") > 200))
	for answer in 'good residual=0' 'good residual=512' 'check 5/20/00' 'check 5/21/00' \
		'check 5/24/00' 'check 5/0e/03' 'check e/1d/00'; do
		grep -q ": $answer" "$RESULTS/lane" || fail "no command got: $answer"
	done
}

add_case "the stream takes the lane, and meets many errors" with_the_lane
add_case "with the lane shut" same_with_odd_reads shut strait express=0
add_case "with $KERNEL_DRIVER" with_the_kernels_driver
run_cases
