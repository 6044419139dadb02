#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IB CM login, discovery and the events of a port, by tests/modules/ib_initiator.c.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab 'it imposes a profile on Soft-RoCE'

DRIVER=/sys/module/strait_test_adapter/parameters
PORT=/sys/class/infiniband/$TARGET_DEVICE/ports/$TARGET_PORT
# The low half of the GID that is the initiator's IPv6 address.
PEER_GUID=0000:0000:0000:0002
GET=1 SET=2

setup() {
	target impose mlx4
	target load_module strait_srp ib_cm_on_roce=1
	target iblock disk "$DISK_512"
	serve disk
	target put "$LIO/srpt/discovery_auth/rdma_cm_port" 0
}

# bytes HEX OFFSET COUNT
bytes() {
	echo "${1:$(($2 * 2)):$(($3 * 2))}"
}

hex() {
	printf %s "$1" | od -An -vtx1 | tr -d ' \n'
}

# attribute ID MODIFIER: its data, if the status is good.
attribute() {
	local reply
	reply=$(initiator ib_step ask "$GET" "$@")
	[ "${reply% *}" = 0000 ] || fail "attribute $*: $reply"
	echo "${reply#* }"
}

status_of() {
	initiator ib_step ask "$@" | cut -d' ' -f1
}

# Prints 1 or 0.
advertised() {
	echo $(($(target get "$PORT"/cap_mask) >> 19 & 1))
}

class_port_info() {
	expect 1 advertised
	expect 0101 bytes "$(attribute 1 0)" 0 2
}

unit_info() {
	expect 0001010010 bytes "$(attribute 10 0)" 0 5
}

controller_profile() {
	local profile
	target put "$TPG/attrib/srp_max_rdma_size" 1048576
	profile=$(attribute 11 1)
	expect "$TARGET_GUID" bytes "$profile" 0 8
	expect 0100609e01080001 bytes "$profile" 28 8
	# Depths for sends and READs, their sizes, the operations, and one service.
	expect 0080000400002054001000002b0001 bytes "$profile" 40 15
	expect "$(hex 'Strait SRP target')00" bytes "$profile" 64 18
}

service_entries() {
	local entries
	entries=$(attribute 12 10300)
	expect "$(hex "SRP.T10:$TARGET_GUID")00" bytes "$entries" 0 25
	expect "${TARGET_GUID}00" bytes "$entries" 40 9
}

bad_datagrams() {
	expect 001c status_of "$GET" 11 0
	expect 001c status_of "$GET" 11 2
	expect 001c status_of "$GET" 12 20000
	expect 001c status_of "$GET" 12 10101
	expect 000c status_of "$GET" 99 0
	expect 000c status_of "$SET" 1 0
}

