#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ib_cm_on_roce, which no stock initiator can use, and each byte of discovery: by
# tests/modules/ib_initiator.c.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_soft_roce 'it builds a RoCE path by hand'

GET=1 SET=2

setup() {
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
	echo $(($(target get "$ADAPTER_PORT"/cap_mask) >> 19 & 1))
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

# login EXT: "accepted" and the credits, or "rejected", the CM's reason and SRP's.
login() {
	local request answer
	printf -v request '%032x%08x%08x00060000%08x%016x%s' 7 8260 0 0 "$1" \
		"$INITIATOR_GUID$TARGET_GUID$TARGET_GUID"
	answer=$(initiator ib_step connect "$TARGET_GUID" "$request")
	echo "${answer% *} $(bytes "${answer##* }" 4 4)"
}

# An SRP response to TEST UNIT READY.
round_trip() {
	expect c1 bytes "$(initiator ib_step send "$(printf '02%094x' 0)")" 0 1
}

logs_in() {
	expect 'accepted 00000080' login 1
	expect ib_cm target each_channel connection_manager
	round_trip
}

# Soft-RoCE takes its GID 0 from the MAC address. Ending a connection whose GID has gone would
# break its queue pair for datagrams.
gid_changes() {
	initiator ib_step disconnect >/dev/null
	target await has_channels 0
	target ip link set eth0 address 52:54:00:00:00:09
	target await grep -q 0009 "$ADAPTER_PORT"/gids/0
	target mkdir "$LIO/srpt/${TARGET_GID_NAME%1}9"
	target ip link set eth0 address "$TARGET_MAC"
	target await grep -q 0001 "$ADAPTER_PORT"/gids/0
	initiator ip neighbour flush dev eth0
	logs_in
}

adapter_comes_back() {
	target remove_adapter
	expect 0 target count_channels
	target add_adapter
	target await grep -q 2001:0db8 -r "$ADAPTER_PORT"/gids 2>/dev/null
	class_port_info
	logs_in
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
add_case "a login" logs_in
add_case "the GID changes" gid_changes
add_case "the adapter goes and comes back" adapter_comes_back
add_case "by default, neither is offered on RoCE" not_on_roce
run_cases setup
