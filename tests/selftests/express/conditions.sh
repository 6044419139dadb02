#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each state of a LUN that shuts the lane, brought about while I/O runs.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

ACL=$(acl 1)
ALUA=$LIO/core/${BACKEND}_0/plain/alua/default_tg_pt_gp
MAPPING=$TPG/acls/$ACL/lun_1
PORT=$TPG/lun/lun_1
GOOD='read good; write good'

setup() {
	serve_slow_and_plain
	target put "$ALUA/nonop_delay_msecs" 0
	connect 1
}

# Whichever command comes next takes a unit attention, so those are told apart from the rest.
stop_load() {
	initiator job_stop load | grep -vF "${BY_CHANCE:-no such answer}" |
		sed -E 's/^(read|write) (check 6\/)/\2/' | sort -u
}

# answer_both ANSWER: what the load reports if its reads and writes both got this for a while.
answer_both() {
	echo "read $1; read good; write $1; write good"
}

switched_off() {
	under_load "$(disk 1 1)" lane_shut "$GOOD" \
		'target setting express N; expect "shut: switched off" target get /sys/kernel/strait/express_lane' \
		"target setting express \$lane"
}

write_protected() {
	under_load "$(disk 1 1)" read_only 'read good; write check 7/27/00; write good' \
		"target put $MAPPING/write_protect 1" "target put $MAPPING/write_protect 0"
}

unmapped() {
	under_load "$(disk 1 1)" unmapped "$(answer_both 'check 5/25/00')" \
		"target unmap_lun $TPG $ACL 1" "target map_lun $TPG $ACL 1"
}

# Mapping another LUN tells the initiator that its list has changed.
unit_attention() {
	under_load "$(disk 1 1)" unit_attention "check 6/3f/0e; $GOOD" \
		"target unmap_lun $TPG $ACL 0" "target map_lun $TPG $ACL 0"
}

# alua STATE ANSWERS: on its way to a state, LIO is "in transition" for a moment.
alua() {
	local BY_CHANCE='check 2/04/0a'
	under_load "$(disk 1 1)" alua "check 6/2a/06; $2" \
		"target put $ALUA/alua_access_state $1" "target put $ALUA/alua_access_state 0"
}

offline() {
	under_load "$(disk 1 1)" alua "$(answer_both 'check 2/04/12')" \
		"target put $PORT/alua_tg_pt_offline 1" "target put $PORT/alua_tg_pt_offline 0"
}

# Commands that it catches are aborted.
reset_by_another() {
	local BY_CHANCE=aborted
	resets_reach_all || skip "this kernel's LIO raises no unit attention for it"
	connect 2
	under_load "$(disk 1 1)" unit_attention "check 6/29/03; $GOOD" \
		"initiator sg_reset --no-esc --device $(disk 2 1) >/dev/null" true
	disconnect 2
}

# A command that is under way just then fails in the disk.
shrunk() {
	local BY_CHANCE='check 2/08/00'
	target mapped_disk elastic "$DISK_4096"
	add_store elastic /dev/mapper/elastic
	target add_lun "$TPG" 2 elastic
	target map_lun "$TPG" "$(acl 2)" 2
	connect 2
	under_load "$(disk 2 2)" range "check 6/2a/09; $(answer_both 'check 5/21/00')" \
		"target remap elastic '0 8 linear $DISK_4096 0'" \
		"target remap elastic '0 131072 linear $DISK_4096 0'"
}

# No refusal here: the lane itself has to word the error as LIO does.
failing_disk() {
	local lane device
	device=$(disk 1 0)
	for lane in N Y; do
		target setting express "$lane"
		clear_attentions "$device"
		start_load "$device"
		raises stats/errors target remap slow '0 131072 error'
		load_goes_on
		target remap slow "0 131072 linear $DISK_512 0"
		load_goes_on
		expect "$(answer_both 'check 2/08/00')" stop_load
	done
}

# The path of a backstore is only a label once it is enabled.
repointed_path() {
	local node=/tmp/node
	target modprobe null_blk nr_devices=1 gb=1
	target remove_acl "$TPG" "$(acl 3)"
	target ln -s "$(target load_debug_disk dev_size_mb=8 max_luns=1)" "$node"
	target iblock moved "$node"
	target ln -sf /dev/nullb0 "$node"
	target add_lun "$TPG" 3 moved
	target allow "$TPG" "$(acl 3)"
	connect 3
	random_file data 4096
	clear_attentions "$(disk 3 3)"
	counts stats/express 1 expect good send "$(disk 3 3)" "cdb=$(write10 8 8),out=/tmp/data"
	expect "$(file_digest data)" stored_digest "$(target debug_disk)" 4096 4096
}

# The same LUN number comes to mean another backstore, which the lane has yet to look at.
replaced_backstore() {
	local device acl
	device=$(disk 3 3) acl=$(acl 3)
	start_load "$device" 10
	target unmap_lun "$TPG" "$acl" 3
	target eval "rm $TPG/lun/lun_3/store; rmdir $TPG/lun/lun_3 $LIO/core/iblock_0/moved"
	stop_load >/dev/null
	target backstore rd_mcp moved rd_pages=2048
	target add_lun "$TPG" 3 moved
	target map_lun "$TPG" "$acl" 3
	counts refused/disk_unknown 1 expect good send "$device" "cdb=$(read10 8 8),in=4096,save=/tmp/new"
	counts stats/express 1 expect good send "$device" "cdb=$(read10 8 8),in=4096,save=/tmp/again"
	initiator cmp -n 4096 /tmp/new /dev/zero
	initiator cmp /tmp/new /tmp/again
}

add_case "the lane is switched off" switched_off
add_case "the LUN is write-protected" write_protected
add_case "the LUN is unmapped" unmapped
add_case "a unit attention is pending" unit_attention
add_case "ALUA: active, not optimized" alua 1 "$GOOD"
add_case "ALUA: standby" alua 2 "$(answer_both 'check 2/04/0b')"
add_case "ALUA: unavailable" alua 3 "$(answer_both 'check 2/04/0c')"
add_case "ALUA: offline" offline
add_case "the LUN is reset" reset_by_another
[ "$STORE" = ramdisk ] || add_case "the disk shrinks" shrunk
# Reads from the page cache would go on.
[[ $STORE == @(ramdisk|file) ]] || add_case "the disk fails" failing_disk
if [ "$STORE" = iblock ]; then
	add_case "the backstore's path names another disk" repointed_path
	add_case "the LUN gets another backstore" replaced_backstore
fi
run_cases setup
