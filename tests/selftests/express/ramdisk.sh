#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The lane finds a ramdisk's pages where LIO has them, and leaves one alone that it cannot trust.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

# LIO keeps the pages in tables of 2048 each. This leaves a last one with three.
PAGES=$((2 * 2048 + 3))
BLOCKS_PER_PAGE=$(($(target getconf PAGESIZE) / 512))

setup() {
	target load_module "$MODULE"
	target backstore rd_mcp ram "rd_pages=$PAGES"
	target backstore rd_mcp null rd_pages=32
	target backstore rd_mcp resized rd_pages=16
	serve ram null resized
	connect 1
	for lun in 0 1 2; do clear_attentions "$(disk 1 "$lun")"; done
	random_file data 4096
}

needs_no_worker() {
	counts stats/express_deferred 0 both_ways "$(disk 1)" "$@"
}

# A read then returns what its buffer held: here, the session's own last write.
switched_to_nullio() {
	local device
	device=$(disk 1 1)
	random_file stored 65536
	initiator truncate -s 65536 /tmp/zeroes
	# By another session, so that this one's buffers never hold it.
	connect 3
	clear_attentions "$(disk 3 1)"
	expect good send "$(disk 3 1)" "cdb=$(write10 0 128),out=/tmp/stored"
	target put "$(target store null)/control" rd_nullio=1
	counts stats/express 2 expect 'good; good' send "$device" "cdb=$(write10 128 128),out=/tmp/zeroes" \
		"cdb=$(read10 0 128),in=65536,save=/tmp/read"
	complains differ initiator cmp /tmp/stored /tmp/read
}

# LIO takes the new size, and allocates nothing for it. A session that looks only now finds the
# backstore at odds with its tables, as it would if a kernel had laid them out otherwise.
told_another_size() {
	local beyond
	beyond="cdb=$(read10 $((16 * BLOCKS_PER_PAGE)) 8),in=4096"
	target put "$(target store resized)/control" rd_pages=32
	expect 'check 6/2a/09' send "$(disk 1 2)" "$beyond"
	like_lio "$(disk 1 2)" backstore 'check 2/08/00' "$beyond"

	connect 2
	expect_log 'the rd_mcp backstore resized is not as Strait expects it'
	clear_attentions "$(disk 2 2)"
	like_lio "$(disk 2 2)" backstore good "cdb=$(write10 0 8),out=/tmp/data"
}

add_case "a block within a page" needs_no_worker 3 1
add_case "pages that the buffer's do not line up with" needs_no_worker 5 200
add_case "across two tables" needs_no_worker $((2048 * BLOCKS_PER_PAGE - 67)) 131
add_case "up to the last block" needs_no_worker $((PAGES * BLOCKS_PER_PAGE - 41)) 41
add_case "nullio" switched_to_nullio
add_case "a ramdisk that is told another size" told_another_size
run_cases setup
