#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One LUN hangs, under each kind of command. The same initiator's other LUNs go on.
# shellcheck source=tests/selftests/isolation/lib.sh
. "$(dirname "$0")/lib.sh"

# LUN 0 and LUN 1 can hang. Each has healthy ones 64 and 256 above it.
declare -A LUN_OF=([iblock]=0 [fileio]=1)

setup() {
	local device lun
	target load_module "$MODULE"
	# It has a cache to flush, and takes UNMAP.
	device=$(target load_debug_disk dev_size_mb=128 lbpu=1 delay=0)
	target map_device iblock "0 131072 linear $device 0"
	target map_device fileio "0 131072 linear $device 131072"
	target iblock slow /dev/mapper/iblock emulate_tpu=1
	target backstore fileio file fd_dev_name=/dev/mapper/fileio emulate_tpu=1
	target iblock plain "$DISK_SPARE"
	target iblock other "$DISK_512"
	listen
	for lun in 0:slow 1:file 64:plain 65:plain 256:other 257:other; do
		target add_lun "$TPG" "${lun%:*}" "${lun#*:}"
	done
	target allow "$TPG" "$(acl 1)"

	random_file data 65536
	initiator eval "head -c 512 /tmp/data >/tmp/block; cat /tmp/block /tmp/block >/tmp/same
		printf '\0\26\0\20\0\0\0\0\0\0\0\0\0\0\10\0\0\0\10\0\0\0\0\0' >/tmp/range"
}

# commands KIND: how many, and the probe's options for them.
commands() {
	case $1 in
	reads) echo "40 cdb=$(read10 16384 4096),in=$((2 * MIB))" ;;
	writes) echo "8 cdb=$(write10 0 128),out=/tmp/data" ;;
	flushes) echo '2 cdb=35000000000000000000' ;;
	UNMAP) echo '2 cdb=42000000000000001800,out=/tmp/range' ;;
	'WRITE SAME') echo '2 cdb=41000000010000000800,out=/tmp/block' ;;
	'COMPARE AND WRITE') echo "3 cdb=$(compare_and_write 65536),out=/tmp/same" ;;
	esac
}

# use LUN: steps that take the lane, the pool and LIO, and abort. USED has their answers.
use() {
	printf '%s\nwait\n' "command,lun=$1,cdb=00" "command,lun=$1,cdb=$(write10 0 128),out=/tmp/data" \
		"command,lun=$1,cdb=$(read10 0 128),in=65536" \
		"command,lun=$1,cdb=$(compare_and_write 0),out=/tmp/same" "manage,lun=$1,function=1,task=99"
}
GOOD='tag=1 status=0x0'
USED="$GOOD; $GOOD; $GOOD; $GOOD; tag=1000 tmf=$NO_TASK"

# hangs_under STORE KIND: an answer to one of the stuck commands would be among those compared.
hangs_under() {
	local lun=${LUN_OF[$1]} count options warm healthy scan before
	read -r count options < <(commands "$2")
	mapfile -t warm < <(warm_up "$lun" $((lun + 64)) $((lun + 256)))
	mapfile -t healthy < <(use $((lun + 64)) && use $((lun + 256)))
	# REPORT LUNS, INQUIRY and TEST UNIT READY.
	scan=("command,lun=$lun,cdb=a00000000000000001000000,in=256" wait
		"command,lun=$lun,cdb=120000002400,in=36" wait "command,lun=$lun,cdb=00" wait)

	target blockdev --flushbufs /dev/mapper/fileio
	start_probe login "${warm[@]}" pause,name=ready "command,lun=$lun,tag=100,count=$count,$options" \
		pause,name=stuck "${healthy[@]}" "${scan[@]}" login "${scan[@]}" "${healthy[@]}" \
		"command,lun=$lun,tag=7,$options" "manage,lun=$lun,function=1,task=7" wait \
		"manage,lun=$((lun + 64)),function=$LUN_RESET" wait
	reach ready
	before=$(target total stats/commands)
	target stall "$1"
	go_on ready
	target await exceeds stats/commands $((before + count - 1))
	go_on stuck

	expect "$USED; $USED; $GOOD; $GOOD; $GOOD; accepted; $GOOD; $GOOD; $GOOD; $USED; $USED; tag=1000 tmf=0; tag=1000 tmf=0" \
		plain_answers 29
	target await has_channels 1
	target resume "$1"
	target await has_channels 0
}

# A case that fails must not leave the next with a disk that hangs.
each() {
	trap 'target resume_all' EXIT
	"$@"
}

reported() {
	target setting stuck_seconds 1
	target forget_log
	start_probe login "${WARM_UP[@]}" pause,name=ready "command,count=2,cdb=$(read10 0 8),in=4096" \
		wait,count=2 pause,name=ended
	reach ready
	expect '' target each_channel stuck_luns
	target stall iblock
	go_on ready

	expect_log 'LUN 0 (slow) is stuck: its oldest command has run for '
	target await eval "[[ \$(each_channel stuck_luns) == 0:@([7-9]|[1-9][0-9]) ]]"
	says 'LUN 0 (slow) is stuck' target straitctl status
	complains 'is stuck: its oldest command has been running for' target straitctl doctor
	expect 1 target eval "recent_log | grep -c 'is stuck'"

	target resume iblock
	reach ended
	expect '' target each_channel stuck_luns
	go_on ended
}

if under long; then
	for store in iblock fileio; do
		for kind in reads writes flushes UNMAP 'WRITE SAME' 'COMPARE AND WRITE'; do
			add_case "$kind on $store" each hangs_under $store "$kind"
		done
	done
	add_case "sysfs, the log and straitctl name the LUN" each reported
else
	add_case "reads on iblock" each hangs_under iblock reads
	add_case "COMPARE AND WRITE on iblock" each hangs_under iblock 'COMPARE AND WRITE'
	add_case "writes on fileio" each hangs_under fileio writes
fi
run_cases setup
