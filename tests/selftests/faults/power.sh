#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The target's guest is killed in the middle of writes, and its disks' caches go with it. The disks
# are nbdkit's, which keeps its cache in the guest's memory, over slices of a file of the host's.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it kills the target'

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh

SLICE=$((16 << 20)) WRITES=2000 ENOUGH=40
# Of each LUN: whether its disk has FUA, and how a write is made durable. The fifth is the control:
# its writes are what a target that dropped FUA would make of them.
NATIVE=(1 1 0 0 1)
WAYS=(fua flush fua flush dropped)
# Only fileio can do without a write cache over a disk that has one.
[ "$BACKEND" != fileio ] || NATIVE+=(0) WAYS+=(through)

serve_volatile_disks() {
	local lun names=() fua
	target load_module "$MODULE"
	target modprobe nbd
	for lun in "${!WAYS[@]}"; do
		fua=()
		((!NATIVE[lun])) || fua=(fuamode=pass)
		target job_start "nbd$lun" nbdkit -f -U "/tmp/nbd$lun" -P "/tmp/nbd$lun.pid" \
			--filter=fua --filter=cache --filter=offset file "$DISK_512" cache=writeback \
			"${fua[@]}" "offset=$((lun * SLICE))" "range=$SLICE"
		target await test -s "/tmp/nbd$lun.pid"
		target nbd-client -unix "/tmp/nbd$lun" "/dev/nbd$lun" -block-size 512 >/dev/null
		expect "${NATIVE[lun]}" target get "/sys/block/nbd$lun/queue/fua"
		WRITE_BACK=${WAYS[lun]#through} add_store "disk$lun" "/dev/nbd$lun"
		names+=("disk$lun")
	done
	serve "${names[@]}"
}

# Block after block, one command at a time, and a flush after every fourth if that is the way.
plan_writes() {
	local fua_bit=0 steps
	[ "${WAYS[$1]}" != fua ] || fua_bit=8
	steps="for ((i = 0; i < $WRITES; i++)); do
		printf 'send,cdb=2a%02x%08x00000800,out=/tmp/data ' $fua_bit \$((i * 8));"
	[ "${WAYS[$1]}" != flush ] || steps+=" ((i % 4 != 3)) || printf 'send,cdb=35000000000000000000 ';"
	clear_attentions "$(disk 1 "$1")"
	initiator eval "${steps//$'\n'/} done >/tmp/steps$1"
}

# The blocks that the initiator has been promised.
promised() {
	local answers
	answers=$(initiator job_output "writer$1" | sed '/^good$/!Q' | wc -l)
	[ "${WAYS[$1]}" != flush ] || answers=$((4 * (answers / 5)))
	echo "$answers"
}

# is_stored LUN BLOCKS
is_stored() {
	cmp -s -n $(($2 * 4096)) -i $(($1 * SLICE)):0 "$LAB_RUN/disk1" <(yes durable)
}

# power_fails LANE: in guests of its own.
power_fails() {
	local lun blocks
	LAB_LOGS+=/power
	trap stop_guests EXIT
	start_guests "$LAB_SERIES"
	serve_volatile_disks
	target setting express "$1"
	connect 1
	initiator eval 'printf "durable\n%.0s" {1..512} >/tmp/data'
	for lun in "${!WAYS[@]}"; do plan_writes "$lun"; done
	for lun in "${!WAYS[@]}"; do
		initiator eval "job_start writer$lun scsi-tool $(disk 1 "$lun") \$(</tmp/steps$lun)"
	done
	for lun in "${!WAYS[@]}"; do
		initiator await eval "((\$(grep -c good /run/jobs/writer$lun.out) > $ENOUGH))"
	done
	[ "$1" = N ] || target exceeds stats/express $((4 * ENOUGH))
	kill -KILL "${GUEST_PIDS[0]}"
	wait "${GUEST_PIDS[0]}" 2>/dev/null || true

	for lun in "${!WAYS[@]}"; do
		blocks=$(promised "$lun")
		((blocks >= ENOUGH / 2))
		if [ "${WAYS[lun]}" = dropped ]; then
			! is_stored "$lun" "$blocks" || fail "the control has lost nothing, so this shows nothing"
		else
			is_stored "$lun" "$blocks" || fail "LUN $lun has lost some of $blocks blocks"
		fi
	done
}

add_case "in the express lane" power_fails Y
if under long || [ "$STORE" != iblock ]; then add_case "through LIO" power_fails N; fi
run_cases
