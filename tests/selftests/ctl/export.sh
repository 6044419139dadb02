#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# From a bare disk to a connected initiator and back, and what there is to see meanwhile.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck disable=SC2016 # no shell may expand these
SECRET='a secret $(with) spaces' FILE='/tmp/a file; $x'

setup() {
	initiator start_iscsid
	target mkdir -p "${CONFIG%/*}"
	target put_lines "$CONFIG" '# my notes' 'version = 1 # and more'
}

names() {
	expect "$PORT_ID $(port_id 1) $IQN" json "*[n['name'] for n in j['names']]" initiator straitctl id --sessions 2
}

busy_device() {
	target mkfs.ext4 -qF -E nodiscard "$DISK_SPARE" 4M >/dev/null
	target mount "$DISK_SPARE" "$MNT"
	complains "$DISK_SPARE is in use: it is mounted at $MNT" target straitctl export "$DISK_SPARE" --srp --allow "$PORT_ID"
	target umount "$MNT"
	complains "not '../x'" target straitctl export "$DISK_512" --srp --allow ../x
	complains "'../x' cannot name a disk" target straitctl export "$DISK_512" --srp --allow "$PORT_ID" --name ../x
	says 'would load strait_srp' target straitctl export "$DISK_512" --srp --allow "$PORT_ID" --dry-run
	target test ! -e /sys/module/strait
	expect '# my notes; version = 1 # and more' target cat "$CONFIG"
}

# roce_tos get|put [VALUE]: of the initiator's port.
roce_tos() {
	local folder=/sys/kernel/config/rdma_cm/$INITIATOR_DEVICE
	initiator eval "mkdir $folder; $1 $folder/ports/$INITIATOR_PORT/default_roce_tos ${2:-}; rmdir $folder"
}

# The kernel's idle driver gives way, and the GUID is spelled as sysfs has it.
over_srp() {
	local printed disks
	# shellcheck disable=SC2064 # the value from before
	trap "roce_tos put $(roce_tos get)" EXIT
	target modprobe ib_srpt
	printed=$(target straitctl export "$DISK_512" --srp --sessions 2 --allow "${INITIATOR_GUID_NAME^^}" 2>&1)
	disks=$(follow "$printed" srp --channels 3 --tos 104)
	expect 6 target count_channels
	expect 2 wc -l <<<"$disks"
	verified_io "${disks%% *}" "$DISK_512" 4096 65536
	expect 128 initiator get "/sys/block/$(basename "${disks%% *}")/queue/max_segments"
	follow "$printed" srp >/dev/null
	expect 6 target count_channels
	expect 104 roce_tos get
}

over_iser() {
	local printed disks
	printed=$(target straitctl export "$DISK_512" --iser --allow "${IQN^^}")
	disks=$(follow "$printed" iser --sessions 2)
	expect 2 wc -l <<<"$disks"
	verified_io "${disks%% *}" "$DISK_512" 4096 65536
	expect 1 initiator eval 'imported_disks | sed s,$,/device/wwid, | xargs cat | sort -u | wc -l'
	says 'nothing to change' target straitctl export "$DISK_512" --iser --allow "$IQN"
}

status() {
	expect "$PORT_ID 3 1 True" json "*[j['sessions'][0]['acl'], len(j['sessions'][0]['channels']),
		j['sessions'][0]['luns'], j['sessions'][0]['not_express']['opcode'] > 0]" target straitctl
	expect "srp iser $TARGET_IP" json "*[e['protocol'] for e in j['exports']], j['ports'][0]['addresses'][0]" \
		target straitctl status
	says "by the ACL $IQN" target straitctl
}

top() {
	start_fio "$(initiator imported_disk)"
	expect True json "any(c['iops'] > 0 and c['latency_us'] > 0 and c['read_mib_s'] > 0 and
		c['completions_per_interrupt'] >= 0.5 for c in j['channels'])" target straitctl top --count 1 --interval 2
	says LATENCY target straitctl top --count 1 --interval 0.1
	initiator job_stop fio >/dev/null
	expect N target get /sys/module/strait/parameters/timing
}

