#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A bad message closes its own connection with a clear line, and harms nothing else.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITE="command,cdb=$(write10 0 8),out=/tmp/evil"

setup() {
	target load_module strait_srp
	target iblock disk "$DISK_512"
	serve disk
	connect 2
	random_file good 4096
	random_file evil 4096
	expect good send "$(disk 2)" "cdb=$(write10 0 8),out=/tmp/good"
	start_load "$(disk 2)" 100
}

# closes CAUSE STEP [LOGIN_OPTIONS]: a second channel of the same session lives on.
closes() {
	target forget_log
	expect 'closed; tag=1 status=0x0' eval "probe login login,action=1,${3:-ext=1} \
		${2@Q} wait channel,index=0 command,cdb=00 wait | tail -n 2"
	expect_log "$(port_id 1) at $INITIATOR_IP): closing: $1"
}

nothing_harmed() {
	expect 'read good; write good' stop_load
	expect "$(file_digest good)" stored_digest "$DISK_512" 0 4096
	target await has_channels 1
}

add_case "empty" closes 'a message is too short' raw
add_case "a short command" closes 'a command is too short (47 bytes' "$WRITE,length=47"
add_case "short task management" closes 'a task-management request is too short' raw,hex=01,length=40
add_case "an unknown type" closes 'a message has an unknown type' raw,hex=77,length=64
add_case "oversized" closes 'a receive failed' "$WRITE,immediate=1,length=8261"
add_case "a cut descriptor" closes 'a command ends inside its descriptor' "$WRITE,length=60"
add_case "a cut list" closes 'a command ends inside its descriptor list' "$WRITE,pieces=4,length=120"
add_case "a cut CDB" closes 'a command ends inside its CDB' \
	"command,cdb=$(printf '%064d' 0),length=52"
add_case "an unknown format" closes 'a command has an unknown buffer format' "$WRITE,format=0x40"
add_case "a list that does not add up" closes "a command's descriptors do not add up" \
	"$WRITE,pieces=4,total=8192"
add_case "a table that does not add up" closes "a command's descriptors do not add up" \
	"$WRITE,pieces=4,listed=1,total=512"
add_case "a list longer than its table" closes 'a command lists more descriptors' \
	"$WRITE,pieces=4,table=32"
add_case "missing immediate data" closes 'a command has less immediate data' \
	"$WRITE,immediate=1,length=2000"
add_case "immediate data that was not agreed" closes 'a command has immediate data, which' \
	"$WRITE,immediate=1" immediate=0
add_case "a wrong key" closes 'a transfer or reply failed' "$WRITE,key=0x7fffff00"
add_case "a credit response out of the blue" closes 'a credit response was not asked for' \
	raw,hex=41,length=16
add_case "no other session and no data was harmed" nothing_harmed
run_cases setup
