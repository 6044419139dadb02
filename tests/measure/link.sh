#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# strait-link beside perftest, taking turns: bandwidth in MiB/s, and median latency in microseconds.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

ROUNDS=7

# perftest PROGRAM COLUMN OPTION...: it meets its peer over TCP. With RDMA CM its server would spin,
# and take a CPU from Soft-RoCE.
perftest() {
	local run=("$1" -F -x 1 "${@:3}")
	target job_start perftest "${run[@]}"
	target await eval 'ss -ltn | grep -q :18515'
	initiator "${run[@]}" "$TARGET_IP" 2>&1 | awk -v column="$2" '$1 ~ /^[0-9]+$/ { print $column }'
	target job_wait perftest >/dev/null
}

# ours FIELD OPTION...
ours() {
	json "round(j['results'][0]$1, 2)" initiator strait-link "$TARGET_IP" "${@:2}"
}

spread() {
	echo "$(printf '%s\n' "$@" | median) ($(printf '%s\n' "$@" | sort -g | sed -n '1p;$p' | paste -sd-))"
}

# side_by_side TITLE THEIR_COMMAND OUR_COMMAND
side_by_side() {
	local round theirs=() mine=()
	for ((round = 0; round < ROUNDS; round++)); do
		theirs+=("$(eval "$2")")
		mine+=("$(eval "$3")")
	done
	echo "$1: perftest $(spread "${theirs[@]}"), strait-link $(spread "${mine[@]}"), ratio" \
		"$(ratio "$(printf '%s\n' "${mine[@]}" | median)" "$(printf '%s\n' "${theirs[@]}" | median)")"
}

# Neither protocol has a part in this, so once is enough.
[ "$PROTOCOL" = srp ] || exit 0

target job_start server strait-link serve
target await job_printed server listening
for operation in read write; do
	side_by_side "$operation of 64 KiB at depth 16" \
		"perftest ib_${operation}_bw 4 -s 65536 -t 16 -n 300 -N" \
		"ours \"['mib_per_second']\" -o $operation -s 64k -d 16 -n 300"
done
side_by_side 'read of 8 bytes at depth 1' 'perftest ib_read_lat 5 -s 8 -n 1000' \
	"ours \"['latency_us']['median']\" -o read -s 8 -d 1 -n 1000"
