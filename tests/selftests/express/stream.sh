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
		"$LIO/core/${BACKEND}_0/disk$1"/statistics/scsi_lu/{num_cmds,read_mbytes,write_mbytes}
}

BACKING=("$DISK_512" "$DISK_4096")

# blank_store LUN. The files are sparse, and shorter than their backstores.
blank_store() {
	local size="block_size=$(($1 ? 4096 : 512))" folders=("$MNT" /tmp) last
	case $STORE in
	ramdisk) RAMDISK_MIB=256 add_store "disk$1" '' "$size" ;;
	file)
		(($1)) || target new_filesystem ext4 "$DISK_SPARE"
		WRITE_BACK=${1#1} add_store "disk$1" "${folders[$1]}/file,fd_dev_size=$((256 * MIB))" "$size"
		;;
	*)
		# The stream stays near either end, and near block 65536, where six-byte commands wrap to.
		last=$(($(target blockdev --getsize64 "${BACKING[$1]}") - MIB))
		target blkdiscard --force --zeroout --length 260M "${BACKING[$1]}" 2>/dev/null
		target blkdiscard --force --zeroout --offset "$last" "${BACKING[$1]}" 2>/dev/null
		add_store "disk$1" "${BACKING[$1]}"
		;;
	esac
}

# contents LUN: at either end, as LIO reads them.
contents() {
	local device
	device=$(disk 1 "$1")
	[ "$DRIVER" != strait ] || target setting express N
	initiator eval "dd if=$device bs=1M count=3 iflag=direct status=none | cksum
		dd if=$device bs=1M skip=\$((\$(blockdev --getsize64 $device) - $MIB)) iflag=direct,skip_bytes status=none | cksum"
}

# record NAME MODULE [PARAMETER]: the answers, LIO's statistics, and what the stores end up with.
record() {
	local lun DRIVER=$2
	target load_module "${@:2}"
	[ "$2" = "$KERNEL_DRIVER" ] || target load_module "$MODULE"
	for lun in 0 1; do blank_store "$lun"; done
	serve disk0 disk1
	connect 1

	for lun in 0 1; do
		clear_attentions "$(disk 1 "$lun")"
		initiator scsi-tool "$(disk 1 "$lun")" "stream,seed=$((SEED + lun)),count=300"
		lio_statistics "$lun"
	done >"$RESULTS/$1"
	for lun in 0 1; do contents "$lun"; done >>"$RESULTS/$1"
	if [ "$2" != "$KERNEL_DRIVER" ]; then
		initiator scsi-tool "$(disk 1)" "stream,seed=$SEED,count=100,odd_reads=1"
		contents 0
	fi >"$RESULTS/$1.odd_reads"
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

# ib_srpt fails a read whose buffer is too short, and ib_isert one of no blocks that has a buffer,
# which crashes it in 5.15. Data-Out for a bad command makes its kernel warn. So they get none of these.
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
