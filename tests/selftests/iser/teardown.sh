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
	target await exceeds "$(plain_commands)" 100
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
	target await has_channels 2
	target await eval "grep -qsx 1 \$(session_of $(acl 1))/stats/commands"
	expect 0 target eval "cat \$(session_of $(acl 1))/{stats/express,refused/*} | sort -u"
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
	target await sleeps_in core_tpg_del_initiator_node_acl
	expect closed answers 1
	target job_running removal
	target resume slow
	target job_wait removal >/dev/null
}

# LIO frees the group and its generated ACL as soon as it has been told that the session has stopped.
demo_group_removed() {
	local round iqn=$TARGET_IQN.demo tpg
	tpg=$LIO/iscsi/$iqn/tpgt_1
	for ((round = 0; round < 4; round++)); do
		target eval "TPG=$tpg iser_target; put $tpg/attrib/generate_node_acls 1"
		initiator job_start probe rdma-probe iser "$TARGET_IP" "$ISCSI_PORT" "$iqn" "$(iqn_of '')" \
			login login,ext=2 login,ext=3 pause,name=in wait
		reach in
		target remove_tpg "$tpg"
		go_on in
		expect closed answers 1
		ended
	done
}

# Its session is kept for a stuck write, after the disk has let that go and its LUN can be removed.
demo_group_removed_after_a_stall() {
	local iqn=$TARGET_IQN.demo tpg
	tpg=$LIO/iscsi/$iqn/tpgt_1
	target eval "TPG=$tpg iser_target; put $tpg/attrib/generate_node_acls 1; add_lun $tpg 0 slow"
	initiator job_start probe rdma-probe iser "$TARGET_IP" "$ISCSI_PORT" "$iqn" "$(iqn_of '')" \
		login "${WARM_UP[@]}" pause,name=ready "command,cdb=$(read10 0 8),in=4096" pause,name=stuck
	stick 1
	go_on stuck
	target await sleeps_in iscsit_check_session_usage_count
	# LIO now takes the end of the initiator's next session for that of its ACL.
	target eval "put $tpg/attrib/generate_node_acls 0; put $tpg/attrib/cache_dynamic_acls 0"
	expect accepted initiator rdma-probe iser "$TARGET_IP" "$ISCSI_PORT" "$iqn" "$(iqn_of '')" login
	target await has_channels 1
	target job_start removal await remove_tpg "$tpg"
	target await sleeps_in core_tpg_remove_lun
	target resume slow
	target job_wait removal >/dev/null
	ended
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
add_case "a group in demo mode is removed under its sessions" demo_group_removed
add_case "and under one that is stuck" demo_group_removed_after_a_stall
add_case "the modules are unloaded" unloaded
run_cases setup
