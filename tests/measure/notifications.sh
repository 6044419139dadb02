#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Notifications for each 4 KiB read, by the number of queue pairs.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

DEPTH=4 READS=4800

# per_read DISK...: one job for each, and so for each queue pair.
per_read() {
	local jobs=() device notifications commands
	for device; do jobs+=(--name=read "--filename=$device"); done
	notifications=$(target cq_total notifications) commands=$(target total stats/commands)
	initiator fio --thread --direct=1 --ioengine=libaio --rw=randread --bs=4k --iodepth=$DEPTH \
		--norandommap --number_ios=$((READS / $#)) --output=/tmp/fio.log "${jobs[@]}"
	ratio $(($(target cq_total notifications) - notifications)) \
		$(($(target total stats/commands) - commands))
}

serve_null_disk "$MODULE" 16
disks=()
for pairs in 1 4 16; do
	while ((${#disks[@]} < pairs)); do
		connect $((${#disks[@]} + 1))
		disks+=("$(disk $((${#disks[@]} + 1)))")
	done
	echo "$PROTOCOL, $pairs queue pairs at depth $DEPTH:" \
		"$(for _ in 1 2 3; do per_read "${disks[@]}"; done | median) notifications for a read"
done
