#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A disk keeps its WWN, a LUN number keeps its disk, and a connected initiator keeps its I/O.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

# disk_table NAME LUN LINE...: for a file that is written by hand.
disk_table() {
	printf '%s\n' "[disks.$1]" "${@:3}" "exports = { target = \"$TITLE\", lun = $2, allow = \"$HOST\" }"
}

ramdisk() {
	disk_table "$1" "$2" 'type = "ramdisk"' 'size = "1M"' "${@:3}"
}

# The old file system goes on writing to its LUN, whatever the target has put there.
freed_number() {
	local old before write=(dd if=/dev/urandom "of=$MNT/file" bs=64k count=4 'conv=notrunc,fsync' status=none)
	offer "$DISK_4096"
	offer "$DISK_SPARE"
	old=$(seen 1 device)
	initiator mkfs.ext4 -qF -E nodiscard "$old" 4M >/dev/null
	initiator mount "$old" "$MNT"
	initiator "${write[@]}"
	before=$(stored_digest "$DISK_512" 0 4194304)
	ctl unexport "$NAME_SPARE" --force
	offer "$DISK_512"
	clear_attentions "$old"
	initiator "${write[@]}" 2>/dev/null || true
	expect "$before" stored_digest "$DISK_512" 0 4194304
	expect '0 2' json "*[d['lun'] for d in j['disks']]" log_in

	ctl unexport "$NAME_512" --force
	harmful 'may still take LUN 1' export "$DISK_512" "${WAY[@]}" --allow "$HOST" --lun 1
	target eval "printf '%s\n' $(printf %q "$(ramdisk other 1)") >>$CONFIG"
	harmful 'may still take LUN 1' apply
	expect 'lun_number True' json "j['harms'][0]['kind'], j['harms'][0]['allowed']" \
		target straitctl apply --force
	complains 'LUN 1 has become another disk' log_in
	expect offline initiator get "/sys/block/${old##*/}/device/state"
	initiator umount "$MNT"
	expect "$(json "*[e['wwn'] for e in j['exports'] if e['lun'] == 1]" target straitctl)" seen 1 wwid
}

# Nobody can remember these, so the number is free at once.
unseen_number() {
	offer "$DISK_SPARE"
	ctl unexport "$NAME_SPARE"
	offer "$DISK_512"
	expect 0 json "*[e['lun'] for e in j['exports']]" target straitctl
	edit 's/^lun = 0/lun = 4/'
	ctl apply
}

one_wwn() {
	configure "$(ramdisk a 0 'serial = "vol1"')" "$(ramdisk b 1 'serial = "lun1"')"
	harmful 'the disks a and b have one WWN' apply
	target backstore rd_mcp theirs-1 rd_pages=16
	configure "$(ramdisk a 0 'serial = "e1"')"
	harmful 'the disks theirs-1 and a have one WWN' apply

	configure "$(ramdisk a 0 'serial = "vol1"')" "$(ramdisk b 1 'serial = "lun1"')"
	ctl apply --force
	expect naa.60014051000000000000000000000000 seen 0 wwid
	expect naa.60014051000000000000000000000000 seen 1 wwid
	says 'have one WWN' target straitctl apply
	expect same_wwn findings
}

exported_again() {
	local before text
	target truncate -s 4M /tmp/file
	offer "$DISK_512"
	offer /tmp/file
	offer "$DISK_SPARE"
	before=$(seen 1 wwid && seen 2 wwid)
	initiator straitctl disconnect --all >/dev/null
	target await has_channels 0
	ctl unexport file
	text=$(target cat "$CONFIG")
	printed=$(target straitctl unexport "$NAME_SPARE" 2>&1)
	offer "$DISK_SPARE"
	offer /tmp/file
	expect "${before//$'\n'/; }" eval 'seen 1 wwid && seen 2 wwid'
	[[ $printed == *"${before#*$'\n'}"* ]] || fail "$printed"

	text=$(target cat "$CONFIG")
	ctl unexport file --force
	diff <(echo "$text") <(target cat "$CONFIG.old")
	target eval 'rm /tmp/file && truncate -s 4M /tmp/file'
	says 'gets a new WWN' target straitctl export /tmp/file "${WAY[@]}" --allow "$HOST" --dry-run
	offer /tmp/file --serial abc-123 --lun 7
	expect naa.6001405abc1230000000000000000000 seen 7 wwid

	edit 's/^serial = "abc-123"/serial = "def"/'
	harmful 'serial = "abc-123" would keep it' apply
}

