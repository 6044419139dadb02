#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The smallest send queue carries 128 transfers of 16 MiB that are all sent at once.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

BYTES=$((16 << 20)) BLOCKS=32768

setup() {
	serve_deep
	random_file old "$BYTES"
	random_file new "$BYTES"
}

# Half of them read one stretch of the disk into one buffer, and half write another.
full_window() {
	local i steps=()
	for ((i = 0; i < 8; i++)); do steps+=('wait,count=16' "pause,name=part$i"); done
	start_probe login "${WARM_UP[@]}" "command,cdb=$(write10 0 "$BLOCKS"),out=/tmp/old" wait \
		"command,copies=64,cdb=$(read10 0 "$BLOCKS"),in=$BYTES,save=/tmp/read" \
		"command,tag=65,copies=64,cdb=$(write10 "$BLOCKS" "$BLOCKS"),out=/tmp/new" "${steps[@]}"
	for ((i = 0; i < 8; i++)); do
		reach part"$i"
		expect '131; 0; 8' target eval 'total stats/commands; total stats/aborted; each_channel send_queue_size'
		go_on part"$i"
	done
	expect 128 eval 'answers 128 | grep -c "status=0x0$"'
	initiator cmp /tmp/old /tmp/read
	expect "$(file_digest new)" stored_digest "$DISK_512" "$BYTES" "$BYTES"
}

add_case "2 GiB under way" full_window
run_cases setup