remedy() {
	json "[r['remedy'] for r in j['refused_logins'] if r['protocol'] == '$1'][0]" target straitctl
}

refused_logins() {
	local name
	complains "has refused the login of $(port_id 2)" initiator straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" --sessions 3
	target eval "$(remedy srp)" >/dev/null
	initiator straitctl connect "$TARGET_IP" --guid "0x${TARGET_GUID^^}" --sessions 3 >/dev/null

	name=$(json "*{e['target'] for e in j['exports'] if e['protocol'] == 'iser'}" target straitctl)
	refuses initiator eval "IQN=$name iscsi_login iser 7"
	expect "straitctl export $DISK_512 --iser --allow $(iqn_of 7)" remedy iser
}

doctor() {
	needs_soft_roce 'it changes the MTU'
	says 'nothing found' target straitctl doctor
	target unmap_lun "$SRP_TPG" "$(port_id 2)" 0
	target put "$LIO/srpt/discovery_auth/rdma_cm_port" 0
	target ip link set eth0 mtu 1500
	expect 'not_applied mtu no_listener no_luns' findings
	target ip link set eth0 mtu 9000
	target straitctl apply >/dev/null
	says 'nothing found' target straitctl doctor
}

targetcli_lists_it() {
	local listing
	listing=$(targetcli 'set global auto_save_on_exit=false color_mode=false' ls)
	[[ $listing == *"$NAME_512"*"$DISK_512"*"$IQN"*iser*"ib.${TARGET_GID_NAME#0x}"*"ib.${PORT_ID#0x}"* ]] || fail "$listing"
}

undone() {
	local disk
	disk=$(initiator imported_disk)
	complains 'is connected' target straitctl unexport "$DISK_512"
	initiator mkfs.ext4 -qF -E nodiscard "$disk" 4M >/dev/null
	initiator mount "$disk" "$MNT"
	complains "$disk is in use: it is mounted at $MNT" initiator straitctl disconnect "$TARGET_IP"
	initiator umount "$MNT"
	expect 5 json "len(j['disconnected'])" initiator straitctl disconnect "$TARGET_IP"
	target await has_channels 0

	target straitctl unexport "$NAME_512" >/dev/null
	expect '' shape
	expect 0 target get "$LIO/srpt/discovery_auth/rdma_cm_port"
	expect '# my notes; version = 1 # and more' target cat "$CONFIG"
}

chap() {
	local printed connect=(initiator straitctl connect "$TARGET_IP") login=(--chap-user me --chap-secret-file /tmp/secret)
	target chmod 644 "$CONFIG"
	target truncate -s 8M "$FILE"
	target put_lines /tmp/secret "$SECRET"
	printed=$(target straitctl export "$FILE" --iser --address "$TARGET_IP" --read-only --allow "$IQN" "${login[@]}" 2>&1)
	printed+=$(target eval 'straitctl dump; straitctl status; straitctl apply --dry-run; recent_log' 2>&1)
	[[ $printed != *"$SECRET"* ]]
	expect 640 target stat -c %a "$CONFIG"

	complains 'CHAP secret is missing or wrong' "${connect[@]}"
	initiator put_lines /tmp/secret "not $SECRET"
	complains 'CHAP secret is missing or wrong' "${connect[@]}" "${login[@]}"
	initiator put_lines /tmp/secret "$SECRET"$'\r'
	"${connect[@]}" "${login[@]}" >/dev/null
	initiator await grep -qx 1 "$(initiator imported_disks)/ro"
}

add_case "id prints the names to allow" names
add_case "a busy device or a bad name changes nothing" busy_device
add_case "export, and the command that it prints: SRP" over_srp
add_case "the same disk over iSER" over_iser
add_case "status" status
add_case "top" top
add_case "a refused login comes with the line that admits it" refused_logins
add_case "doctor" doctor
add_case "targetcli lists it" targetcli_lists_it
add_case "disconnect and unexport undo it all" undone
add_case "CHAP, whose secret stays out of sight" chap
run_cases setup
