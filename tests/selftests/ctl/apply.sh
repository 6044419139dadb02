#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# apply changes the difference and no more, puts things back, and leaves others' things alone.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

FILE=/tmp/strait.toml
BASE=('version = 1'
	'[tuning]' 'preset = "throughput"' 'cpus = "1,0"'
	"[targets.\"$TARGET_IQN\"]" "portals = [\"$TARGET_IP\", \"[$TARGET_IP6]:3261\"]" 'ImmediateData = false'
	"[targets.\"$TARGET_IQN\".initiators.\"$(iqn_of 2)\"]" 'chap_user = "me"' 'chap_secret = "sesame-sesame"'
	"[targets.\"ib.${TARGET_GID_NAME#0x}\"]" 'srp_sq_size = 128'
	'[disks.main]' "path = \"$DISK_512\"" 'emulate_tpu = true'
	'[[disks.main.exports]]' "target = \"$TARGET_GUID_NAME\"" 'lun = 0' "allow = [\"$(port_id 1)\"]"
	'[[disks.main.exports]]' "target = \"$TARGET_IQN\"" 'lun = 3'
	"allow = [{ initiator = \"$(iqn_of 1)\", lun = 0 }, { initiator = \"$(iqn_of 2)\", read_only = true }]")
MORE=('[disks.more]' 'type = "ramdisk"' 'size = "1M"'
	'[[disks.more.exports]]' "target = \"$TARGET_GUID\"" 'lun = 1' "allow = \"$(port_id 1)\"")

setup() {
	needs_ipv6
	set_machine_id
}

# apply LINE...: the base, and these.
apply() {
	target put_lines "$FILE" "${BASE[@]}" "$@"
	target straitctl apply "$FILE" ${FORCE:+"$FORCE"}
}

# unchanged COMMAND...: nothing is other than it was, nor made anew.
unchanged() {
	local before
	before=$(shape && target straitctl dump 2>&1)
	"$@"
	diff <(echo "$before") <(shape && target straitctl dump 2>&1)
}

first_and_second() {
	apply >/dev/null
	expect 'throughput; 0-1; 128; 1' target cat /sys/module/strait/parameters/{preset,cpus} \
		"$SRP_TPG/attrib/srp_sq_size" "$(target store main)/attrib/emulate_tpu"
	unchanged expect 'nothing to change' apply
	connect 1
	initiator iscsi_login iser 1 >/dev/null
	refuses initiator iscsi_login iser 2
}

presets_agree() {
	local preset
	for preset in latency balanced throughput; do
		target sed -i "s/^preset = .*/preset = \"$preset\"/" "$FILE"
		target straitctl apply "$FILE" >/dev/null
		expect "$preset" target get /sys/module/strait/parameters/preset
	done
}

lun_under_load() {
	local sessions
	sessions=$(target ls "$SESSIONS")
	initiator eval "verify_job $(disk 1) 4096 65536 >/tmp/job.fio"
	initiator job_start fio fio --loops=4 /tmp/job.fio
	raises stats/write_bytes true
	expect 3 grep -c ^add <(apply "${MORE[@]}")
	FORCE=--force expect 3 eval 'apply 2>&1 | grep -c ^remove'
	initiator job_wait fio >/dev/null
	expect "${sessions//$'\n'/; }" target ls "$SESSIONS"
	expect 0 target total stats/task_management
}

bad_files() {
	unchanged complains "$FILE:25: more has no key 'colour'; it takes type," apply '[disks.more]' 'colour = 1'
	complains "$FILE:24: there is no /dev/none" apply "${MORE[0]}" 'path = "/dev/none"'
	complains 'is the disk main already' apply '[disks.twice]' "path = \"/dev/../$DISK_512\""
	target chmod 644 "$FILE"
	complains 'everybody can read it' target straitctl apply "$FILE"
	target rm "$FILE"
	complains 'larger than 16 MiB' target straitctl apply /dev/zero
}

