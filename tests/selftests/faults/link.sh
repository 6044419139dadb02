#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The link is lost with commands stuck in a disk.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it cuts the link'

# Both threads of the light load end up waiting for the disk.
stall_and_cut() {
	start_victim
	target stall slow
	initiator await has_waiting_threads slow 2
	cut_link
}

comes_back() {
	stall_and_cut
	victim_notices
	bystander_is_served
	mend_link
	initiator await "${PROTOCOL}_is_up" 1
	bystander_is_served
	target resume slow
	victim_recovers
	stop_victim
	only_the_bystander_is_left
}

# As when its host dies. The answers that cannot be delivered end the session.
never_comes_back() {
	stall_and_cut
	target resume slow
	only_the_bystander_is_left
	mend_link
	stop_victim
	only_the_bystander_is_left
}

# One of the two channels has nothing to send, and is not probed for being idle.
idle_channel_goes_too() {
	target setting idle_probe_seconds 0
	connect_eagerly 1
	clear_attentions "$(disk 1 0)"
	target stall slow
	initiator job_start stuck scsi-tool "$(disk 1 0)" "send,cdb=$(read10 0 8),in=4096"
	initiator await has_waiting_threads stuck 1
	cut_link
	(
		trap mend_link EXIT
		target resume slow
		target await has_channels 1
	)
	await_safe_logout 1
	disconnect 1
	initiator job_stop stuck >/dev/null
	target setting idle_probe_seconds 60
	only_the_bystander_is_left
}

if under long && [ "$PROTOCOL" = srp ]; then
	add_case "a session's idle channel goes with its busy one" idle_channel_goes_too
fi
add_fault "the initiator logs in again" comes_back
! under long || add_fault "the initiator is never heard of again" never_comes_back
add_case "another initiator was served throughout" bystander_noticed_nothing
run_cases serve_with_bystander
