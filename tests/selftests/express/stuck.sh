#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whatever waits for a command of LIO's waits for an express write in a stalled disk.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	serve_slow_and_plain
	if [ "$PROTOCOL" = srp ]; then
		target iscsi_target
		target add_lun "$ISCSI_TPG" 0 slow
	fi
	target allow "$ISCSI_TPG" "$(iqn_of 9)"
	connect 1
	connect 2
	initiator iscsi_login tcp 9 >/dev/null
}

# A large write and a small one, from initiator 1.
stick_writes() {
	local device before
	device=$(disk 1)
	clear_attentions "$device"
	random_file small 4096
	random_file large 131072
	before=$(target total stats/express)
	target stall slow
	initiator job_start small scsi-tool "$device" "send,cdb=$(write10 0 8),out=/tmp/small"
	initiator job_start large scsi-tool "$device" "send,cdb=$(write10 256 256),out=/tmp/large"
	target await exceeds stats/express $((before + 1))
}

writes_have_landed() {
	expect "$(file_digest small)" stored_digest "$DISK_512" 0 4096
	expect "$(file_digest large)" stored_digest "$DISK_512" 131072 131072
}

# aborts_after_waiting COMMAND...: the other initiator's request is answered only after the disk resumes.
aborts_after_waiting() {
	initiator job_start other "$@"
	target await sleeps_in target_put_cmd_and_wait
	initiator job_running other
	target resume slow
	initiator job_wait other >/dev/null
	writes_have_landed
	expect aborted initiator job_wait small
	expect aborted initiator job_wait large
}

# lun_reset TRANSPORT INITIATOR, and preempt_and_abort likewise
lun_reset() {
	local other
	other=$(initiator disk "$@")
	stick_writes
	aborts_after_waiting sg_reset --no-esc --device "$other"
	resets_reach_all || return 0
	counts refused/unit_attention 1 expect 'check 6/29/03' send "$(disk 1)" "cdb=$(read10 0 8),in=4096"
}

preempt_and_abort() {
	local other victim
	other=$(initiator disk "$@") victim=$(disk 1)
	persist "$victim" --register --param-sark=1
	persist "$victim" --reserve --param-rk=1 --prout-type=5
	persist "$other" --register --param-sark=2
	stick_writes
	aborts_after_waiting sg_persist --no-inquiry --out --preempt-abort --param-rk=2 \
		--param-sark=1 --prout-type=5 "$other"

	clear_attentions "$victim"
	counts refused/reservation 1 expect conflict send "$victim" "cdb=$(write10 0 8),out=/tmp/small"
	persist "$other" --clear --param-rk=2
}

lun_removal() {
	stick_writes
	target job_start removal rm "$TPG/lun/lun_0/store"
	target await sleeps_in core_tpg_remove_lun
	target resume slow
	target job_wait removal >/dev/null
	writes_have_landed
	expect good initiator job_wait small
	expect good initiator job_wait large
}

add_case "a LUN reset from another initiator" lun_reset "$PROTOCOL" 2
add_case "a LUN reset over iSCSI/TCP" lun_reset tcp 9
add_case "PREEMPT AND ABORT from another initiator" preempt_and_abort "$PROTOCOL" 2
add_case "PREEMPT AND ABORT over iSCSI/TCP" preempt_and_abort tcp 9
add_case "removing the LUN" lun_removal
run_cases setup
