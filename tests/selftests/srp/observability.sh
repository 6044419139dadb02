#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The statistics count what happened, and the tracepoints follow a command.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

TRACING=/sys/kernel/tracing

setup() {
	target load_module strait_srp
	target iblock disk "$DISK_512"
	serve disk
	random_file data 16384
	start_probe login,ext=2 command,cdb=00 wait "command,cdb=$(write10 0 32),out=/tmp/data" wait \
		"command,cdb=$(read10 0 8),in=4096" wait "command,cdb=$(read10 999999 8),in=4096" wait \
		login,ext=2,action=1 "command,cdb=$(read10 0 1),in=512" wait manage,function=1 wait \
		pause,name=counted channel,index=0 "command,cdb=$(write10 0 32),out=/tmp/data" wait \
		"command,tag=2,cdb=$(read10 0 32),in=16384" wait pause,name=traced \
		raw,hex=03,length=16 wait pause,name=left
	reach counted
}

# shows FOLDER NAME=VALUE...
shows() {
	local session pair
	session=$(target session_of "$(port_id 2)")
	for pair in "${@:2}"; do expect "${pair#*=}" target get "$session/$1/${pair%%=*}"; done
}

identity() {
	shows . protocol=srp "initiator=$(port_id 2)" "acl=$(port_id 2)" "target=$TARGET_GID_NAME"
	shows channel0 state=open "peer=$INITIATOR_IP" "adapter=$TARGET_DEVICE" "port=$TARGET_PORT"
	shows channel0 "send_window_bytes=$MIB"
	! in_lab || expect '0 1' target each_channel cpu
	# Soft-RoCE in some other kernels garbles inline sends, and gets none.
	! in_lab || [[ $LAB_SERIES == own-* ]] || refuses shows channel0 inline_size=0
	expect open target get /sys/kernel/strait/express_lane
	expect '' target get /sys/kernel/strait/express_lane_doubt
}

counters() {
	shows channel0/stats commands=4 express=2 express_percent=50 read_bytes=4096 \
		write_bytes=16384 errors=1 aborted=0 task_management=0
	shows channel0/refused opcode=1 range=1 disk_unknown=0
	shows channel1/refused disk_unknown=1
	shows stats commands=5 express=2 express_percent=40 read_bytes=4608 task_management=1
}

# events SERIAL: the names of the events for that message of the first channel.
events() {
	local session
	session=$(target session_of "$(port_id 2)")
	target sed -n "s/.* strait_\([a-z]*\): id=${session##*/}\.0\.$1 .*/\1/p" "$TRACING"/trace
}

tracepoints() {
	target put "$TRACING"/events/strait/enable 1
	go_on counted
	reach traced
	target await grep -q 'strait_retire: id=.*\.0\.5 ' "$TRACING"/trace
	expect 'receive; fetch; start; complete; respond; retire' events 4
	expect 'receive; start; complete; respond; retire' events 5
	target grep -q "lun=0 bytes=16384 path=express cdb=$(read10 0 32)" "$TRACING"/trace
}

session_outlives_channel() {
	go_on traced
	target await has_channels 1
	shows stats commands=7 write_bytes=32768
}

# The ABI file is the manual for these.
documented() {
	local name
	target load_module strait_iser
	for name in $(target find /sys/kernel/strait /sys/module/strait{,_srp,_iser}/parameters -type f \
		-printf '%f\n' | sort -u); do
		grep -qrE "^What:.*/$name\$" Documentation/ABI || fail "$name is not in Documentation/ABI"
	done
}

add_case "who is connected" identity
add_case "counters, per channel and per session" counters
add_case "one ID follows a command" tracepoints
add_case "a session keeps the counts of a channel that has gone" session_outlives_channel
add_case "every file is documented" documented
run_cases setup
