#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Hosts by name and by group: allowed, made read-only, kicked and revoked.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

WRITE="cdb=$(write10 0 8),out=/tmp/data"

# access: each disk that the initiator has, with "ro" if it is protected.
access() {
	json "*[e['disk'] + ' ro' * a['read_only'] for e in j['exports'] for a in e['allow'] if a['initiator'] == '$HOST']" \
		target straitctl status
}

writes() {
	clear_attentions "$1"
	expect "$2" send "$1" "$WRITE"
}

named_and_grouped() {
	random_file data 4096
	configure '# my notes'
	ctl host Pve1 "$PORT_ID" "${IQN^^}" --group pve
	ctl host pve2 "$(iqn_of 2)" 0002c90300d4e5f1
	expect "pve1 ['pve'] pve2 []" json "*[h[k] for h in j['hosts'] for k in ('name', 'groups')]" target straitctl host
	ctl export "$DISK_512" --name a "${WAY[@]}" --allow pve
	ctl export "$DISK_SPARE" --name b "${WAY[@]}" --allow pve2
	target grep -qx 'allow = \["pve"\]' "$CONFIG"
	says 'nothing to change' target straitctl export a "${WAY[@]}" --allow PVE
	expect a access
	writes "$(seen 0 device)" good
	expect pve1 json "j['luns'][0]['host']" target straitctl status
}

allowed() {
	target truncate -s 1M /tmp/a
	complains "is a file here, and another disk's name" target eval "cd /tmp; straitctl allow pve2 a"
	target rm /tmp/a
	complains "no host or group 'pve3'" target straitctl allow pve3 b
	ctl allow pve1 b --read-only
	expect 'a b ro' access
	writes "$(seen 1 device)" 'check 7/27/00'
	harmful 'which it could only read' allow pve1 b
	ctl allow pve1 b --force
	writes "$(seen 1 device)" good
	says 'nothing to change' target straitctl allow pve1 b
	says '' initiator straitctl rescan
	expect 0 initiator blockdev --getro "$(seen 1 device)"
}

one_of_a_group_is_read_only() {
	ctl host pve2 --group pve
	harmful 'can no longer write' allow pve1 a --read-only
	ctl allow pve1 a --read-only --force
	expect 'a ro b' access
	writes "$(seen 0 device)" 'check 7/27/00'
	expect True json "any(not a['read_only'] for a in j['exports'][0]['allow'])" target straitctl status
}

kicked() {
	local session disk
	disk=$(seen 1 device) session=$(target session_of "$HOST")
	[ "$PROTOCOL" = iser ] || initiator eval 'put /sys/class/srp_remote_ports/*/reconnect_delay 1'
	write_and_verify "$disk"
	complains 'pve2 has no session' target straitctl kick pve2
	says 'would end session' target straitctl kick pve --dry-run
	target test -e "$session"
	says "ended session ${session##*/}" target straitctl kick pve1
	target await test ! -e "$session"
	expect_log 'the administrator has ended it'
	fio_goes_on "$disk"
	fio_saw_no_error
}

revoked() {
	harmful 'as part of a host or a group' revoke pve1 a
	harmful 'is connected, and loses LUN 1' revoke pve1 b
	ctl revoke pve1 b --force
	expect 'a ro' access
	target put_lines /tmp/more "[limits.initiators.\"$HOST\"]" 'iops = 1000'
	target eval "cat /tmp/more >>$CONFIG"
	ctl apply
	ctl revoke pve1 --force
	expect '' access
	target await has_channels 0
	target none "$LIMITS/initiators/*"
	complains 'no such access' target straitctl revoke pve1
}

forgotten() {
	ctl host pve1 --group pve
	ctl allow pve a --sessions 2
	expect a access
	ctl host pve1 --leave pve --force
	expect 0 json "sum('$INITIATOR_GUID' in a['initiator'] or a['initiator'] == '$IQN' for e in j['exports'] for a in e['allow'])" \
		target straitctl status
	ctl host pve2 --remove
	expect pve1 json "*[h['name'] for h in j['hosts']]" target straitctl host
	expect 0 json "sum(len(e['allow']) for e in j['exports'])" target straitctl status
	target grep -qx '# my notes' "$CONFIG"
}

add_case "a group gets a disk" afresh named_and_grouped
add_case "a host gets one, and then may write" allowed
add_case "one host of a group is made read-only" one_of_a_group_is_read_only
add_case "a host that is kicked comes back, and loses nothing" kicked
add_case "a host loses one disk, and then all" revoked
add_case "hosts leave a group, and are forgotten" forgotten
run_cases
