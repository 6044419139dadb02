#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Verified I/O under an adapter's strict rules, and with the faults that a fabric has.
# shellcheck source=tests/selftests/infiniband/lib.sh
. "$(dirname "$0")/lib.sh"

SIZES=(512 4096 69632 1048576)

setup() {
	serve_one_disk
	connect_by_path 1
}

moves_data() {
	verified_io "$(disk 1)" "$DISK_512" "${SIZES[@]}"
}

# Few of these are signalled, so their slots stay taken long after they have been sent.
one_at_a_time() {
	initiator dd "if=$(disk 1)" of=/dev/null bs=4k count=400 iflag=direct status=none
}

moderated() {
	target setting preset throughput
	one_at_a_time
	moves_data
	target setting preset balanced
}

lost_packets() {
	local role
	for role in target initiator; do $role impair_link loss 3%; done
	moves_data
	for role in target initiator; do $role restore_link; done
	(($(port_counter target out_of_sequence) + $(port_counter initiator out_of_sequence)))
}

# The first command then overtakes the connection manager's last message.
lost_rtu() {
	target hca_switch lose_rtus 1
	connect_by_path 2
	verified_io "$(disk 2)" '' 4096
	expect 0 target get /sys/module/strait_test_hca/parameters/lose_rtus
	disconnect 2
}

lenient() {
	local name
	for name in slots_by_poll hard_interrupts fatal_overflows check_dma spoil_failures moderation_scale late_us; do
		target hca_switch "$name" 0
	done
	moves_data
	target restore_fabric
}

# A reset has the replies before it reported, by an empty write.
like_irdma() {
	disconnect 1
	target await has_queue_pairs 0
	target hca_switch irdma 1
	connect_by_path 2
	verified_io "$(disk 2)" '' 4096
	initiator sg_reset --no-esc --device "$(disk 2)"
	disconnect 2
	target await has_queue_pairs 0
}

# dies IRDMA: with a load under way.
dies() {
	target hca_switch irdma "$1"
	connect_watchfully 1
	start_fio "$(disk 1)" --continue_on_error=all --error_dump=0
	target hca_switch fatal 1
	(($1)) || target await has_channels 0
	target remove_adapter
	expect 0 target count_channels
	target add_adapter
	target await exceeds stats/commands 100
	initiator job_stop fio >/dev/null
	verified_io "$(disk 1)" "$DISK_512" 4096
	disconnect 1
	target await has_channels 0
}

add_case "verified I/O" moves_data
add_case "one command at a time" one_at_a_time
add_own_case "interrupts are held back" moderated
add_case "packets are lost" lost_packets
add_case "the RTU is lost" lost_rtu
add_case "the strictness is off" lenient
add_own_case "an adapter with irdma's habits" like_irdma
add_own_case "the adapter dies" dies 0
add_own_case "it dies and does not say so" dies 1
run_cases setup
