#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How closely limits hold over ten seconds, and how two initiators share one.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

# measure KIND NAME FILE VALUE SIZE INITIATOR:DEPTH...
measure() {
	local field=iops who rates=() sum=0
	[ "$3" = iops ] || field=bw_bytes
	target put "$LIMITS/add_$1" "$2"
	target put "$LIMITS/${1}s/$2/$3" "$4"
	for who in "${@:6}"; do start_reads "${who%:*}" 0 "$5" "${who#*:}" 10; done
	for who in "${@:6}"; do rates+=("$(read_rate "${who%:*}" $field)"); done
	for who in "${rates[@]}"; do sum=$((sum + who)); done
	echo "$PROTOCOL, $1 at $3=$4, $5 reads by ${*:6}: ${rates[*]}; $(ratio $sum "$4") of the limit," \
		"$(target total stats/task_management) aborts and resets"
	target put "$LIMITS/remove_$1" "$2"
}

serve_null_disk "$MODULE" 2
connect 1
connect 2
measure disk null iops 200 4k 1:1
measure disk null iops 500 4k 1:32
measure initiator "$(acl 1)" iops 500 4k 1:32
measure disk null bytes_per_second $((4 << 20)) 64k 1:32
measure disk null iops 500 4k 1:32 2:4
