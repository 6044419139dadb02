#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An initiator that takes more than is its own: commands, tags and LUNs.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

setup() {
	serve_with_bystander
	target unmap_lun "$TPG" "$(acl 1)" 1
	random_file data 4096
}

# With the disk stalled, nothing gives a credit back.
too_many_commands() {
	local session
	start_probe login "${WARM_UP[@]}" pause,name=ready \
		"command,copies=600,cdb=$(read10 0 8),in=4096" pause,name=sent
	reach ready
	session=$(target session_of "$(acl 1)")
	target stall slow
	go_on ready
	reach sent
	bystander_is_served
	target eval "[ ! -e $session ] || ((\$(<$session/stats/commands) <= 2 + 2 * 128))"
	go_on sent
	target resume slow
	only_the_bystander_is_left
}

one_tag() {
	local same
	same="command,tag=7,cdb=$(read10 0 8),in=4096"
	start_probe login "${WARM_UP[@]}" pause,name=ready "$same" "$same" "$same" \
		"command,tag=7,cdb=$(write10 0 8),out=/tmp/data" manage,function=1,task=7 \
		pause,name=sent time,text=tag=1000
	reach ready
	target stall slow
	go_on ready
	reach sent
	bystander_is_served
	target resume slow
	go_on sent
	says timed answers 1
	only_the_bystander_is_left
}

# LUN 1 is there for others. The larger numbers would be 1 or 0 if they were cut short, and the
# lane knows LUN 0 by then.
unmapped_lun() {
	local lun before
	before=$(stored_digest "$DISK_SPARE" 0 4096)
	for lun in 1 2 256 257 16385; do
		expect "tag=1 status=0x2 sense=5/25/00; tag=2 status=0x2 sense=5/25/00" eval "probe login ${WARM_UP[*]} \
			command,lun=$lun,cdb=$(write10 0 8),out=/tmp/data wait \
			command,tag=2,lun=$lun,cdb=$(read10 0 8),in=4096 wait | tail -n 2 | sed -E 's/ (under|residual)[^ ]*//'"
	done
	expect "$before" stored_digest "$DISK_SPARE" 0 4096
}

add_case "more commands than it has credit for" too_many_commands
add_case "several commands with one tag, and an abort of it" one_tag
add_case "a LUN that is not mapped to it" unmapped_lun
add_case "another initiator was served throughout" bystander_noticed_nothing
run_cases setup