remade_in_use() {
	local disk
	target truncate -s 8M /tmp/file
	offer /tmp/file
	target put "$(target store file)/alua/default_tg_pt_gp/preferred" 1
	disk=$(seen 0 device)
	initiator sg_persist -n --out --register --param-sark=abc "$disk"
	initiator sg_persist -n --out --reserve --param-rk=abc --prout-type=1 "$disk"
	edit 's/^type = "file"/&\nsize = "16M"\nwrite_back = true/'
	harmful "$HOST is connected, and loses LUN 0 (file)" apply
	harmful 'loses its registration or reservation' apply --dry-run
	harmful 'is connected' export "$DISK_512" "${WAY[@]}" --allow "$HOST"
	harmful 'has other changes that do this harm' export "$DISK_512" "${WAY[@]}" --allow "$HOST" --force
	says 'Key=0xabc' initiator sg_persist -n --in --read-reservation "$disk"

	# A new adapter starts the service again, which must neither do the harm nor stop at it.
	target eval "printf '%s\n' $(printf %q "$(ramdisk other 1)") >>$CONFIG"
	expect 4 target eval 'straitctl apply --wait >/dev/null 2>&1 || echo $?'
	expect '8388608 1048576' json "*[d['bytes'] for d in j['disks']]" log_in
	clear_attentions "$disk"
	says 'Key=0xabc' initiator sg_persist -n --in --read-reservation "$disk"

	says 'warning: ' target straitctl apply --force
	says 'Size: 16777216' target get "$(target store file)/info"
	expect 1 target get "$(target store file)/alua/default_tg_pt_gp/preferred"
}

two_files() {
	local disk other=(--config /tmp/other.toml)
	offer "$DISK_512"
	disk=$(seen 0 device)
	ctl "${other[@]}" export "$DISK_SPARE" --srp --allow "$(port_id 1)"
	verified_io "$disk" "$DISK_512" 4096
	says 'nothing to change' target straitctl apply
	complains "$NAME_512 is a disk of" target straitctl "${other[@]}" unexport "$NAME_512" --force
	ctl "${other[@]}" unexport "$NAME_SPARE"
	says 'nothing to change' target straitctl apply

	# A copy keeps what the original drops, and a file that is renamed keeps what it had.
	target cp "$CONFIG" /tmp/copy.toml
	says 'nothing to change' target straitctl apply /tmp/copy.toml
	complains 'stays exported' target straitctl unexport "$NAME_512"
	target mv /tmp/copy.toml "$CONFIG"
	verified_io "$disk" "$DISK_512" 4096
	ctl unexport "$NAME_512" --force
	expect '' shape
}

standby_path() {
	local disk store before
	offer "$DISK_512"
	disk=$(seen 0 device) store=$(target store "$NAME_512")
	target mkdir "$store/alua/remote"
	target put "$store/alua/remote/tg_pt_gp_id" 17
	target put "$store/alua/remote/alua_access_state" 2
	target put "$TPG/lun/lun_0/alua_tg_pt_gp" remote
	before=$(configfs)
	refuses target straitctl unexport "$NAME_512" --force
	clear_attentions "$disk"
	expect 'check 2/04/0b' send "$disk" "cdb=$(read10 0 1),in=512"
	diff <(echo "$before") <(configfs)
	complains 'its ALUA group remote' target straitctl unexport "$NAME_512" --force

	edit 's/^lun = 0/lun = 4/'
	ctl apply --force
	says 'Primary Access State: Standby' target get "$TPG/lun/lun_4/alua_tg_pt_gp"
}

add_case "a freed LUN number does not pass to another disk" afresh freed_number
add_case "unless no initiator has seen it" afresh unseen_number
add_case "two serial numbers with one WWN" afresh one_wwn
add_case "a disk that is exported again is the same disk" afresh exported_again
add_case "a new setting does not take a disk from under its initiator" afresh remade_in_use
add_case "each file removes only its own" afresh two_files
add_case "a Standby path stays so when its disk cannot go, or gets another number" afresh standby_path
run_cases
