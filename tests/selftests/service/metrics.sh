#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The counters of each LUN, against what fio has done.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	target mapped_disk slow "$DISK_512"
	offer /dev/mapper/slow
	offer "$DISK_SPARE" --name idle
	if [ "$PROTOCOL" = srp ]; then log_in_with_channels 2; else log_in; fi >/dev/null
}

log_in_with_channels() {
	initiator straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" --channels "$1"
}

# run_fio OPTION...: its results go into a file, between two readings of the metrics.
run_fio() {
	local disk
	disk=$(seen 0 device)
	target straitctl metrics --json >"$TMPDIR/fio.before"
	initiator fio --name=counted "--filename=$disk" --direct=1 --ioengine=libaio --thread --output-format=json \
		--rw=randrw --bsrange=4k-32k --iodepth=4 --norandommap "$@" >"$TMPDIR/fio"
	target straitctl metrics --json >"$TMPDIR/fio.after"
}

# of_fio KEY...
of_fio() {
	python3 -c 'import functools, json, sys
print(functools.reduce(dict.get, sys.argv[1:], json.load(sys.stdin)["jobs"][0]))' "$@" <"$TMPDIR/fio"
}

# gain NAME [OPERATION]: over all LUNs, while fio ran.
gain() {
	python3 -c 'import json, sys
before, after = (sum(s["value"] for s in json.load(open(file))["samples"] if s["name"] == "strait_" + sys.argv[1]
	and s["labels"].get("operation", "") == sys.argv[2]) for file in sys.argv[3:])
print(after - before)' "$1" "${2:-}" "$TMPDIR"/fio.{before,after}
}

agree_with_fio() {
	local operation
	run_fio --number_ios=300 --numjobs=2 --group_reporting --cpus_allowed=0,1 --cpus_allowed_policy=split
	for operation in read write; do
		expect "$(of_fio "$operation" total_ios)" gain lun_commands_total "$operation"
		expect "$(of_fio "$operation" total_ios)" gain lun_latency_seconds_count "$operation"
		expect "$(of_fio "$operation" io_bytes)" gain lun_bytes_total "$operation"
		# The target's part of the time is some of fio's, and not all.
		awk -v own="$(gain lun_latency_seconds_sum "$operation")" -v ios="$(of_fio "$operation" total_ios)" \
			-v mean="$(of_fio "$operation" lat_ns mean)" 'BEGIN { exit !(own > 0 && own < ios * mean / 1e9) }'
	done
	! has_lane || expect $(($(of_fio read total_ios) + $(of_fio write total_ios))) gain lun_express_commands_total
}

errors_and_depth() {
	local disk
	disk=$(seen 0 device)
	expect 'check 5/21/00' send "$disk" "cdb=$(read10 131072 1),in=512"
	expect 1 metric lun_errors_total disk=slow operation=read
	! has_lane || expect 1 metric lun_lane_refusals_total disk=slow reason=range

	target stall slow
	initiator job_start fio fio --name=stuck "--filename=$disk" --direct=1 --ioengine=libaio --thread --rw=randread \
		--iodepth=5 --number_ios=5
	eventually 5 metric lun_queue_depth disk=slow
	target resume slow
	initiator job_wait fio >/dev/null
	expect 0 metric lun_queue_depth
}

# They have waited for at least as long as the disk stood still.
slow_commands_show() {
	local disk before
	disk=$(seen 0 device)
	before=$(metric lun_latency_seconds_bucket disk=slow operation=read le=1.073741824)
	target stall slow
	initiator job_start read scsi-tool "$disk" "send,cdb=$(read10 0 1),in=512"
	eventually 1 metric lun_queue_depth
	sleep 1.1
	target resume slow
	expect good initiator job_wait read
	expect "$before" metric lun_latency_seconds_bucket disk=slow operation=read le=1.073741824
}

unmapped_luns_get_none() {
	local session
	session=$(target session_of "$HOST")
	initiator eval "for lun in {100..131}; do put /sys/class/scsi_host/$(seen 0 host)/scan \"0 0 \$lun\"; done"
	expect 'lun=0; lun=1' target cut -d' ' -f1 "/proc/driver/strait/${session##*/}"
}

refused_logins() {
	if [ "$PROTOCOL" = srp ]; then refuses connect 9; else refuses initiator iscsi_login iser 9; fi
	(($(metric refused_logins_total) >= 1))
	expect 1 metric sessions "protocol=$PROTOCOL"
}

in_status_and_top() {
	local disk
	disk=$(seen 0 device)
	expect "$((131072 * 512)) 3$(seen 0 wwid | cut -c 5-) 1 None" \
		json "*[j['luns'][0][k] for k in ('bytes', 'wwid', 'errors', 'off_lane')]" target straitctl
	[ "$PROTOCOL" = iser ] || says "service GUID: 0x$TARGET_GUID" target straitctl

	start_fio "$disk"
	expect 'slow True' json "j['luns'][0]['disk'], j['luns'][0]['write_iops'] > 0 and j['luns'][0]['express_percent'] > 90" \
		target straitctl top --count 1
	initiator job_stop fio >/dev/null
	initiator job_start reads forever scsi-tool "$disk" "send,cdb=$(read10 0 1 0x10),in=512"
	says 'DPO' target straitctl top --count 1 --interval 3
	initiator end_forever reads
	target setting express N
	says 'to put it on: set express = true' target straitctl
}

add_case "commands, bytes and latency agree with fio's" agree_with_fio
add_long_case "errors, reasons and the queue's depth" errors_and_depth
add_long_case "a slow command is in a slow bucket" slow_commands_show
add_case "a LUN that is not mapped gets no counters" unmapped_luns_get_none
add_long_case "refused logins and sessions" refused_logins
add_long_case "status and top say the same, and why a LUN is off the lane" in_status_and_top
run_cases afresh setup
