#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Data stays right with each optimisation switched off, and with the smallest send queue.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

SIZES=(512 4096 16384 524288)

setup() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
	connect 1
}

without() {
	target setting "$1" N
	verified_io "$(disk 1)" '' "${SIZES[@]}"
	target setting "$1" Y
}

# smallest_send_queue INITIATOR RDMA_RW: SRP has a setting of its own for the size.
smallest_send_queue() {
	if [ "$PROTOCOL" = srp ]; then
		target put "$TPG/attrib/srp_sq_size" 4
	else
		target setting max_send_queue 8
	fi
	target setting rdma_rw "$2"
	connect "$1"
	expect 8 target get "$(target session_of "$(acl "$1")")/channel0/send_queue_size"
	raises stats/send_waits verified_io "$(disk "$1")" "$DISK_512" "${SIZES[@]}"
	expect 0 target total stats/task_management
}

add_case "without batching" without batch
add_case "without inline sends" without inline_sends
add_case "without unsignalled sends" without unsignalled_sends
add_case "a full send queue is back-pressure" smallest_send_queue 2 N
add_case "a full send queue is back-pressure for rdma_rw" smallest_send_queue 3 Y
run_cases setup
