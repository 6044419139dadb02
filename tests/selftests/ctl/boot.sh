#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# After a boot or an upgrade, what can be served is served, as what it was, and nothing else is.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab "its samples name the lab's disks, and Strait must not be installed"

SAMPLES=/src/tests/samples/74c830d
SAVED=/etc/rtslib-fb-target/saveconfig.json

# exported NAME LUN LINE...
exported() {
	printf '%s\n' "[disks.$1]" "${@:3}" "exports = [{ target = \"$TARGET_GUID\", lun = $2, allow = \"$PORT_ID\" },
		{ target = \"$TARGET_IQN\", lun = $2, allow = \"$IQN\" }]"
}

# luns PROTOCOL [FIELD]: as the initiator finds them.
luns() {
	local way=(--guid "$TARGET_GUID" --channels 1)
	[ "$1" = srp ] || { way=(--iser) && initiator start_iscsid; }
	json "*[d['${2:-lun}'] for d in j['disks']]" initiator straitctl connect "$TARGET_IP" "${way[@]}"
}

unload() {
	target await unload_modules strait_srp strait_iser strait ib_srpt ib_isert
}

without_strait() {
	target env "STRAIT_MODULE_DIR=/lib/modules/$(target uname -r)" straitctl "$@"
}

not_built() {
	configure '[tuning]' 'preset = "latency"' "$(exported a 0 "path = \"$DISK_512\"")"
	says "the kernel's ib_srpt serves the disks" without_strait apply --wait
	target test -e /sys/module/ib_srpt -a -e /sys/module/ib_isert -a ! -e /sys/module/strait
	expect 0 luns srp
	complains 'is connected' without_strait unexport a
	expect 0 luns iser
	complains 'install strait-dkms' without_strait doctor

	# Strait has been built meanwhile, but must wait for the next boot.
	says 'serves the disks' target straitctl export "$DISK_SPARE" --srp --allow "$PORT_ID"
	expect '0 1' luns srp
	tear_down
	unload
}

doctor_compares() {
	configure "$(exported a 0 "path = \"$DISK_512\"")"
	expect not_applied findings
	ctl apply
	expect 0 luns srp
	says 'nothing found' target straitctl doctor
	configure "$(exported a 0 "path = \"$DISK_512\"")" "$(exported b 1 'path = "/dev/none"')"
	expect waiting findings
	configure 'colour = 1'
	expect bad_file findings
}

# Of these, the kernel refuses a hint, an optional setting, an essential one, and a path.
bad_disks() {
	target touch /tmp/plain
	configure "$(exported a 0 "path = \"$DISK_512\"" 'queue_depth = 1000000')" \
		"$(exported b 1 'type = "ramdisk"' 'size = "1M"' 'emulate_tpu = true')" \
		"$(exported c 2 "path = \"$DISK_SPARE\"" 'emulate_write_cache = true')" \
		"$(exported d 3 'path = "/tmp/plain"')" "$(exported e 4 "path = \"$DISK_4096\"")"
	printed=$(target straitctl apply --wait 2>&1) && fail "$printed"
	expect '0 1 4' luns srp
	expect '0 1 4' luns iser
	[[ $printed == *'without queue_depth'*'without emulate_tpu'*'is no block device'*'could not add disk c'* ]] ||
		fail "$printed"
}

# The two disks have changed places, which an administrator's apply would refuse.
no_guard_at_boot() {
	configure "$(exported a 0 "path = \"$DISK_512\"")" "$(exported b 1 'type = "file"' 'path = "/tmp/late"')"
	target truncate -s 1M /tmp/late
	ctl apply
	expect '0 1' luns srp
	tear_down
	edit 's/lun = 0/lun = X/g; s/lun = 1/lun = 0/g; s/lun = X/lun = 1/g'
	harmful 'may still take LUN 0' apply
	target mv /tmp/late /tmp/away
	target job_start service straitctl apply --wait
	target await job_printed service 'warning: '
	expect 1 luns srp
	target mv /tmp/away /tmp/late
	target job_wait service >/dev/null
	expect '0 1' luns srp
}

saved_by_targetcli() {
	ctl export "$DISK_512" --srp --allow "$PORT_ID"
	ctl export "$DISK_SPARE" --srp --allow "$PORT_ID"
	target targetctl save "$SAVED"
	target cp "$SAVED" /tmp/stale.json
	ctl unexport vdd
	tear_down
	target targetctl restore "$SAVED"
	ctl apply --wait
	expect 0 luns srp

	tear_down
	target targetctl restore /tmp/stale.json 2>/dev/null
	complains 'vdd is running, but is not in' target straitctl unexport vdd
	ctl unexport vdd --force
	expect 0 luns srp
	# The file has this one, but has not been applied since targetcli brought it back.
	tear_down
	target targetctl restore "$SAVED"
	ctl unexport vdb
	expect '' shape

	# Here it is not what has come back under that name.
	target targetctl restore /tmp/stale.json 2>/dev/null
	configure "$(exported vdb 0 "path = \"$DISK_512\"" 'serial = "abc"')"
	complains 'stays exported; to end that, run: straitctl unexport vdb --force' target straitctl unexport vdb
}

closed_for_good() {
	configure "$(exported a 0 "path = \"$DISK_512\"")" "[targets.\"$TARGET_IQN\"]" 'generate_node_acls = true'
	ctl apply
	target targetctl save "$SAVED"
	edit '/^generate_node_acls/d'
	ctl apply
	tear_down
	target targetctl restore "$SAVED"
	ctl apply --wait
	refuses initiator iscsi_login iser 5
	expect 0 luns iser
}

# The port is taken at first, and a disk never comes.
tried_again() {
	configure "$(exported a 0 "path = \"$DISK_512\"")" "$(exported b 1 'path = "/dev/none"')"
	target eval "TPG=$LIO/iscsi/${TARGET_IQN}2/tpgt_1 iscsi_target"
	target job_start service straitctl apply --wait
	target await job_printed service 'could not add portal'
	target remove_tpg "$LIO/iscsi/${TARGET_IQN}2/tpgt_1"
	target await grep -sqx 1 "$ISCSI_TPG/np/0.0.0.0:$ISCSI_PORT/iser"
	target job_stop service >/dev/null
	expect 0 luns iser
}

# The samples are what 74c830d wrote, and what an initiator then saw.
after_an_upgrade() {
	target truncate -s 1M /tmp/file
	target install -m 600 "$SAMPLES/strait.toml" "$CONFIG"
	ctl apply --wait
	diff "$SAMPLES/seen.txt" <(luns srp && luns srp wwid && luns iser && luns iser wwid)

	target cp "$SAMPLES/managed" /run/strait/managed
	target forget_history
	ctl --config /tmp/other.toml export "$DISK_4096" --srp --allow "$(port_id 1)"
	says 'nothing to change' target straitctl apply
	edit '/^.disks.file/Q'
	harmful 'is connected' apply
	says 'remove disk file' target straitctl apply --force
}

add_long_case "the kernel's drivers serve where Strait is not built" afresh not_built
add_long_case "doctor compares the file with what runs" afresh doctor_compares
add_case "bad disks do not take the others with them" afresh bad_disks
add_long_case "no guard holds a boot up, nor a disk that comes late" afresh no_guard_at_boot
add_long_case "an unexported disk does not come back through targetcli" afresh saved_by_targetcli
add_long_case "nor does a target that has been closed open again" afresh closed_for_good
add_long_case "what has failed is tried again while the service waits" afresh tried_again
add_case "the first release's files give the same disks" afresh after_an_upgrade
run_cases
