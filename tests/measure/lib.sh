# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A measurement has the selftests' means, prints figures instead of verdicts, and stops at an error.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh
set -e

# Of the numbers on standard input.
median() {
	sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

ratio() {
	awk "BEGIN { printf \"%.3f\\n\", $1 / $2 }"
}

# serve_null_disk MODULE INITIATORS
serve_null_disk() {
	local i acls=()
	target load_module "$1"
	target modprobe null_blk nr_devices=1 gb=1 poll_queues=2
	target iblock null /dev/nullb0
	listen
	target add_lun "$TPG" 0 null
	for ((i = 1; i <= $2; i++)); do acls+=("$(acl $i)"); done
	target allow "$TPG" "${acls[@]}"
}
