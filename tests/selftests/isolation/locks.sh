#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What clusters lock and fence with: COMPARE AND WRITE, and PREEMPT AND ABORT.
# shellcheck source=tests/selftests/isolation/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	local who
	serve_slow_and_plain
	connect_eagerly 1
	connect 2
	connect 3
	random_file data 4096
	initiator eval 'head -c 512 /dev/zero >/tmp/zero'
	for who in 1 2; do
		initiator eval "{ cat /tmp/zero; head -c 512 /dev/urandom; } >/tmp/claim$who"
	done
}

zero_block() {
	clear_attentions "$(disk 3)"
	expect good send "$(disk 3)" "cdb=$(write10 "$1" 1),out=/tmp/zero"
}

# LIO has released its semaphore once too often when the first of these is answered.
one_wins_the_lock() {
	local who claim
	claim=cdb=$(compare_and_write 8),out=/tmp/claim
	zero_block 8
	initiator sg_reset --no-esc --device "$(disk 3)"
	says 'check 6/' send "$(disk 1)" "${claim}1"
	for who in 1 2; do clear_attentions "$(disk "$who")"; done

	target stall slow
	for who in 1 2; do
		raises refused/opcode initiator job_start "claim$who" scsi-tool "$(disk "$who")" "send,$claim$who"
	done
	target resume slow
	expect 'check e/1d/00; good' eval '{ initiator job_wait claim1; initiator job_wait claim2; } | sort'
}

# A win that was never answered may have counted. One that was answered has counted, and once.
counter_stays_exact() {
	local who times=200 results won unsure counter
	zero_block 16
	for who in 1 2; do
		initiator job_start "count$who" scsi-tool "$(disk "$who")" "count,lba=16,times=$times"
	done
	initiator job_start resets forever eval "sg_reset --no-esc --device $(disk 3); sleep 0.3"
	while initiator job_running count1 || initiator job_running count2; do
		force_reconnect
		initiator await "${PROTOCOL}_is_up" 1
		# Some increments get through in between.
		initiator eval "size=\$(job_output count1 | wc -l)
			await eval '! job_running count1 || ((\$(job_output count1 | wc -l) > size + 20))'"
	done
	initiator end_forever resets

	results=$(initiator job_wait count1 && initiator job_wait count2)
	won=$(grep -c ^won <<<"$results") unsure=$(grep -cv '^won\|^refused check 6/' <<<"$results" || true)
	counter=$(($(target eval "dd if=$DISK_512 bs=512 skip=16 count=1 iflag=direct status=none |
		od -An -N8 -td8 --endian=big")))
	echo "$won won, $unsure unsure, $(grep -c '^refused check 6/' <<<"$results") unit attentions; the counter is $counter"
	expect '' eval "grep ^won <<<\"\$results\" | sort | uniq -d"
	((won == 2 * times && counter >= won && counter <= won + unsure))
}

# registered TYPE HOLDER: all three are, each with its number as its key.
registered() {
	local who
	for who in 1 2 3; do persist "$(disk "$who")" --register-ignore --param-sark="$who"; done
	persist "$(disk "$2")" --reserve "--param-rk=$2" "--prout-type=$1"
	for who in 1 2; do clear_attentions "$(disk "$who")"; done
}

released() {
	target resume slow
	target setting express Y
	persist "$(disk 2)" --clear --param-rk=2
}

start_fence() {
	initiator job_start fence sg_persist --no-inquiry --out --preempt-abort --param-rk=2 \
		--param-sark=1 "--prout-type=$1" "$(disk 2)"
}

waits_or_has_ended() {
	target sleeps_in target_put_cmd_and_wait || ! initiator job_running "$1"
}

# fences TYPE HOLDER LANE STEP: initiator 2 preempts 1, whose STEP is in the stalled disk.
fences() {
	local tries=0
	trap released EXIT
	zero_block 8
	registered "$1" "$2"
	target setting express "$3"
	target stall slow
	raises stats/commands initiator job_start victim scsi-tool "$(disk 1)" "send,$4"
	start_fence "$1"
	until waits_or_has_ended fence; do ((++tries < 500)); done
	initiator job_running fence || fail "the fence was answered with the victim's write still to land"

	target resume slow
	initiator job_wait fence >/dev/null
	expect aborted initiator job_wait victim
	clear_attentions "$(disk 1)"
	expect conflict send "$(disk 1)" "$4"
}

fences_writes() {
	local lane
	for lane in Y N; do (fences "$1" "$2" "$lane" "cdb=$(write10 0 8),out=/tmp/data"); done
}

# Its read has ended when the disk resumes, and its write must not follow.
fences_a_claim() {
	(fences 5 3 Y "cdb=$(compare_and_write 8),out=/tmp/claim1")
	expect "$(file_digest zero)" stored_digest "$DISK_512" 4096 512
	clear_attentions "$(disk 2)"
	expect good send "$(disk 2)" "cdb=$(compare_and_write 8),out=/tmp/claim2"
}

# The first reset has LIO's mutex, and waits for the disk. The second would be next to get it, and
# would then wait for the fence, which wants it too.
fence_and_resets() {
	trap released EXIT
	registered 5 3
	target allow "$TPG" "$(acl 4)"
	start_probe login,ext=4 "${WARM_UP[@]}" pause,name=ready "command,cdb=$(read10 0 8),in=4096" \
		pause,name=stuck "manage,function=$LUN_RESET" pause,name=first \
		"manage,function=$LUN_RESET,tag=1001" time,text=tag=1001
	stick 1
	go_on stuck
	target await sleeps_in target_put_cmd_and_wait
	raises stats/task_management go_on first
	raises stats/commands start_fence 5
	target resume slow
	says timed answers 1
	initiator await eval '! job_running fence'
}

# LIO delays the victim's write until the fence has ended, so the fence must not wait for it.
ordered_fence() {
	local out=command,cdb=5f
	trap released EXIT
	registered 5 3
	target allow "$TPG" "$(acl 5)"
	initiator eval "printf '%7s\0%7s\5%8s' | tr ' ' '\0' >/tmp/register
		printf '%7s\5%7s\1%8s' | tr ' ' '\0' >/tmp/preempt"
	start_probe login,ext=5 "${WARM_UP[@]}" "${out}000000000000001800,out=/tmp/register" wait \
		pause,name=ready "command,tag=2,cdb=$(read10 0 8),in=4096" \
		"${out}050500000000001800,tag=3,attribute=ordered,out=/tmp/preempt" wait,count=2
	stick 2
	raises refused/ordering initiator job_start victim scsi-tool "$(disk 1)" "send,cdb=$(write10 0 8),out=/tmp/data"
	target resume slow
	expect 'tag=2 status=0x0; tag=3 status=0x0' eval 'plain_answers 2 | sort'
	refuses eval 'initiator job_wait victim | grep good'
}

add_case "of two hosts that claim a lock after a unit attention, one wins" one_wins_the_lock
add_case "a registrant that is not the holder is fenced" fences_writes 5 3
if under long; then
	for type in 6 7 8; do add_case "and under type $type" fences_writes $type 3; done
	for type in 1 3 5 6 7 8; do add_case "the holder of type $type is fenced" fences_writes $type 1; done
	add_case "a fenced host's COMPARE AND WRITE does not write" fences_a_claim
	add_case "a counter stays exact through resets and reconnects" counter_stays_exact
fi
add_case "an ORDERED fence does not wait for the writes that wait for it" ordered_fence
add_case "a fence and two resets at once all end" fence_and_resets
run_cases setup
