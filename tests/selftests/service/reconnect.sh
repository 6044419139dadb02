#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A host has its disk again after the target's restart. reboot.sh has the host's own.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

states() {
	json "*[c['state'] for c in j['connections']]" initiator straitctl status
}

srp_ports() {
	initiator eval "put /sys/class/srp_remote_ports/*/$1 $2"
}

saved() {
	offer "$DISK_512"
	says 'without systemd' log_in --persist
	log_in --persist &>/dev/null
	expect 1 initiator grep -c connections]] /etc/strait/connections.toml
	expect 'up True' json "*[j['connections'][0][k] for k in ('state', 'persistent')]" initiator straitctl
	expect not_watched initiator_findings
	initiator job_start reconnect straitctl reconnect --watch
	eventually '' initiator_findings
}

# The session is kept, and its disk with it.
short_outage() {
	local disk
	disk=$(paths device)
	if [ "$PROTOCOL" = srp ]; then srp_ports reconnect_delay 1 && srp_ports fast_io_fail_tmo 1; fi
	ctl stop --force
	eventually down states
	expect 'no_active_path session_down' initiator_findings
	ctl apply
	eventually up states
	verified_io "$disk" "$DISK_512" 4096
}

# ib_srp by itself would wait 20 s and more by then.
many_failures() {
	[ "$PROTOCOL" = srp ] || skip 'open-iscsi does not wait longer each time'
	ctl stop --force
	initiator eval 'AWAIT_SECONDS=150 await grep -qE "^[3-9][0-9]" /sys/class/srp_remote_ports/*/failed_reconnects'
	ctl apply
	eventually up states
}

# The initiator has given the session up.
long_outage() {
	[ "$PROTOCOL" = iser ] || srp_ports dev_loss_tmo 2
	ctl stop --force
	[ "$PROTOCOL" = srp ] || initiator eval 'iscsiadm -m session --logout >/dev/null'
	eventually missing states
	expect not_connected initiator_findings
	initiator await job_printed reconnect "$TARGET_IP: "
	ctl apply
	eventually running paths state
	verified_io "$(initiator await imported_disk)" "$DISK_512" 4096
}

forgotten() {
	says forgot initiator straitctl disconnect "$TARGET_IP"
	initiator test ! -e /etc/strait/connections.toml
	says '' initiator straitctl reconnect
	expect '' states
}

add_case "connect --persist saves it, and doctor wants it watched" afresh saved
add_case "a short outage" short_outage
add_case "an outage of many attempts" many_failures
add_case "an outage that outlasts the session" long_outage
add_case "disconnect forgets it" forgotten
run_cases
