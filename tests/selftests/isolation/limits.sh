#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Limits hold commands back, and nothing else. tests/measure/limits.sh has how closely.
# shellcheck source=tests/selftests/isolation/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	serve_slow_and_plain
	random_file data 65536
}

# limit KIND NAME FILE=VALUE...: until the case ends.
limit() {
	local pair
	target put "$LIMITS/add_$1" "$2"
	# shellcheck disable=SC2064 # this limit
	trap "target put $LIMITS/remove_$1 '$2'; target await has_channels 0" EXIT
	for pair in "${@:3}"; do target put "$LIMITS/${1}s/$2/${pair%=*}" "${pair#*=}"; done
}

bad_input() {
	local name pair
	limit disk 'a disk'
	expect '0; 0; 100; 0' target cat "$LIMITS/disks/a disk"/{iops,bytes_per_second,burst_ms,delayed}
	complains 'File exists' target put "$LIMITS"/add_disk 'a disk'
	complains 'No such file' target put "$LIMITS"/remove_initiator 'a disk'
	for name in '' . .. a/b "$(printf %0256d 0)"; do
		complains 'Invalid argument' target put "$LIMITS"/add_disk "$name"
	done
	for pair in iops=-1 iops=100000001 iops=fast bytes_per_second=1048575 burst_ms=0; do
		complains 'Invalid argument' target put "$LIMITS/disks/a disk/${pair%=*}" "${pair#*=}"
	done
	expect_log "bytes_per_second must be 0 or a number from 1048576 to 1099511627776, not '1048575'"
	expect 'a disk' target ls "$LIMITS"/disks
}

# holds_back KIND NAME OTHER...: the first read is paid for afterwards, in 16 s. The second waits
# for that, and is passed by a query and by the steps OTHER, until the limit is lifted.
holds_back() {
	local warm
	mapfile -t warm < <(warm_up 0 1)
	limit "$1" "$2" bytes_per_second="$MIB"
	start_probe login,ext=2 "${warm[@]}" login "${warm[@]}" \
		"command,cdb=$(read10 0 32768),in=$((16 * MIB))" "command,tag=2,cdb=$(read10 0 8),in=4096" wait \
		command,tag=3,cdb=00 wait "${@:3}" wait channel,index=1 peek pause,name=held wait
	reach held
	expect 1 target get "$LIMITS/${1}s/$2/delayed"
	expect 1 session_stat 1 limit_waits
	target put "$LIMITS/${1}s/$2/bytes_per_second" 0
	go_on held
	expect 'tag=3 status=0x0; tag=4 status=0x0; nothing; tag=2 status=0x0' plain_answers 4
}

# Five seconds' worth may wait.
long_queue() {
	local full
	limit disk slow iops=2
	start_probe login "${WARM_UP[@]}" "command,count=40,cdb=$(write10 0 128),out=/tmp/data" \
		time,text=status=0x28 manage,function=1,task=9 time,text=tmf=0 pause,name=full
	reach full
	full=$(session_stat 1 errors)
	((full >= 20 && full <= 32)) || fail "$full commands were refused"
	expect 1 session_stat 1 aborted
	go_on full
}

# 128 commands at this rate would take longer than the initiator waits.
stock_initiator() {
	[ "$PROTOCOL" = srp ] || target put "$TPG/acls/$(acl 1)/cmdsn_depth" 128
	if [ "$PROTOCOL" = srp ]; then connect 1; else connect 1 session.queue_depth=128; fi
	limit disk plain iops=3
	initiator fio --name=deep "--filename=$(disk 1 1)" --direct=1 --ioengine=libaio --iodepth=128 \
		--rw=randwrite --bs=4k --size=16M --number_ios=180 --output=/tmp/fio.log
	(($(session_stat 1 limit_waits) > 100))
	expect 0 session_stat 1 task_management
	expect 0x0 initiator get "/sys/block/$(basename "$(disk 1 1)")/device/iotmo_cnt"
	disconnect 1
}

READ="tag=4,cdb=$(read10 0 8),in=4096"
add_case "bad names and numbers are refused" bad_input
add_case "a disk's limit leaves other disks alone" holds_back disk slow "command,lun=1,$READ"
add_case "an initiator's leaves other initiators alone" holds_back initiator "$(acl 1 | tr a-f A-F)" \
	channel,index=0 "command,$READ"
add_case "the end of a long queue gets TASK SET FULL" long_queue
add_long_case "the stock initiator never times out" stock_initiator
run_cases setup