# The port is taken, which only trying shows, and by then a disk is added and a setting changed.
put_back() {
	local failing=("${MORE[@]}" '[targets."iqn.2026-01.org.example:other"]' "tcp_portals = \"0.0.0.0:3260\"")
	BASE[2]='preset = "latency"'
	unchanged complains 'All is as it was' apply "${failing[@]}"
}

# This time a disk and its LUN have been removed by then.
put_back_a_removal() {
	local before
	apply "${MORE[@]}" >/dev/null
	before=$(target straitctl dump 2>&1)
	FORCE=--force complains 'The configuration is as it was' \
		apply '[targets."iqn.2026-01.org.example:other"]' 'tcp_portals = "0.0.0.0:3260"'
	diff <(echo "$before") <(target straitctl dump 2>&1)
}

others_are_left_alone() {
	target backstore rd_mcp theirs rd_pages=16
	target add_lun "$SRP_TPG" 9 theirs
	target mkdir "$SRP_TPG/acls/$(port_id 9)"
	target map_lun "$SRP_TPG" "$(port_id 9)" 1
	unchanged complains "$(port_id 9) of $TARGET_GID_NAME uses it" apply
	unchanged complains 'is in the way' apply "${MORE[@]/lun = 1/lun = 9}"
	target remove_acl "$SRP_TPG" "$(port_id 9)"
	target mkdir "$ISCSI_TPG/acls/$(iqn_of 9)"
	target put "$ISCSI_TPG/attrib/authentication" 1
	complains 'would need no CHAP any more' apply
	target rmdir "$ISCSI_TPG/acls/$(iqn_of 9)"
	FORCE=--force apply >/dev/null 2>&1
	target test -L "$SRP_TPG/lun/lun_9/store"
}

dump_and_apply() {
	target eval 'straitctl dump >/tmp/hidden.toml 2>/dev/null; straitctl dump --output /tmp/dump.toml'
	unchanged expect 'nothing to change' target straitctl apply /tmp/hidden.toml
	tear_down
	complains 'there is none to keep' target straitctl apply /tmp/hidden.toml
	target straitctl apply /tmp/dump.toml >/dev/null
	target eval 'straitctl dump --output /tmp/again.toml; diff /tmp/dump.toml /tmp/again.toml'
	expect 600 target stat -c %a /tmp/dump.toml
}

# What targetcli makes, dump lists; and what it saves comes back the same.
from_targetcli() {
	targetcli 'set global auto_save_on_exit=false' '/backstores/fileio create file /tmp/file 4M' \
		"/backstores/block create block $DISK_4096" "/iscsi/$TARGET_IQN/tpg1/luns create /backstores/fileio/file" \
		"/srpt/ib.${TARGET_GID_NAME#0x}/luns create /backstores/block/block" 'saveconfig /tmp/saved.json' >/dev/null
	says 'path = "/tmp/file"' target straitctl dump
	target straitctl dump --output /tmp/before.toml
	target straitctl import /tmp/saved.json --output /tmp/imported.toml 2>/dev/null
	target eval "sed -n '/^.tuning/,/^\$/p' /tmp/before.toml >>/tmp/imported.toml"
	says 'nothing to change' target straitctl apply /tmp/imported.toml
	tear_down
	target straitctl apply /tmp/imported.toml >/dev/null
	target eval 'straitctl dump --output /tmp/after.toml; diff /tmp/before.toml /tmp/after.toml'
	tear_down
}

