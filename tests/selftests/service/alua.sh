#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# ALUA on one machine: a head, and groups that are written by hand. pacemaker.sh has two heads.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

OTHER=0002c90300a1b2c1
[ "$PROTOCOL" = srp ] || OTHER=$TARGET_IQN,2
READ="cdb=$(read10 0 1),in=512"

states() {
	json "*[g['state'] for g in j['groups']]" target straitctl alua
}

as_a_head() {
	target mapped_disk slow "$DISK_512"
	configure '[heads.target]' 'id = 2' 'preferred = true' "targets = \"$TITLE\"" \
		'[heads.other]' 'id = 1' "targets = \"$OTHER\""
	offer_to_heads /dev/mapper/slow
}

offer_to_heads() {
	says 'to the other heads' target straitctl export "$@" "--$PROTOCOL" --allow "$HOST"
}

# answers_with DISK ANSWER
answers_with() {
	clear_attentions "$1"
	expect "$2" send "$1" "$READ"
}

starts_on_standby() {
	local disk
	as_a_head
	target grep -q "^target = .*${OTHER#0002}" "$CONFIG"
	disk=$(seen 0 device)
	answers_with "$disk" 'check 2/04/0b'
	says 'target port group id : 0x2 , Pref=1' initiator sg_rtpg "$disk"
	expect 'standby 2 True' json "*[j['exports'][0]['alua'][k] for k in ('state', 'id', 'preferred')]" target straitctl
	[[ $(target uname -r) == 6.1.* ]] || says 'Relative target port: 0x201' initiator sg_vpd -p di "$disk"
	! has_lane || says "ALUA state is not active: slow" target straitctl
	# Not even a host can make it active.
	initiator eval 'printf "\0\0\0\0\0\0\0\2" >/tmp/groups'
	expect 'check 5/20/00' send "$disk" cdb=a40a00000000000000080000,out=/tmp/groups
	answers_with "$disk" 'check 2/04/0b'
}

switched_by_command() {
	local disk
	disk=$(seen 0 device)
	ctl alua active
	answers_with "$disk" good
	says 'nothing to change' target straitctl apply
	offer_to_heads "$DISK_SPARE"
	says 'nothing to change' target straitctl apply
	expect 'active active' states
	expect '' findings
}

# An apply that was killed, or that has put a disk off, may not have noted the states.
stays_active() {
	target sed -i /state=/d /run/strait/managed
	says 'nothing to change' target straitctl apply
	expect 'active active' states
}

# The other head must not take over while a write can still land.
waits_for_writes() {
	local disk
	disk=$(seen 0 device)
	clear_attentions "$disk"
	random_file data 4096
	target stall slow
	initiator job_start write scsi-tool "$disk" "send,cdb=$(write10 0 8),out=/tmp/data"
	eventually 1 metric lun_queue_depth disk=slow
	complains 'still inside slow' target straitctl alua standby --timeout 1
	target resume slow
	ctl alua standby
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 4096
	expect good initiator job_wait write
	answers_with "$disk" 'check 2/04/0b'
}

after_a_restart() {
	local wwid
	ctl alua active
	wwid=$(seen 0 wwid)
	harmful 'is connected' stop
	initiator reset_guest
	ctl stop
	expect '' shape
	ctl apply --wait
	expect 'standby standby' states
	expect "$wwid" seen 0 wwid
}

# targetcli saves the state too, but not the vendor.
restored_by_targetcli() {
	edit 's|^path = "/dev/mapper/slow"|&\nvendor = "ACME"|'
	ctl apply --force
	ctl alua active
	target eval 'start_dbus; targetctl save'
	expect saved_head findings
	tear_down
	target targetctl restore
	expect 'active active' states
	ctl apply --wait
	expect 'standby standby' states
	expect ACME target get "$(target store slow)/wwn/vendor_id"
}

doctor_knows_what_is_unshared() {
	target rm /etc/rtslib-fb-target/saveconfig.json
	target truncate -s 1M /tmp/file
	offer_to_heads /tmp/file
	edit 's|^path = "/dev/mapper/slow"|&\nemulate_pr = true|'
	ctl apply
	ctl alua non-optimized
	expect 'unshared_reservations unshared_cache unshared_locks' findings
}

