#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every way for a channel to end, with I/O under way.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	serve_slow_and_plain
}

connect_under_load() {
	connect 1 ch_count=2
	initiator srp_transport 1 fast_io_fail_tmo 1
	initiator srp_transport 1 reconnect_delay 1
	start_fio "$(disk 1 1)"
}

# ends_session COMMAND...: on the target.
ends_session() {
	connect_under_load
	target "$@"
	target await none "$SESSIONS/*"
	target none '/sys/kernel/strait/adapters/*'
	await_safe_logout 1
	disconnect 1
	initiator job_stop fio >/dev/null
}

logout() {
	connect_under_load
	disconnect 1
	target await none "$SESSIONS/*"
	initiator job_stop fio >/dev/null
}

logout_message() {
	expect "$ACCEPTED; closed" probe login raw,hex=03,length=16 wait
}

disabled() {
	ends_session put "$SRP_TPG/enable" 0
	target put "$SRP_TPG/enable" 1
}

acl_removed() {
	ends_session remove_acl "$SRP_TPG" "$(port_id 1)"
	target allow "$SRP_TPG" "$(port_id 1)"
}

# The configuration is untouched, and serves again as soon as the adapter is back.
adapter_removed() {
	needs_lab 'it removes the adapter'
	connect_under_load
	target remove_adapter
	target none "$SESSIONS/*"
	target none '/sys/kernel/strait/adapters/*'
	target add_adapter
	target await has_channels 2
	initiator job_stop fio >/dev/null
	initiator await srp_is_up 1
	verified_io "$(disk 1 1)" "$DISK_SPARE" 4096
	disconnect 1
}

# A write from before the new login is stuck. It must not land on top of the one after.
old_write_cannot_land_last() {
	local write
	write="command,cdb=$(write10 0 8),immediate=1"
	random_file old 4096
	random_file new 4096
	target await has_channels 0
	start_probe login command,cdb=00 wait command,cdb=00 wait pause,name=ready \
		"$write,out=/tmp/old" pause,name=stuck login "$write,tag=2,out=/tmp/new" \
		command,tag=3,lun=1,cdb=12 wait pause,name=held wait
	reach ready
	target stall slow
	raises stats/express go_on ready
	go_on stuck
	reach held

	# Only the other LUN's command has been started in the new session.
	expect 1 target eval "cat $(target session_of "$(port_id 1)")/{stats/express,refused/*} | grep -cv '^0'"
	target resume slow
	go_on held
	expect 'tag=3 status=0x0; tag=2 status=0x0' eval 'probe_result | tail -n 2'
	expect "$(file_digest new)" stored_digest "$DISK_512" 0 4096
}

stock_reconnect() {
	local device
	connect 1 ch_count=2
	device=$(disk 1 1)
	initiator eval "verify_job $device 4096 65536 >/tmp/job.fio"
	initiator job_start fio fio --loops=6 /tmp/job.fio
	target await exceeds "$(plain_commands)" 40
	initiator sg_reset --no-esc --host "$device"
	initiator job_wait fio >/dev/null
	target await has_channels 2
	disconnect 1
}

unloaded() {
	ends_session eval 'remove_fabric srpt; rmmod strait_srp; has_channels 0'
	target rmmod strait
}

add_case "logout" logout
add_case "a logout message" logout_message
add_case "the target is disabled" disabled
add_case "the ACL is removed" acl_removed
add_case "the adapter is removed" adapter_removed
add_case "a write from before a reconnect cannot land last" old_write_cannot_land_last
add_case "the stock initiator reconnects under verified I/O" stock_reconnect
add_case "the modules are unloaded" unloaded
run_cases setup
