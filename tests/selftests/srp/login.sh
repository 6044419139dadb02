#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Logins: each reason for a refusal, each kind of ACL, channels, IPv6, and logging in again.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

BY_GUID=$LIO/srpt/$TARGET_GUID_NAME/$TARGET_GUID_NAME

setup() {
	target load_module strait_srp
	target iblock disk "$DISK_512"
	serve disk
}

# rejected REASON OPTIONS CAUSE: also waits out the log's rate limit.
rejected() {
	target forget_log
	expect "rejected $1" probe "login,$2"
	target logged "$3" || {
		sleep 5
		expect "rejected $1" probe "login,$2"
		expect_log "$3"
	}
}

disabled() {
	target put "$SRP_TPG/enable" 0
	rejected 0x10001 ext=1 "target $TARGET_GID_NAME is not enabled"
	target put "$SRP_TPG/enable" 1
}

# The line in the log is all that an administrator needs.
unlisted() {
	local acl
	target forget_log
	refuses connect 171
	expect_log 'would admit it'
	acl=$(target recent_log | sed -n 's/.*the ACL \(\S*\) under srpt\/'"$TARGET_GID_NAME"' would.*/\1/p')
	target allow "$SRP_TPG" "$acl"
	connect 171
	expect "$acl" target get "$(target session_of "$(port_id 171)")/acl"
	disconnect 171
}

# It starts from a refusal that is logged, so that a log without any does not pass.
log_is_limited() {
	local logins=() lines
	while ((${#logins[@]} < 60)); do logins+=('login,ext=99'); done
	rejected 0x10006 ext=99 'refused login'
	expect 60 grep -c ^rejected <(probe "${logins[@]}")
	lines=$(target recent_log | grep -c 'refused login')
	((lines < 60))
}

channel_limit() {
	local limit=/sys/module/strait_srp/parameters/max_channels
	target await has_channels 0
	target put "$limit" 1
	expect "$ACCEPTED; rejected 0x10005" probe login login,action=1
	target await has_channels 0
	target put "$limit" 2
	expect "$ACCEPTED; $JOINED; rejected 0x10006" probe login login,action=1 login,action=1
	target put "$limit" 256
}

# admitted_by TPG ACL INITIATOR: with the stock initiator.
admitted_by() {
	target allow "$1" "$2"
	connect "$3"
	expect "$2" target get "$(target session_of "$(port_id "$3")")/acl"
	verified_io "$(disk "$3")" '' 4096 65536
	disconnect "$3"
	target remove_acl "$1" "$2"
}

address_acl() {
	target srp_target "$BY_GUID"
	target add_lun "$BY_GUID" 0 disk
	target allow "$BY_GUID" "$TARGET_IP"
	expect 'rejected 0x10006' probe login,ext=5
	admitted_by "$BY_GUID" "$INITIATOR_IP" 5
}

ipv6() {
	local acl
	needs_ipv6
	acl=$(python3 -c "import ipaddress; print(ipaddress.ip_address('$INITIATOR_IP6').exploded)")
	target allow "$BY_GUID" "$acl"
	initiator eval "DEST=[$TARGET_IP6] srp_login 6 ch_count=1" >/dev/null
	expect "$INITIATOR_IP6" target get "$(target session_of "$(port_id 6)")/channel0/peer"
	verified_io "$(disk 6)" "$DISK_512" 4096 65536
	disconnect 6
}

sessions_and_channels() {
	local ext channel
	needs_lab 'it counts on two CPUs'
	target await has_channels 0
	connect 1 ch_count=2
	connect 2 ch_count=2
	expect 4 target count_channels
	for ext in 1 2; do
		for channel in 0 1; do
			initiator taskset -c "$channel" scsi-tool "$(disk "$ext")" "send,cdb=$(read10 0 8),in=4096"
			(($(target get "$(target session_of "$(port_id "$ext")")/channel$channel/stats/commands")))
		done
	done >/dev/null
	disconnect 1
	disconnect 2
}

login_replaces_channels() {
	target await has_channels 0
	expect "$ACCEPTED; $JOINED; $ACCEPTED; accepted credits=128 flags=0x81; closed; closed; tag=1 status=0x0; tag=1 status=0x0" \
		probe login login,action=1 login,ext=2 login \
		channel,index=0 wait channel,index=1 wait \
		channel,index=2 command,cdb=12 wait channel,index=3 command,cdb=12 wait
}

# immediate OPTIONS FLAGS
immediate() {
	target await has_channels 0
	expect "accepted credits=128 flags=$2; tag=1 status=0x0" \
		probe "login,$1" "command,cdb=120000002400,in=36" wait
}

add_case "an initiator without an ACL" unlisted
add_case "not a login" rejected 0x10000 opcode=2 'is not an SRP login'
add_case "a reserved multichannel action" rejected 0x10000 action=2 'multichannel action'
add_case "no RDMA READs" rejected 0x10000 reads=0 'allows no RDMA READ'
add_case "a disabled target" disabled
add_case "requests too long" rejected 0x10002 size=8277 'requests of 8277 bytes, and 64 to 8276'
add_case "requests too short" rejected 0x10002 size=63 'requests of 63 bytes'
add_case "another target's ID" rejected 0x10003 target=7 "must both be $TARGET_GUID"
add_case "an unknown buffer format" rejected 0x10004 formats=14 'unknown buffer formats'
add_case "too many channels" channel_limit
add_case "refusals do not flood the log" log_is_limited
add_case "an ACL without 0x" admitted_by "$SRP_TPG" "$(port_id 4 | cut -c 3-)" 4
add_case "an address ACL means the initiator's address" address_acl
add_case "two sessions of two channels" sessions_and_channels
add_case "a new login replaces its own old channels only" login_replaces_channels
add_case "the shortest requests" immediate size=64,immediate=0 0x0
add_case "immediate data at an impossible offset is declined" immediate immediate=20 0x0
add_case "IPv6" ipv6
run_cases setup
