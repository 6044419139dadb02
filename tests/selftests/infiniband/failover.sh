#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One fio writes and verifies through multipathd and two sessions, while the fabric changes under it.
# shellcheck source=tests/selftests/infiniband/lib.sh
. "$(dirname "$0")/lib.sh"

MAP=/dev/mapper/mpatha

setup() {
	serve_one_disk
	initiator start_multipathd
	connect_watchfully 1
	connect_watchfully 2
	initiator await has_good_paths 2
	initiator job_start fio fio --name=verify --filename="$MAP" --direct=1 --ioengine=libaio --iodepth=8 \
		--rw=randwrite --bsrange=4k-64k --size=4M --verify=xxhash --verify_backlog=32 --verify_fatal=1 \
		--verify_state_save=0 --time_based --runtime=3600 --thread
	goes_on
}

# Both paths work, and fio has verified more. The paths are counted again afterwards, since
# multipathd may not have failed a broken one before.
goes_on() {
	local reads
	initiator await has_good_paths 2
	reads=$(initiator reads_of "$MAP")
	initiator await eval "((\$(reads_of $MAP) > $reads + 64)) || ! job_running fio"
	initiator job_running fio || fail "$(initiator job_output fio)"
	initiator await has_good_paths 2
}

logs_in_anew() {
	target await has_carrier
	connect_by_path 3
	disconnect 3
}

manager_restarts() {
	initiator stop_opensm
	goes_on
	initiator start_opensm
	initiator await_subnet
	logs_in_anew
	goes_on
}

manager_moves() {
	local lid
	lid=$(target get "$ADAPTER_PORT/lid")
	initiator stop_opensm
	# What it remembers from an earlier test would change the LIDs too.
	target eval 'rm -f /run/opensm/guid2lid; start_opensm'
	initiator await prints "$lid" get "$ADAPTER_PORT/sm_lid"
	target await_subnet
	logs_in_anew
	goes_on
	target stop_opensm
	initiator eval 'start_opensm; await_subnet'
}

new_lid() {
	local old new
	old=$(target get "$ADAPTER_PORT/lid") new=$((old + 5))
	initiator stop_opensm
	initiator assign_lid "${TARGET_GID:16}" "$new"
	initiator start_opensm
	target await prints "$(printf 0x%x "$new")" get "$ADAPTER_PORT/lid"
	under control || [ "$PROTOCOL" = iser ] || expect_log "whose LID has changed from $((old)) to $new"
	goes_on
}

# bounces [COMMAND...]: the cable is out until the initiator has seen that, and the command has run there.
bounces() {
	target hca_switch cable 0
	initiator await grep -q DOWN "$ADAPTER_PORT/state"
	(($# == 0)) || initiator "$@"
	target hca_switch cable 1
	target await has_carrier
	goes_on
}

adapter_dies() {
	target hca_switch fatal 1
	target await has_channels 0
	target eval 'remove_adapter; add_adapter'
	goes_on
}

nothing_was_lost() {
	says 'err= 0' initiator job_stop fio
	verified_io "$MAP" "$DISK_512" 4096 65536
}

add_case "opensm restarts" manager_restarts
add_long_case "another node's opensm takes over" manager_moves
add_case "the target gets a new LID" new_lid
add_long_case "its port bounces" bounces
add_case "its port is down until the paths fail" bounces await has_good_paths 0
add_own_case "its adapter has a fatal error" adapter_dies
add_case "fio has seen no error" nothing_was_lost
run_cases setup
