#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Where channels go, what they share, and how pollers follow the CPUs that they may use.
# shellcheck source=tests/selftests/adapter/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it counts on two CPUs, and unplugs one'

ONLINE=/sys/devices/system/cpu/cpu1/online

setup() {
	serve_slow_and_plain
}

least_loaded_first() {
	placed '0 1 0' login,ext=1 login,ext=2 login,ext=3
	finish
}

# With two of the first session's channels gone, CPU 0 would be the least loaded twice over.
session_is_spread() {
	local more=login,ext=1,action=1 bye=raw,hex=03,length=16
	target await has_channels 0
	start_probe login "$more" "$more" "$more" channel,index=0 "$bye" channel,index=2 "$bye" \
		pause,name=uneven login,ext=2 login,ext=2,action=1 pause,name=placed
	reach uneven
	target await has_channels 2
	go_on uneven
	reach placed
	expect '1 1 0 1' target each_channel cpu
	finish
}

queues_are_shared() {
	local more=login,action=1
	placed '0 1 0 1 0' login "$more" "$more" "$more" "$more" command,cdb=00 wait
	expect '3 2 3 2 3' target each_channel cq/channels
	expect '0 1 0 1 0' target each_channel cq/vector
	# Only the last channel has been used, and the handler has seen where.
	[[ $(target each_channel cq/interrupt_cpu) == [01]' -1 '* ]]
	finish
	target await test ! -e "$ADAPTER"
}

# A channel's teardown must leave the completions of its neighbours alone.
neighbours_come_and_go() {
	local i steps=()
	target setting cpus 0
	connect 1
	for i in 1 2 3 4 5 6; do
		steps+=("login,ext=2" "command,lun=1,count=20,tag=$i,cdb=$(read10 0 64),in=32768")
	done
	initiator eval "verify_job $(disk 1 1) 4096 65536 >/tmp/job.fio"
	initiator job_start fio fio --loops=3 /tmp/job.fio
	target await exceeds stats/express 10
	probe "${steps[@]}" >/dev/null
	initiator job_wait fio >/dev/null
	disconnect 1
	target setting cpus ''
}

restricted() {
	target setting cpus 1
	placed '1 1' login login,action=1
	target setting cpus 0
	expect '0 0' target each_channel cpu
	expect 0 target poller_status 1 Cpus_allowed_list
	target setting cpus ''
	expect '1 1' target each_channel cpu
	finish
}

bad_lists() {
	local list
	target setting cpus 0-1
	for list in 2 9999 1-0 one; do refuses target setting cpus "$list"; done
	expect_log "cpus must be empty, or a list like 0-3,8 with a CPU that is online, not 'one'"
	expect 0-1 target get /sys/module/strait/parameters/cpus
	target setting cpus ''
}

# unplugged LANE ALLOWED_CPUS: of a session with a channel on CPU 1.
unplugged() {
	target await has_channels 0
	target setting express "$1"
	target setting cpus 1
	connect 1
	target setting cpus "$2"
	initiator eval "verify_job $(disk 1 1) 4096 65536 >/tmp/job.fio"
	initiator job_start fio fio --loops=4 /tmp/job.fio
	target await exceeds stats/write_bytes 0

	target put "$ONLINE" 0
	expect 0 target each_channel cpu
	expect "$ACCEPTED; tag=1 status=0x0" probe login,ext=2 command,cdb=12 wait
	target await has_channels 1
	target put "$ONLINE" 1
	expect 1 target each_channel cpu
	expect 1 target poller_status 1 Cpus_allowed_list

	initiator job_wait fio >/dev/null
	expect 0 target total stats/task_management
	disconnect 1
}

add_case "the least loaded CPU first" least_loaded_first
add_case "a session's channels land on different CPUs" session_is_spread
add_case "a CPU's channels share a completion queue and a vector" queues_are_shared
add_case "channels close beside one that is busy" neighbours_come_and_go
add_case "the CPUs can be restricted, for running channels too" restricted
add_case "a bad list of CPUs changes nothing" bad_lists
add_case "a CPU is unplugged under verified I/O" unplugged Y ''
add_case "the only allowed CPU is unplugged, with I/O through LIO" unplugged N 1
run_cases setup
