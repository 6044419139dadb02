#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each property of a command that keeps it out of the lane, sent while I/O runs.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

BLOCKS=$(($(target blockdev --getsize64 "$DISK_512") / 512))

setup() {
	target load_module "$MODULE"
	target iblock plain "$DISK_512"
	target mapped_disk no_fua "$DISK_SPARE"
	target put "/sys/block/$(target on_mapped no_fua info -c --noheadings -o blkdevname)/queue/write_cache" 'write through'
	target iblock no_fua /dev/mapper/no_fua
	target iblock finer "$DISK_4096" block_size=512
	target iblock protected "$(target load_debug_disk dev_size_mb=8 dif=1 dix=1 guard=0)"
	target modprobe null_blk nr_devices=1 gb=1 max_sectors=64
	target iblock narrow /dev/nullb0
	serve plain no_fua finer protected narrow
	connect 1
	random_file data 4096
	start_load "$(disk 1)" 100
}

# refused LUN REFUSAL ANSWER STEP
refused() {
	like_lio "$(disk 1 "$1")" "${@:2}"
}

admitted() {
	local step fua=8
	[ "$(disk_property "$DISK_512" write_cache)" = 'write back' ] || fua=0
	for step in 28000000000000000800,in=4096 a80000000000000000080000,in=4096 \
		88000000000000000000000000080000,in=4096 2a000000000000000800,out=/tmp/data \
		aa0000000000000000080000,out=/tmp/data 8a000000000000000000000000080000,out=/tmp/data \
		"$(read10 $((BLOCKS - 8)) 8 "$fua"),in=4096"; do
		counts stats/express 1 expect good send "$(disk 1)" "cdb=$step"
	done
}

undisturbed() {
	expect 'read good; write good' stop_load
}

# The probe can say what the stock initiator cannot.
head_of_queue() {
	start_probe login,ext=2 command,cdb=00 wait "command,attribute=head,cdb=$(read10 0 8),in=4096" wait \
		"command,attribute=aca,cdb=$(read10 0 8),in=4096" wait pause,name=end
	reach end
	expect 2 target total refused/task_attribute
	go_on end
	expect 'tag=1 status=0x0; tag=1 status=0x2 sense=5/24/00' answers 2
}

# The stock initiator keeps to the limit that it was told. LIO leaves it to the block layer.
beyond_the_disks_limit() {
	start_probe login,ext=2 command,lun=4,cdb=00 wait \
		"command,lun=4,cdb=$(read10 0 128),in=65536" wait pause,name=end
	reach end
	expect 1 session_stat 2 express
	go_on end
	expect 'tag=1 status=0x0' answers 1
}

add_case "READ(6)" refused 0 opcode good cdb=080000000800,in=4096
add_case "WRITE AND VERIFY" refused 0 opcode good cdb=2e000000000000000800,out=/tmp/data
add_case "RDPROTECT" refused 0 cdb_flags 'check 5/24/00' "cdb=$(read10 0 8 0x20),in=4096"
add_case "DPO" refused 0 cdb_flags good "cdb=$(read10 0 8 0x10),in=4096"
add_case "a group number" refused 0 cdb_flags good cdb=2a000000000001000800,out=/tmp/data
add_case "FUA where it is not offered" refused 1 cdb_flags 'check 5/24/00' \
	"cdb=$(write10 0 8 8),out=/tmp/data"
add_case "a task attribute other than SIMPLE" head_of_queue
add_case "no blocks" refused 0 length good "cdb=$(read10 0 0)"
add_case "a read's buffer is too long" refused 0 length 'good residual=4096' \
	"cdb=$(read10 0 8),in=8192"
add_case "a write's buffer is too short" refused 0 length 'check 5/0e/03' \
	"cdb=$(write10 0 16),out=/tmp/data"
add_case "one block past the end" refused 0 range 'check 5/21/00' "cdb=$(read10 $((BLOCKS - 7)) 8),in=4096"
add_case "an end that wraps around" refused 0 range 'check 5/21/00' \
	cdb=8800fffffffffffffffc000000080000,in=4096
add_case "not aligned for the disk" refused 2 limits 'check 2/08/00' "cdb=$(read10 1 1),in=512"
add_case "a disk with protection information" refused 3 protection good "cdb=$(write10 0 8),out=/tmp/data"
add_case "the I/O beside all this was not disturbed" undisturbed
add_case "READ and WRITE (10, 12, 16) are admitted, up to the last block" admitted
add_case "so is more than the disk takes at once" beyond_the_disks_limit
run_cases setup
