#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What targetcli has saved comes up the same, or import says what does not.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab "its samples name the lab's disks and addresses"

SAMPLES=/src/tests/samples/import

import() {
	target straitctl import "$SAMPLES/$1" --output "$CONFIG" "${@:2}"
}

disks() {
	initiator iscsi_login iser 1 >/dev/null
	initiator imported_disks | wc -l
}

stale_limit() {
	target modprobe null_blk gb=1
	printed=$(import stale-optimal-sectors.json 2>&1)
	says 'have one WWN' target straitctl apply
	expect 2 disks
	[[ $printed == *'the kernel derives them from each disk: optimal_sectors'* ]] || fail "$printed"

	# As the first release would have imported it.
	edit 's|^path = "/dev/nullb0"|&\noptimal_sectors = 4294967288|'
	tear_down
	says 'goes without optimal_sectors' target straitctl apply
	expect 2 disks
}

old_kernel() {
	says 'do not have them: fabric_max_sectors' import old-kernel-values.json
	ctl apply
	expect 1 disks
	expect 1 target get "$(target store d0)/attrib/unmap_zeroes_data"
}

portal_spelling() {
	local name=iqn.2026-01.org.example:v6 portal="[$TARGET_IP6]:$ISCSI_PORT"
	target load_module strait_iser
	target targetctl restore "$SAMPLES/portal-v6-wildcard.json"
	import portal-v6-wildcard.json
	says 'nothing to change' target straitctl apply
	says "$name" initiator iser_discover 1 "$portal"
	edit 's/^portals/tcp_portals/'
	ctl apply
	expect 0 target get "$LIO/iscsi/$name/tpgt_1/np/[::0]:3260/iser"
}

half_chap() {
	complains "the ACL $(iqn_of 1) of $TARGET_IQN, whose CHAP" import half-chap.json
	import half-chap.json --partial 2>/dev/null
	ctl apply
	refuses initiator iscsi_login iser 1
	target test -L "$ISCSI_TPG/lun/lun_0/strait"
}

module_options() {
	local guid=0002c90300a1b2c0
	target await unload_modules strait_srp
	target cp "$SAMPLES/ib_srpt-options.conf" /run/modprobe.d
	import srp-saveconfig.json 2>/dev/null
	says "--guid 0x$guid" target straitctl export "$DISK_SPARE" --srp --allow "$PORT_ID" --dry-run
	ctl apply
	initiator straitctl connect "$TARGET_IP" --guid "$guid" --channels 1 >/dev/null
	expect '16500; 32768' target cat /sys/module/strait_srp/parameters/{srp_max_req_size,srpt_srq_size}
}

# A real file has every key, so that what is listed here is all that is not understood.
whole_setup() {
	local lines printed
	target mapped_disk vg-vol "$DISK_4096"
	target mkdir -p /srv
	target truncate -s 4M /srv/f.img
	target load_module strait_srp
	target load_module strait_iser
	mapfile -t lines <"$SAMPLES/targetcli-setup.txt"
	targetcli "${lines[@]}" 'saveconfig /tmp/saved.json' >/dev/null
	printed=$(target straitctl import /tmp/saved.json --partial --output "$CONFIG" 2>&1)
	diff "$SAMPLES/targetcli-setup.left-out" <(sed -n 's/^straitctl: cannot convert //p' <<<"$printed" | sort)

	tear_down
	ctl apply
	expect pve1 target get "$LIO/iscsi/iqn.2026-01.org.example:prod/tpgt_1/acls/$IQN/tag"
	says everyone target straitctl status
	initiator eval 'IQN=iqn.2026-01.org.example:demo iscsi_login iser 5' >/dev/null
	target rm /srv/f.img
}

add_case "a limit that the kernel had derived is not pinned" afresh stale_limit
add_long_case "values from an old kernel" afresh old_kernel
add_long_case "a portal in another spelling" afresh portal_spelling
add_case "an ACL with half of its CHAP is named, and lets nobody in" afresh half_chap
add_long_case "a whole set-up loses nothing in silence" afresh whole_setup
add_long_case "ib_srpt's module options hold" afresh module_options
run_cases
