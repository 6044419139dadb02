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

# What a host is told of each of its disks.
identities() {
	initiator srp_login 0 ch_count=1 >/dev/null
	initiator eval 'IQN=iqn.2026-01.org.example:demo iscsi_login iser 5' >/dev/null
	initiator put /tmp/secret newsecret123456
	initiator note_host iser 0 straitctl connect "$TARGET_IP" --target iqn.2026-01.org.example:prod \
		--chap-user u0 --chap-secret-file /tmp/secret >/dev/null
	# shellcheck disable=SC2016 # for the guest
	initiator eval 'for host in /run/host-*; do for lun in /sys/class/scsi_device/"$(sed s/host// $host)":*; do
		disk=$(disk_of "$(<$host)" "${lun##*:}") || continue; echo "$host ${lun##*:}"
		scsi-tool $disk send,cdb=000000000000 >/dev/null
		sg_inq $disk; sg_vpd -p sn $disk; sg_vpd -p di $disk; sg_vpd -p bl $disk; sg_rtpg --readonly -d $disk; done; done'
}

# A real file has every key, so this shows that all of them are understood.
whole_setup() {
	local lines before
	target mapped_disk vg-vol "$DISK_4096"
	target mkdir -p /srv
	target truncate -s 4M /srv/f.img
	target load_module strait_srp
	target load_module strait_iser
	mapfile -t lines <"$SAMPLES/targetcli-setup.txt"
	targetcli "${lines[@]}" >/dev/null
	target put "$LIO/srpt/discovery_auth/rdma_cm_port" "$SRP_PORT"
	before=$(identities)
	expect 6 grep -c '^/run/host' <<<"$before"
	says 'target port group id : 0x11' echo "$before"
	target mv /etc/rtslib-fb-target/saveconfig.json /etc/target
	says 'active after every boot: local of vm1' target straitctl import --output "$CONFIG"
	says 'nothing to change' target straitctl apply

	tear_down
	ctl apply
	diff <(echo "$before") <(identities)
	expect pve1 target get "$LIO/iscsi/iqn.2026-01.org.example:prod/tpgt_1/acls/$IQN/tag"
	says everyone target straitctl status
	target rm /srv/f.img
}

# seen_by_host LOGIN...: the number, WWID and protection of each LUN.
seen_by_host() {
	local disk
	while read -r disk; do
		echo "${disk#* } $(initiator blockdev --getro "${disk%% *}")"
	done < <(json "*(f\"{d['device']} {d['lun']} {d['wwid']}\" for d in j['disks']), sep='\n'" \
		initiator straitctl connect "$TARGET_IP" "$@")
}

from_scst() {
	local disks='0 naa.60a0b0c0123456789abcdef012345678 0; 1 naa.6001405abc1230000000000000000000 1'
	import scst.conf 2>/dev/null
	ctl apply
	initiator start_iscsid
	expect "$disks" seen_by_host --iser
	expect "$disks" seen_by_host --guid "$TARGET_GUID" --channels 1
	says 'nothing to change' target straitctl apply
}

# The real tgtd serves the same file first, over TCP.
from_tgt() {
	local before login=(iscsi_login tcp 0 session.auth.{authmethod=CHAP,username=alice,password=open-sesame-12})
	# shellcheck disable=SC2016 # for the guest
	local describe='for disk in $(imported_disks); do cd $disk/device; echo $(pwd -P | sed "s/.*://") $(cat wwid vendor model rev $disk/{size,ro}); done'
	target job_start tgtd tgtd -f
	trap 'target pkill -KILL -F /run/jobs/tgtd.pid || true' EXIT
	target await tgtadm --mode sys --op show &>/dev/null
	target eval "sed 's/driver iser/driver iscsi/' $SAMPLES/targets.conf >/tmp/targets.conf"
	target tgt-admin --execute --conf /tmp/targets.conf
	initiator eval "disk() { true; }; ${login[*]}"
	before=$(initiator eval "$describe")
	expect 2 wc -l <<<"$before"
	initiator reset_guest
	target kill -KILL "$(target get /run/jobs/tgtd.pid)"
	target job_stop tgtd >/dev/null

	import targets.conf 2>/dev/null
	ctl apply
	initiator eval "disk() { true; }; ${login[*]/tcp/iser}"
	expect "${before//$'\n'/; }" initiator eval "$describe"
}

add_case "a limit that the kernel had derived is not pinned" afresh stale_limit
add_long_case "values from an old kernel" afresh old_kernel
add_long_case "a portal in another spelling" afresh portal_spelling
add_case "an ACL with half of its CHAP is named, and lets nobody in" afresh half_chap
add_long_case "a whole set-up imports, and hosts are told the same as before" afresh whole_setup
add_long_case "an scst.conf" afresh from_scst
add_long_case "a targets.conf gives the disks that tgt gave" afresh from_tgt
# The last, since the module keeps that service GUID.
add_long_case "ib_srpt's module options hold" afresh module_options
run_cases
