#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The smallest send queue carries a full window, the largest transfers among it.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

LARGE=$((16 << 20)) SMALL=32768

setup() {
	serve_deep
	random_file data $((LARGE + 127 * SMALL))
	initiator eval "head -c $LARGE /tmp/data >/tmp/out0"
	initiator eval "tail -c +$((LARGE + 1)) /tmp/data | split -b $SMALL --numeric-suffixes=100 -a3 - /tmp/out"
}

# window write|read: 128 commands at once, of which the first has 16 MiB.
window() {
	local i lba size name
	for ((i = 0; i < 128; i++)); do
		lba=$(((LARGE + (i - 1) * SMALL) / 512)) size=$SMALL name=$((99 + i))
		((i)) || lba=0 size=$LARGE name=0
		if [ "$1" = write ]; then
			echo "command,tag=$((i + 1)),cdb=$(write10 "$lba" $((size / 512))),out=/tmp/out$name"
		else
			echo "command,tag=$((i + 1)),cdb=$(read10 "$lba" $((size / 512))),in=$size,save=/tmp/in$name"
		fi
	done
}

full_window() {
	local steps
	mapfile -t steps < <(window "$1")
	target await has_channels 0
	start_probe login "${WARM_UP[@]}" "${steps[@]}" wait,count=128 pause,name=ended
	reach ended
	expect 8 target each_channel send_queue_size
	# How often it was full depends on how the commands happened to be batched.
	target exceeds stats/send_waits 0
	expect 0 target total stats/aborted
	go_on ended
	expect 128 eval 'answers 128 | grep -c "status=0x0$"'
}

writes() {
	full_window write
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 $((LARGE + 127 * SMALL))
}

reads() {
	full_window read
	initiator eval 'cat /tmp/in* | cmp - /tmp/data'
}

add_case "writes" writes
add_case "reads" reads
run_cases setup
