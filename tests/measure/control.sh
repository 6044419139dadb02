#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How long a NOP or an abort waits among 1 MiB reads, for Strait and for the kernel's driver.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

READS=16 SAMPLES=7

# latency NAME ANSWER STEP: STEP is sent when the first read has ended, and the others are queued.
latency() {
	local i samples=
	for ((i = 0; i < SAMPLES; i++)); do
		samples+=$(probe login "${WARM_UP[@]}" "command,count=$READS,cdb=$(read10 0 2048),in=1048576" \
			wait "$3" "time,text=$2" | tail -n 1)$'\n'
	done
	echo "$driver, $1: $(($(printf %s "$samples" | cut -d' ' -f3 | median) / 1000)) ms," \
		"behind $(printf %s "$samples" | cut -d' ' -f2 | median) of $((READS - 1)) reads"
}

for driver in "$MODULE" "$KERNEL_DRIVER"; do
	serve_null_disk "$driver" 1
	[ "$PROTOCOL" = srp ] || latency NOP pong nop
	latency 'abort of no task' tmf manage,function=1,task=99
	latency 'abort of the last read' tmf manage,function=1,task=$READS
	target reset_guest
done
