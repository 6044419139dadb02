#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A FUA write is flushed before it is answered, on a disk that has a cache but no FUA.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	local cache
	cache="$(disk_property "$DISK_512" write_cache), $(disk_property "$DISK_512" fua)"
	in_lab || [ "$cache" = 'write back, 0' ] || skip 'scratch_512 has FUA, or no write cache'
	expect 'write back, 0' echo "$cache"
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
	connect 1
	random_file data 4096
}

# flushed COUNT STEP...
flushed() {
	local before
	before=$(target flushes "$DISK_512")
	expect good send "$(disk 1)" "${@:2}"
	expect $((before + $1)) target flushes "$DISK_512"
}

# writes LANE EXPRESS_COMMANDS
writes() {
	target setting express "$1"
	counts stats/express "$2" flushed 1 "cdb=$(write10 0 8 8),out=/tmp/data"
	counts stats/express "$2" flushed 0 "cdb=$(write10 0 8),out=/tmp/data"
}

compare_and_write() {
	initiator eval 'head -c 512 /tmp/data >/tmp/both; tail -c 512 /tmp/data >>/tmp/both'
	flushed 1 cdb=89080000000000000000000000010000,out=/tmp/both
}

add_case "in the express lane" writes Y 1
add_case "through LIO" writes N 0
add_case "COMPARE AND WRITE" compare_and_write
run_cases setup
