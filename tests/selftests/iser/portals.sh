#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Several portals and targets, IPv4 and IPv6 on one port, and discovery over iSER.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

OTHER_IQN=$TARGET_IQN-2
OTHER_TPG=$LIO/iscsi/$OTHER_IQN/tpgt_7
PORTAL4=$TARGET_IP:$ISCSI_PORT PORTAL6=[$TARGET_IP6]:$ISCSI_PORT

setup() {
	needs_ipv6
	target load_module strait_iser
	target iblock first "$DISK_512"
	target iblock second "$DISK_4096"
	serve first
	target eval "PORTAL=$PORTAL6 iser_target"
	target eval "TPG=$OTHER_TPG iser_target"
	target add_lun "$OTHER_TPG" 0 second
	target allow "$OTHER_TPG" "$(acl 3)" "$(acl 4)"
}

# reaches INITIATOR IQN PORTAL BACKING PEER
reaches() {
	initiator eval "IQN=$2 PORTAL=$3 iscsi_login iser $1" >/dev/null
	expect "$5" target get "$(target session_of "$(acl "$1")")/channel0/peer"
	verified_io "$(disk "$1")" "$4" 4096
}

discovery() {
	expect "$PORTAL4,1 $TARGET_IQN; $PORTAL4,7 $OTHER_IQN; $PORTAL6,1 $TARGET_IQN" \
		eval "initiator iser_discover 1 ${1@Q} | LC_ALL=C sort"
}

wildcard() {
	target eval "TPG=$OTHER_TPG PORTAL=0.0.0.0:3261 iser_target"
	reaches 4 "$OTHER_IQN" "$TARGET_IP:3261" "$DISK_4096" "$INITIATOR_IP"
}

# The list is longer than the one reply that the initiator has room for.
long_discovery() {
	local name
	name=$TARGET_IQN-$(printf '%0170d' 0)
	target eval "for n in {1..40}; do TPG=$LIO/iscsi/$name-\$n/tpgt_1 iser_target; done"
	expect 40 eval "initiator iser_discover 1 | sort -u | grep -c $name"
}

own_target() {
	local query
	query=$(printf 'SendTargets=\0' | od -An -tx1 | tr -d ' \n')
	expect "accepted; tag=1000 text=TargetName=$TARGET_IQN TargetAddress=$PORTAL4,1 TargetAddress=$PORTAL6,1 " \
		probe login,ext=2 "text,hex=$query" wait
}

nothing_else_in_discovery() {
	expect 'accepted; reject=4 opcode=0x1; reject=4 opcode=0x42; tag=1000 logout=0; closed' probe \
		login,SessionType=Discovery command,cdb=00 wait manage,function=5 wait logout wait wait
}

not_an_rdma_address() {
	needs_lab 'it adds a network interface'
	target ip link add plain type dummy
	target ip address add 198.51.100.1/24 dev plain
	refuses target eval 'PORTAL=198.51.100.1:3260 iser_target'
	expect_log 'cannot listen on 198.51.100.1:3260'
	target ip link delete plain
}

# The two targets share a portal.
one_target_leaves() {
	target rmdir "$TPG/np/$PORTAL4"
	disconnect 3
	reaches 3 "$OTHER_IQN" "$PORTAL4" "$DISK_4096" "$INITIATOR_IP"
	target put "$OTHER_TPG/np/$PORTAL4/iser" 0
	expect 'nobody listens' probe login
}

add_case "discovery over IPv4" discovery "$PORTAL4"
add_case "discovery over IPv6" discovery "$PORTAL6"
add_case "SendTargets in a normal session" own_target
add_case "a discovery session runs no command" nothing_else_in_discovery
add_case "IPv4" reaches 1 "$TARGET_IQN" "$PORTAL4" "$DISK_512" "$INITIATOR_IP"
add_case "IPv6 on the same port" reaches 2 "$TARGET_IQN" "$PORTAL6" "$DISK_512" "$INITIATOR_IP6"
add_case "another target on the same portal" reaches 3 "$OTHER_IQN" "$PORTAL4" "$DISK_4096" "$INITIATOR_IP"
add_case "a wildcard portal" wildcard
add_case "an address without RDMA is explained" not_an_rdma_address
add_case "a portal lasts until its last target leaves it" one_target_leaves
add_case "a long list of targets" long_discovery
run_cases setup
