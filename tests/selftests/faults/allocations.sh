#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Each place where Strait allocates memory, by each path that leads there, fails in turn. See
# tests/modules/starve.c. Needs the debug kernel.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it runs on the debug kernel'

STARVE=/sys/module/strait_test_starve/parameters

# The address of a module's first function, and the distance to a page past its last.
code_of() {
	local addresses
	mapfile -t addresses < <(target grep -E " [tT] .*\\[$1\\]" /proc/kallsyms | cut -d' ' -f1 | sort)
	echo "0x${addresses[0]},$((0x${addresses[-1]} - 0x${addresses[0]} + 4096))"
}

setup() {
	serve_slow_and_plain
	random_file small 4096
	random_file large 1048576
	target load_test_module starve "ranges=$(code_of strait),$(code_of "$MODULE")"
}

# Both lanes, a stacked disk and a plain one, the pool, a burst to grow by, and task management.
session() {
	local lun steps=(login)
	for lun in 0 1; do
		steps+=("command,lun=$lun,cdb=00" wait "command,lun=$lun,cdb=00" wait
			"command,lun=$lun,cdb=120000002400,in=36" wait
			"command,lun=$lun,cdb=$(write10 0 8),out=/tmp/small" wait
			"command,lun=$lun,cdb=$(write10 8 2048 8),out=/tmp/large$LISTED" wait
			"command,lun=$lun,cdb=$(read10 8 2048),in=1048576,save=/tmp/back$lun" wait)
	done
	probe "${steps[@]}" command,count=40,cdb=00 wait,count=40 \
		manage,function=1,task=99 wait "manage,function=$LUN_RESET" wait
}
LISTED=
[ "$PROTOCOL" = iser ] || LISTED=,pieces=40,listed=4

each_in_turn() {
	local answers places=0 place
	while :; do
		target put "$STARVE/armed" 1
		answers=$(session 2>&1) || true
		target await has_channels 0
		target put "$STARVE/armed" 0
		place=$(target get "$STARVE/place")
		[ -n "$place" ] || break
		echo "$((++places)): $place"
		[[ $answers != *nothing* ]] || fail "a command got no answer: $answers"
	done
	((places >= 10))
	[[ $answers == "$ACCEPTED"* && $answers != *closed* ]] || fail "$answers"
	initiator eval 'cmp /tmp/large /tmp/back0 && cmp /tmp/large /tmp/back1'
	target rmmod strait_test_starve
}

add_case "in a login, and on the I/O path" each_in_turn
run_cases setup
