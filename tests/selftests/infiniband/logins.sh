#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Discovery and login by IB CM, with the stock ibsrpdm, srp_daemon and ib_srp.
# shellcheck source=tests/selftests/infiniband/lib.sh
. "$(dirname "$0")/lib.sh"

LISTING="id_ext=$TARGET_GUID,ioc_guid=$TARGET_GUID,dgid=$TARGET_GID,pkey=ffff,service_id=$TARGET_GUID"

is_listed() {
	initiator await prints "$LISTING" ibsrpdm -c
}

# The daemon is there first, and the port has no target yet.
daemon_finds_it() {
	start_srp_daemon
	expect '' initiator ibsrpdm -c
	serve_one_disk
	target allow "$TPG" "0x${TARGET_GID:16}$INITIATOR_GUID"
	verified_io "$(initiator await imported_disk)" "$DISK_512" 4096 65536
	initiator reset_guest
}

described() {
	local text
	text=$(initiator ibsrpdm)
	says "GUID:      $TARGET_GUID" echo "$text"
	says 'IO class : 0100' echo "$text"
	says 'Maximum size of Send Messages in bytes: 8276' echo "$text"
	says "service[  0]: $TARGET_GUID / SRP.T10:$TARGET_GUID" echo "$text"
}

# Session N has N channels.
sessions() {
	local ext
	for ext in 1 2 3; do connect_by_path "$ext" ch_count="$ext"; done
	target await has_queue_pairs 6
	under control || expect 'ib_cm ib_cm ib_cm ib_cm ib_cm ib_cm' target each_channel connection_manager
	for ext in 1 2 3; do
		verified_io "$(disk "$ext")" '' 4096 262144
		disconnect "$ext"
	done
	target await has_queue_pairs 0
}

shared_receives() {
	target put "$TPG/attrib/use_srq" 1
	connect_by_path 1 ch_count=2
	verified_io "$(disk 1)" "$DISK_512" 4096 262144
	disconnect 1
	target put "$TPG/attrib/use_srq" 0
}

refusals() {
	refuses connect_by_path 1 service_id=1234
	refuses connect_by_path 9
	under control || expect_log "refused login of $(port_id 9) at $INITIATOR_GUID_NAME: no ACL matches"
}

by_guid() {
	local tpg=$LIO/srpt/$TARGET_GUID_NAME/tpgt_1
	target mkdir -p "$tpg"
	target add_lun "$tpg" 0 disk
	target allow "$tpg" "$INITIATOR_GUID_NAME"
	connect_by_path 9
	verified_io "$(disk 9)" "$DISK_512" 4096
	disconnect 9
}

# It cannot be discovered at first, and is tried again at the port's next event.
virtual_function() {
	target reset_guest
	target hca_switch virtual_function 1
	serve_one_disk
	expect_log "$TARGET_DEVICE port $TARGET_PORT cannot be discovered (-EPERM)"
	initiator await prints '' ibsrpdm -c
	expect '' initiator ibsrpdm -c
	connect_by_path 1
	disconnect 1
	target hca_switch virtual_function 0
	initiator eval 'stop_opensm; start_opensm'
	is_listed
}

add_case "srp_daemon logs in to a target that comes late" daemon_finds_it
add_case "ibsrpdm -c lists it" is_listed
add_case "ibsrpdm describes it" described
add_case "several sessions and channels by dgid" sessions
# ib_srpt in 6.12 warns whenever such a channel ends.
add_own_case "a shared receive queue" shared_receives
add_case "logins that are refused" refusals
add_case "an ACL named by GUID" by_guid
add_own_case "a virtual function" virtual_function
run_cases
