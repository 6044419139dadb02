#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Disks that are made, grown and removed while a host uses them, and the rarer backstores.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

READY=cdb=000000000000

rescan() {
	json "*[f\"{c['change']}:{c['lun']}:{c['bytes'] >> 20}\" for c in j['changes']]" initiator straitctl rescan
}

made_by_export() {
	harmless_failure
	offer /tmp/new.img --size 8M
	offer scratch --ramdisk --size 4M
	expect '8388608 600' target stat -c '%s %a' /tmp/new.img
	expect '8388608 4194304' json "*[d['bytes'] for d in j['disks']]" log_in
	says 'Product identification: scratch' initiator sg_inq "$(seen 1 device)"
	says 'nothing to change' target straitctl export scratch "${WAY[@]}" --allow "$HOST"
	complains 'has another size already' target straitctl export /tmp/new.img --size 4M "${WAY[@]}" --allow "$HOST"
}

harmless_failure() {
	complains '/dev is no place' target straitctl export /dev/nvme9n1 --size 8M "${WAY[@]}" --allow "$HOST"
	complains 'No space left' target straitctl export /tmp/huge --size 1T "${WAY[@]}" --allow "$HOST"
	says 'would make /tmp/dry' target straitctl export /tmp/dry --size 8M "${WAY[@]}" --allow "$HOST" --dry-run
	target test ! -e /tmp/huge -a ! -e /tmp/dry
}

discards_pass() {
	local disk
	disk=$(seen 0 device)
	initiator dd if=/dev/urandom "of=$disk" bs=1M count=8 oflag=direct status=none
	initiator blkdiscard -f "$disk" 2>/dev/null
	expect 0 target stat -c %b /tmp/new.img
	offer "$(target load_debug_disk dev_size_mb=8 lbpu=0)" --name thick
	expect 0 target get "$(target store thick)/attrib/emulate_tpu"
	expect 'new:2:8' rescan
}

file_grows() {
	local disk
	disk=$(seen 0 device)
	write_and_verify "$disk"
	complains 'would lose data' target straitctl grow new.img --size 4M
	ctl grow new.img --size +8M
	fio_goes_on "$disk"
	says 'Capacity data has changed' initiator dmesg
	expect 'grown:0:16' rescan
	raises stats/express fio_goes_on "$disk"
	fio_saw_no_error
	initiator dd if=/dev/urandom "of=$disk" bs=1M seek=15 count=1 oflag=direct status=none
	expect "$(initiator eval "dd if=$disk bs=1M skip=15 iflag=direct status=none | cksum")" \
		target eval 'tail -c 1M /tmp/new.img | cksum'

	edit 's/^size = 16777216/size = "20M"/'
	says 'set size of disk new.img' target straitctl apply
	expect 'check 6/2a/09; good' send "$disk" "$READY" "$READY"
	says 'nothing to change' target straitctl apply
}

# Each session is told once, whichever of its channels asks, and INQUIRY does not take it.
volume_grows() {
	local disks
	target mapped_disk volume "$DISK_512" 16384
	offer /dev/mapper/volume --sessions 2
	read -ra disks <<<"$(json "*[d['device'] for d in j['disks']]" log_in --sessions 2)"
	clear_attentions "${disks[0]}"
	clear_attentions "${disks[1]}"
	complains 'with its own tool' target straitctl grow volume --size 16M
	target remap volume "0 32768 linear $DISK_512 0"
	expect 'good; check 6/2a/09; good; good' send "${disks[0]}" cdb=120000002400,in=36 "cdb=$(read10 0 1),in=512" \
		"cdb=$(read10 32767 1),in=512" "$READY"
	expect 'check 6/2a/09; good' send "${disks[1]}" "$READY" "$READY"
	expect no_multipath initiator_findings
}

map_grows() {
	initiator reset_guest
	initiator start_multipathd "$MULTIPATH_CONF"
	log_in --sessions 2 >/dev/null
	initiator await has_good_paths 2
	expect 'mpatha mpatha' paths multipath
	expect '' initiator_findings
	write_and_verify "$MAP"
	target remap volume "0 65536 linear $DISK_512 0"
	expect 'grown:0:32 grown:0:32' rescan
	expect 65536 initiator blockdev --getsz "$MAP"
	fio_goes_on "$MAP"
	fio_saw_no_error
	complains 'it is part of mpatha' initiator straitctl disconnect --all
}

removed() {
	local disk
	offer "$DISK_512" --name a
	offer "$DISK_SPARE" --name b
	disk=$(seen 1 device)
	initiator map_device on_top "0 2048 linear $disk 0"
	ctl unexport b --force
	complains "$disk stays, since it is part of on_top" initiator straitctl rescan
	initiator unmap_device on_top
	expect 'removed:1:256' rescan
	initiator test ! -e "$disk"
	says 'nothing has changed' initiator straitctl rescan
}

holders_are_named() {
	target mapped_disk upper "$DISK_4096"
	complains 'it is part of upper' target straitctl export "$DISK_4096" "${WAY[@]}" --allow "$HOST"
	target job_start holder python3 -c "import os, time
os.open('$DISK_SPARE', os.O_EXCL); print('held', flush=True); time.sleep(600)"
	target await job_printed holder held
	complains 'it is open in python3 (process' target straitctl export "$DISK_SPARE" "${WAY[@]}" --allow "$HOST"
	target job_stop holder >/dev/null
}

# No handler runs, so the user backstore is only made.
rarer_backstores() {
	local device before
	target await unload_modules scsi_debug
	device=$(target load_debug_disk dev_size_mb=8)
	configure '[disks.raw]' 'type = "pscsi"' "path = \"$device\"" \
		"exports = { target = \"$TITLE\", lun = 0, allow = \"$HOST\" }" \
		'[disks.ceph]' 'type = "user"' 'handler = "rbd/pool/image"' 'size = "1G"' 'hw_max_sectors = 256' \
		'max_data_area_mb = 64' 'cmd_time_out = 0'
	ctl apply
	verified_io "$(seen 0 device)" '' 4096 65536
	says scsi_debug initiator sg_inq "$(seen 0 device)"
	! has_lane || says 'no way into this kind of disk: raw' target straitctl
	says 'Config: rbd/pool/image Size: 1073741824 MaxDataAreaMB: 64' target get "$(target store ceph)/info"
	says 'nothing to change' target straitctl apply

	target straitctl dump --output /tmp/dump.toml
	says 'nothing to change' target straitctl apply /tmp/dump.toml
	# An iSCSI ACL shows its session's parameters, so neither snapshot may have a session.
	initiator reset_guest
	target await eval "! grep -qsvx 'No Active iSCSI Session' $LIO/iscsi/*/*/acls/*/param/* /dev/null"
	before=$(configfs)
	target eval 'start_dbus; targetctl save /tmp/saved.json'
	ctl import /tmp/saved.json --output /tmp/imported.toml
	tear_down
	ctl apply /tmp/imported.toml
	diff <(echo "$before") <(configfs)
}

add_case "export makes a file and a ramdisk" afresh made_by_export
add_case "discards pass where the disk has them" discards_pass
add_case "a file grows under I/O" file_grows
add_case "a volume grows, and each session is told once" afresh volume_grows
add_case "a multipath device grows under I/O" map_grows
add_case "a LUN that is gone is removed, once it is released" afresh eval 'target await unmap_device volume; removed'
add_case "a device's holder is named" holders_are_named
add_case "pscsi and user backstores" afresh rarer_backstores
run_cases
