#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The file's limits reach the kernel, change under a session, and go again.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

# A disk and its initiator, each with a limit.
limited() {
	configure '[disks.a]' "path = \"$DISK_512\"" \
		"exports = { target = \"$TARGET_GUID\", lun = 0, allow = \"$PORT_ID\" }" \
		'[limits.disks.a]' 'iops = 5000' 'bytes_per_second = "100M"' \
		"[limits.initiators.\"$INITIATOR_GUID_NAME\"]" 'burst_ms = 500'
	ctl apply
}

# values FOLDER
values() {
	target cat "$LIMITS/$1"/{iops,bytes_per_second,burst_ms}
}

listed() {
	json "*[l['name'] for l in j['limits']]" target straitctl status
}

applied() {
	limited
	expect '5000; 104857600; 100' values disks/a
	expect '0; 0; 500' values "initiators/$PORT_ID"
	expect "a $PORT_ID" listed
	says 'nothing to change' target straitctl apply
}

changed_live() {
	local sessions
	limited
	connect 0
	sessions=$(target ls "$SESSIONS")
	edit 's/^iops = .*/iops = 9000/; /^bytes_per_second/d'
	says 'would set iops' target straitctl apply --dry-run
	expect '5000; 104857600; 100' values disks/a
	ctl apply
	expect '9000; 0; 100' values disks/a
	verified_io "$(disk 0)" "$DISK_512" 4096
	edit '/^.limits/Q'
	ctl apply
	expect '' listed
	verified_io "$(disk 0)" "$DISK_512" 4096
	expect "$sessions" target ls "$SESSIONS"
}

dumped() {
	limited
	ctl dump --output "$CONFIG"
	says 'nothing to change' target straitctl apply
	target put "$LIMITS/remove_disk" a
	target put "$LIMITS/remove_initiator" "$PORT_ID"
	ctl apply
	expect '5000; 104857600; 100' values disks/a
	expect '0; 0; 500' values "initiators/$PORT_ID"
}

unexported() {
	limited
	target put "$LIMITS/add_disk" theirs
	ctl unexport a
	expect theirs listed
	says 'nothing to change' target straitctl apply
	target put "$LIMITS/remove_disk" theirs
}

add_case "apply sets the file's limits" afresh applied
add_case "they change and go while a host stays logged in" afresh changed_live
add_case "a dump brings them back" afresh dumped
add_case "unexport takes the file's own with it, and no others" afresh unexported
run_cases