# One disk is protected as a whole, and the other has a reservation that is to outlast a reboot.
protections_come_back() {
	local lines=('version = 1' '[disks.main]' "path = \"$DISK_512\"" '[[disks.main.exports]]'
		"target = \"$TARGET_GUID\"" 'lun = 0' "allow = [\"$(port_id 1)\", \"$(port_id 2)\"]"
		'[disks.fixed]' "path = \"$DISK_SPARE\"" 'read_only = true' '[[disks.fixed.exports]]'
		"target = \"$TARGET_GUID\"" 'lun = 1' "allow = \"$(port_id 2)\"")
	needs_lab 'it has LIO save a reservation in /etc'
	target put_lines "$FILE" "${lines[@]}"
	target straitctl apply "$FILE" >/dev/null
	connect 1
	initiator sg_persist -n --out --register --param-sark=abc --param-aptpl "$(disk 1)"
	initiator sg_persist -n --out --reserve --param-rk=abc --prout-type=1 "$(disk 1)"
	tear_down

	target straitctl apply "$FILE" >/dev/null
	random_file data 512
	connect 2
	expect conflict send "$(disk 2)" "cdb=$(write10 0 1),out=/tmp/data"
	expect 'check 7/27/00' send "$(disk 2 1)" "cdb=$(write10 0 1),out=/tmp/data"
	tear_down
	target find /var/target /etc -name 'aptpl_*' -delete
}

# ramdisks FILE PREFIX COUNT
ramdisks() {
	local i lines=('version = 1')
	for ((i = 0; i < $3; i++)); do
		lines+=("[disks.$2$i]" 'type = "ramdisk"' 'size = 4096'
			"exports = { target = \"$TARGET_GUID\", lun = $i, allow = \"$(port_id 1)\" }")
	done
	target put_lines "$1" "${lines[@]}"
}

killed_midway() {
	target forget_history
	ramdisks /tmp/a.toml a 40
	# shellcheck disable=SC2016 # for the guest
	target eval 'straitctl apply /tmp/a.toml & until [ -e $LIO/core/rd_mcp_5 ]; do kill -0 $!; done; kill -KILL $!' >/dev/null
	target test ! -e "$SRP_TPG/acls/$(port_id 1)/lun_39"
	ramdisks /tmp/a.toml b 30
	target straitctl apply /tmp/a.toml >/dev/null
	expect 'nothing to change' target straitctl apply /tmp/a.toml
	expect '30 {b}' eval "json \"len(j['exports']), {e['disk'][0] for e in j['exports']}\" target straitctl | tr -d \\'"
	expect 30 target eval "ls -d $LIO/core/rd_mcp_* | wc -l"
}

# Whichever is second finds the other's work whole.
two_at_once() {
	ramdisks /tmp/a.toml c 30
	target eval 'straitctl apply /tmp/a.toml >/tmp/1.out & straitctl apply /tmp/a.toml >/tmp/2.out; wait $!'
	expect '0; 30' eval "target grep -ch '^remove disk' /tmp/{1,2}.out | sort"
	expect 1 json "len({e['disk'][0] for e in j['exports']})" target straitctl
	tear_down
}

what_is_late() {
	local late=192.0.2.9
	needs_lab 'it adds an address'
	target put_lines "$FILE" "${BASE[@]/\"$TARGET_IP\"/\"$late\"}" '[disks.late]' 'type = "file"' 'path = "/tmp/late"'
	complains "With --wait" target straitctl apply "$FILE"
	target job_start apply straitctl apply --wait "$FILE"
	target await job_printed apply "no RDMA port has the address $late"
	target test -L "$SRP_TPG/lun/lun_0/strait" -a ! -e /tmp/late
	target ip address add "$late"/24 dev "$LINK"
	target await job_printed apply "add portal $late"
	target job_running apply
	target truncate -s 1M /tmp/late
	says 'add disk late' target job_wait apply
	target ip address del "$late"/24 dev "$LINK"
}

add_case "a second apply changes nothing" first_and_second
add_case "the presets are the module's" presets_agree
add_case "a LUN comes and goes under verified I/O" lun_under_load
add_case "a bad file changes nothing" bad_files
add_case "after a failure, all is as it was" put_back
add_case "so is what had been removed" put_back_a_removal
add_case "what others have made is left alone" others_are_left_alone
add_case "dump and apply round-trip" dump_and_apply
add_case "what targetcli has made is listed and imported" from_targetcli
add_case "reservations and write protection outlast a reboot" protections_come_back
add_case "an apply that is killed is cleared up by the next" killed_midway
add_case "two at once do not interleave" two_at_once
add_case "--wait applies an address and a disk when they come" what_is_late
run_cases setup
