#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A disk goes wrong under load, while aborts and resets arrive.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

WHOLE="0 131072 linear $DISK_512 0"

# misbehaves SIGN COMMAND...: on the target. SIGN is how the initiator can tell.
misbehaves() {
	start_victim 0
	start_managing 0
	target "${@:2}"
	initiator await eval "$1"
	bystander_is_served
	target remap slow "$WHOLE"
	stop_managing
	victim_recovers
	stop_victim
	only_the_bystander_is_left
}

FAILS='job_printed slow "read check 2/" || job_printed slow "read check 3/" || job_printed slow "read check 5/"'

disappears() {
	local device
	device=$(target load_debug_disk dev_size_mb=64 delay=1)
	target iblock doomed "$device"
	target add_lun "$TPG" 2 doomed
	target eval "map_lun $TPG $(acl 1) 2; map_lun $TPG $(acl 3) 2"
	start_victim 2
	start_checked doomed "$(disk 1 2)" 0
	start_managing 2

	target put "/sys/block/${device##*/}/device/delete" 1
	initiator await eval "${FAILS//slow/doomed}"
	stop_checked doomed >/dev/null
	stop_managing
	target eval "unmap_lun $TPG $(acl 1) 2; unmap_lun $TPG $(acl 3) 2"
	target eval "rm $TPG/lun/lun_2/store; rmdir $TPG/lun/lun_2 \$(store doomed); await rmmod scsi_debug"
	victim_recovers
	stop_victim
	only_the_bystander_is_left
}

add_fault "it returns errors" misbehaves "$FAILS" remap slow '0 131072 error'
add_fault "it stalls" misbehaves 'has_waiting_threads slow 2' stall slow
if under long; then
	add_fault "it shrinks" misbehaves "$FAILS" remap slow "0 2048 linear $DISK_512 0"
	add_fault "it disappears" disappears
fi
add_case "another initiator's disk was served throughout" bystander_noticed_nothing
run_cases serve_with_bystander