# agent ACTION: its status, as a promotable clone.
agent() {
	target eval "OCF_RESKEY_config=/tmp/cluster.toml ${ROLE:-OCF_RESKEY_CRM_meta_promoted_max=1} strait-ocf $1 &>/dev/null && echo 0 || echo \$?"
}

agent_is_dependable() {
	ctl stop
	target mv "$CONFIG" /tmp/cluster.toml
	expect 6 eval 'ROLE=OCF_RESKEY_CRM_meta_clone_max=2 agent start'
	expect '7; 0; 0; 0; 8' eval 'agent monitor; agent start; agent monitor; agent promote; agent monitor'
	target straitctl --config /tmp/cluster.toml alua standby slow >/dev/null
	expect 9 agent monitor
	target rm /run/strait/managed
	expect 0 agent demote
	expect 'standby standby standby' states
	expect '1; 0; 7' eval 'agent monitor; agent stop; agent monitor'

	expect 0 agent start
	target cp /tmp/cluster.toml /tmp/copy.toml
	ctl apply /tmp/copy.toml
	expect 1 agent stop
	target rm /tmp/{cluster,copy}.toml
}

under_multipath() {
	initiator start_multipathd "$MULTIPATH_CONF"
	target await unmap_device slow
	as_a_head
	ctl alua active
	log_in >/dev/null
	initiator await has_good_paths 1
	write_and_verify "$MAP"
	ctl alua standby
	eventually standby paths alua
	expect no_active_path initiator_findings
	ctl alua unavailable
	complains 'cannot tell its size' initiator straitctl rescan
	expect $((64 * MIB)) paths bytes
	ctl alua active
	fio_goes_on "$MAP"
	fio_saw_no_error
}

by_hand() {
	local disk
	target await unmap_device slow
	configure '[disks.d]' "path = \"$DISK_512\"" 'serial = "d"' '[disks.d.alua.near]' 'id = 16' \
		'state = "active" # why' '[disks.d.alua.far]' 'id = 17' '[[disks.d.exports]]' "target = \"$TITLE\"" 'lun = 0' \
		'alua_group = "near"' "allow = \"$HOST\""
	ctl apply
	disk=$(seen 0 device)
	answers_with "$disk" good
	says 'will be active after every boot: near of d' target straitctl dump --output /tmp/dump.toml
	says 'nothing to change' target straitctl apply /tmp/dump.toml
	target rm /tmp/dump.toml

	edit 's/^alua_group = "near"/alua_group = "far"/'
	harmful 'is connected, and LUN 0' apply
	edit 's/^alua_group = "far"/alua_group = "near"/'
	ctl alua standby
	target grep -qx 'state = "standby" # why' "$CONFIG"
	says 'nothing to change' target straitctl apply

	# What a cluster has switched behind its back, an apply leaves alone.
	target put "$(target store d)/alua/near/alua_access_state" 3
	says 'nothing to change' target straitctl apply
	edit 's/^state = "standby"/state = "active"/'
	harmful 'perhaps while another head serves' apply
	expect 4 target eval 'straitctl apply --wait >/dev/null 2>&1 || echo $?'
	harmful 'perhaps while another head serves' apply
	ctl apply --force
	answers_with "$disk" good

	edit 's/^id = 16/id = 18/'
	harmful 'is connected, and loses LUN 0' apply
	ctl apply --force
	says 'Group ID: 18' target get "$TPG/lun/lun_0/alua_tg_pt_gp"
	answers_with "$disk" good
	ctl unexport d --force
	expect '' shape
}

the_only_path() {
	offer "$DISK_512"
	log_in >/dev/null
	harmful 'no path to the disk' alua standby
	ctl alua standby --force
	tear_down
	ctl apply
	expect standby states
}

add_case "a head comes up on standby" afresh starts_on_standby
add_case "a command makes it active, and a new disk follows" switched_by_command
add_case "no apply puts it on standby" stays_active
add_case "standby waits for the writes that have begun" waits_for_writes
add_case "after a restart it is on standby, with the same disk" after_a_restart
add_long_case "and so after targetcli has brought it back active" restored_by_targetcli
add_long_case "doctor names what heads do not share" doctor_knows_what_is_unshared
add_long_case "the agent's statuses, even without its notes" agent_is_dependable
add_long_case "verified I/O outlasts a switch, under the shipped multipath.conf" afresh under_multipath
add_long_case "groups that are written by hand" afresh by_hand
add_long_case "a disk's only path" afresh the_only_path
run_cases
