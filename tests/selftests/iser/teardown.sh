#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every way for a connection to end, with I/O under way.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

INITIAL_R2T=No

setup() {
	serve_slow_and_plain
	connect 1 'session.iscsi.DefaultTime2Wait=0' 'conn[0].timeo.login_timeout=5'
	start_fio "$(disk 1 1)"
}

# The initiator logs in again by itself, and its load goes on.
recovers() {
	target await has_channels 1
	target await exceeds stats/express 100
	initiator job_running fio
}

ended() {
	target await none "$SESSIONS/*"
}

disabled() {
	target put "$TPG/enable" 0
	ended
	target put "$TPG/enable" 1
	recovers
}

# Changing an ACL's depth makes LIO end its sessions.
ended_by_lio() {
	local session
	session=$(target session_of "$(acl 1)")
	target put "$TPG/acls/$(acl 1)/cmdsn_depth" 32
	target test ! -e "$session"
	recovers
}

adapter_removed() {
	needs_lab 'it removes the adapter'
	target remove_adapter
	target none "$SESSIONS/*"
	target none '/sys/kernel/strait/adapters/*'
	target add_adapter
	recovers
}

logout() {
	disconnect 1
	ended
	initiator job_stop fio >/dev/null
}

# A write from before the new login is stuck. It must not land on top of the one after.
old_write_cannot_land_last() {
	local write
	write="command,cdb=$(write10 0 8)"
	random_file old 4096
	random_file new 4096
	start_probe login "${WARM_UP[@]}" pause,name=ready "$write,out=/tmp/old" pause,name=stuck \
		login "$write,tag=2,out=/tmp/new" wait
	stick 1
	go_on stuck
	target await sleeps_in iser_wait_conn
	initiator job_running probe
	target resume slow
	expect 'accepted; tag=2 status=0x0' answers 2
	expect "$(file_digest new)" stored_digest "$DISK_512" 0 4096
}

acl_removal_waits() {
	ended
	start_probe login,ext=2 "${WARM_UP[@]}" pause,name=ready \
		"command,cdb=$(write10 0 8),out=/tmp/old" logout wait
	stick 1
	target job_start removal remove_acl "$TPG" "$(acl 2)"
	target await sleeps_in iser_wait_conn
	expect closed answers 1
	target job_running removal
	target resume slow
	target job_wait removal >/dev/null
}

unloaded() {
	random_file long 65536
	target put "$TPG/acls/$(acl 1)/attrib/dataout_timeout" 60
	start_probe login,stop=connected login "command,cdb=$(write10 0 128),out=/tmp/long,withhold=1" \
		pause,name=unloaded wait channel,index=0 wait
	reach unloaded
	target eval 'remove_fabric iscsi; await rmmod strait_iser; rmmod strait'
	go_on unloaded
	expect 'closed; closed' answers 2
}

add_case "the portal group is disabled" disabled
add_case "LIO ends the session" ended_by_lio
add_case "the adapter is removed, and comes back" adapter_removed
add_case "logout" logout
add_case "a write from before a reconnect cannot land last" old_write_cannot_land_last
add_case "removing an ACL waits for its write" acl_removal_waits
add_case "the modules are unloaded" unloaded
run_cases setup