# login EXT [SERVICE]: "accepted" and the credits, or "rejected", the CM's reason and SRP's.
login() {
	local request answer
	printf -v request '%032x%08x%08x00060000%08x%016x%s' 7 8260 0 0 "$1" \
		"$INITIATOR_GUID$TARGET_GUID$TARGET_GUID"
	answer=$(initiator ib_step connect "${2:-$TARGET_GUID}" "$request")
	echo "${answer% *} $(bytes "${answer##* }" 4 4)"
}

# status FORMAT CDB: of a command whose buffer is the module's page.
status() {
	local message cdb=${2}00000000000000000000000000000000 response
	printf -v message '0200000000%s0000%016x%032x%s%s' "$1" 5 0 "${cdb:0:32}" "$(initiator ib_step descriptor)"
	response=$(initiator ib_step send "$message")
	if [ "$response" = closed ]; then echo closed; else bytes "$response" 19 1; fi
}

round_trip() {
	random_file data 4096
	initiator cp /tmp/data /proc/strait_test_ib
	status 00 00 >/dev/null
	expect 00 status 10 "$(write10 8 8)"
	expect "$(file_digest data)" stored_digest "$DISK_512" 4096 4096
	initiator dd if=/dev/zero of=/proc/strait_test_ib bs=4k count=1 status=none
	expect 00 status 01 "$(read10 8 8)"
	initiator cmp /tmp/data /proc/strait_test_ib
}

# by_port_id USE_SRQ
by_port_id() {
	target put "$TPG/attrib/use_srq" "$1"
	expect 'accepted 00000080' login 1
	expect ib_cm target each_channel connection_manager
	round_trip
	initiator ib_step disconnect >/dev/null
	target await has_channels 0
	target put "$TPG/attrib/use_srq" 0
}

refusals() {
	expect 'rejected 8 00000000' login 1 1234
	expect 'rejected 1c 00010006' login 9
	expect_log "refused login of $(port_id 9) at $PEER_GUID: no ACL matches"
}

by_guid() {
	local tpg=$LIO/srpt/$TARGET_GUID_NAME/tpgt_1
	target mkdir -p "$tpg"
	target add_lun "$tpg" 0 disk
	target allow "$tpg" "$PEER_GUID"
	expect 'accepted 00000080' login 9
	round_trip
	target remove_acl "$tpg" "$PEER_GUID"
	expect closed status 00 00
}

lid_changes() {
	target put "$DRIVER"/lid 5
	expect 'accepted 00000080' login 1
	target put "$DRIVER"/lid 5
	round_trip
	target put "$DRIVER"/lid 6
	target await has_channels 0
	expect_log 'whose LID has changed from 5 to 6'
	expect 'accepted 00000080' login 1
}

# Soft-RoCE takes its GID 0 from the MAC address. Ending a connection whose GID has gone would
# break its queue pair for datagrams.
gid_changes() {
	initiator ib_step disconnect >/dev/null
	target await has_channels 0
	target ip link set eth0 address 52:54:00:00:00:09
	target await grep -q 0009 "$PORT"/gids/0
	target mkdir "$LIO/srpt/${TARGET_GID_NAME%1}9"
	target ip link set eth0 address "$TARGET_MAC"
	target await grep -q 0001 "$PORT"/gids/0
	initiator ip neighbour flush dev eth0
	expect 'accepted 00000080' login 1
	round_trip
}

adapter_comes_back() {
	target remove_adapter
	expect 0 target count_channels
	target add_adapter
	target await grep -q 2001:0db8 -r "$PORT"/gids 2>/dev/null
	class_port_info
	expect 'accepted 00000080' login 1
	round_trip
}

# It cannot be discovered at first, and is tried again at the port's next event.
virtual_function() {
	target reset_guest
	expect 0 advertised
	target put "$DRIVER"/virtual_function 1
	setup
	expect_log "$TARGET_DEVICE port $TARGET_PORT cannot be discovered (-EPERM)"
	expect 'accepted 00000080' login 1
	target put "$DRIVER"/virtual_function 0
	target put "$DRIVER"/lid 7
	target await eval "((\$(<$PORT/cap_mask) & 1 << 19))"
	unit_info
}

not_on_roce() {
	target reset_guest
	target load_module strait_srp
	expect 0 advertised
	expect 'rejected 8 00000000' login 1
}

add_case "ClassPortInfo" class_port_info
add_case "IOUnitInfo" unit_info
add_case "IOControllerProfile" controller_profile
add_case "ServiceEntries" service_entries
add_case "datagrams that ask for something else" bad_datagrams
add_case "a login by port ID, with verified I/O" by_port_id 0
add_case "the same with a shared receive queue" by_port_id 1
add_case "logins that are refused" refusals
add_case "a login by GUID, until its ACL is removed" by_guid
add_case "the LID changes" lid_changes
add_case "the GID changes" gid_changes
add_case "the adapter goes and comes back" adapter_comes_back
add_case "a virtual function" virtual_function
add_case "by default, neither is offered on RoCE" not_on_roce
run_cases setup
