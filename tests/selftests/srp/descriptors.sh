#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every way to describe a buffer, residuals, sense, and the limits of a command.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	target load_module strait_srp
	target iblock disk "$DISK_512"
	serve disk
}

# after_login LOGIN_OPTIONS STEP...: what follows the login and a first command, which takes the unit attention.
after_login() {
	probe "login,$1" command,cdb=00 wait "${@:2}" | tail -n +3
}

# round_trip BYTES WRITE_OPTIONS READ_OPTIONS [LOGIN_OPTIONS]: in the lane, and through LIO.
round_trip() {
	local blocks=$(($1 / 512)) lane
	for lane in ${LANES:-N Y}; do
		target setting express "$lane"
		random_file data "$1"
		expect 'tag=1 status=0x0; tag=2 status=0x0' after_login "${4:-ext=1}" \
			"command,cdb=$(write10 16 "$blocks"),out=/tmp/data,$2" wait \
			"command,tag=2,cdb=$(read10 16 "$blocks"),in=$1,save=/tmp/read,$3" wait
		initiator cmp /tmp/data /tmp/read
		expect "$(file_digest data)" stored_digest "$DISK_512" 8192 "$1"
	done
}

largest() {
	LANES=Y round_trip $((16 << 20)) pieces=3 tag=2
}

# answered ANSWER OPTIONS
answered() {
	expect "tag=1 $1; tag=2 status=0x0" after_login ext=1 "command,$2" wait command,tag=2,cdb=00 wait
}

short_sense() {
	target put "$SRP_TPG/attrib/srp_max_rsp_size" 50
	answered 'status=0x2 sense=5/20/00' cdb=ff
}

# Without registration, the stock initiator lists every piece, and cannot fit them all.
stock_partial_list() {
	initiator reload_initiator ib_srp register_always=N never_register=Y
	connect 2 allow_ext_sg=1 cmd_sg_entries=4
	clear_attentions "$(disk 2)"
	random_file data 65536
	counts stats/tables_fetched 2 expect 'good; good' send "$(disk 2)" \
		"cdb=$(write10 0 128),out=/tmp/data,scattered=1" \
		"cdb=$(read10 0 128),in=65536,save=/tmp/read,scattered=1"
	initiator cmp /tmp/data /tmp/read
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 65536
}

add_case "direct" round_trip 65536 tag=1 tag=2
add_case "immediate" round_trip 8192 immediate=1 tag=2
add_case "immediate at another offset" round_trip 512 immediate=1 tag=2 immediate=200
add_case "a short list of uneven pieces" round_trip 4096 pieces=3 pieces=7
add_case "the longest list" round_trip 262144 pieces=255 pieces=254
add_case "a partial list" round_trip 131072 pieces=40,listed=5 pieces=9,listed=0
add_case "the largest table" round_trip 1048576 pieces=2048,listed=1 pieces=2048,listed=200
add_case "the largest transfer" largest
add_case "beyond the largest transfer" answered 'status=0x2 sense=5/0e/03' \
	"cdb=$(read10 0 32769),in=$(((16 << 20) + 512))"
add_case "beyond the largest table" answered 'status=0x2 sense=5/0e/03' \
	"cdb=$(read10 0 8),in=4096,pieces=2049,listed=0"
add_case "both directions at once" answered 'status=0x2 sense=5/0e/03' \
	"cdb=$(read10 0 8),in=4096,format=0x11"
add_case "a CDB that claims 260 bytes" answered 'status=0x2 sense=5/24/00' cdb=7f000000000000fc
add_case "a buffer that is too long" answered 'status=0x0 in-under=512' "cdb=$(read10 0 1),in=1024"
add_case "a buffer that is too short" answered 'status=0x0 in-over=512' "cdb=$(read10 0 2),in=512"
add_case "data that is too short" answered 'status=0x2 sense=5/0e/03 out-over=512' \
	"cdb=$(write10 0 1),out=/dev/null"
add_case "sense keeps to srp_max_rsp_size" short_sense
add_case "partial lists from the stock initiator" stock_partial_list
run_cases setup
