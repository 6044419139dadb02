#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A bad PDU closes its own connection with a clear line, and harms nothing else.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

INITIAL_R2T=No
WRITE="command,cdb=$(write10 0 8),out=/tmp/evil"
BURST="command,cdb=$(write10 0 64),out=/tmp/long,withhold=1"

setup() {
	target load_module strait_iser
	target iblock disk "$DISK_512"
	serve disk
	connect 2
	random_file good 32768
	random_file evil 4096
	random_file long 32768
	expect good send "$(disk 2)" "cdb=$(write10 0 64),out=/tmp/good"
	start_load "$(disk 2)" 100
}

# closes CAUSE LOGIN_OPTIONS STEP...
closes() {
	target forget_log
	expect closed eval "probe login,$2 ${*:3} wait | tail -n 1"
	expect_log " at $INITIATOR_IP): closing: $1"
}

# at_any_time CAUSE STEP: before the login, in the middle of it, and after it.
at_any_time() {
	local stop
	for stop in connected midway ''; do closes "$1" "stop=$stop" "$2"; done
}

nothing_harmed() {
	expect 'read good; write good' stop_load
	expect "$(file_digest good)" stored_digest "$DISK_512" 0 32768
	target await has_channels 1
}

add_case "empty" at_any_time 'a PDU is too short' raw
add_case "short" at_any_time 'a PDU is too short for its header (75 bytes' nop,length=75
add_case "longer than its buffer" at_any_time 'a receive failed' nop,dlength=8196,length=8272
add_case "shorter than its header says" at_any_time 'a PDU is shorter than' nop,opcode=0x43,dlength=8
add_case "longer than its header says" at_any_time 'a PDU is longer than' nop,opcode=0x43,length=80
add_case "not iSCSI" at_any_time 'a message is not an iSCSI PDU' nop,ctrl=0x30
add_case "a command before the login" closes 'a PDU came before the login' stop=connected command,cdb=00
add_case "a command in the login" closes 'a PDU came before the login' stop=midway command,cdb=00
add_case "a login after the login" closes 'a login request came after' ext=1 nop,opcode=0x43
add_case "cut immediate data" closes 'a PDU is shorter than' ext=1 "$WRITE,length=2000"
add_case "data for a read" closes 'a command has data but writes nothing' ext=1 "$WRITE,flags=0xc1"
add_case "Data-Out that was not agreed" closes 'a command announces Data-Out' \
	InitialR2T=Yes,ImmediateData=No "$WRITE,flags=0x21"
add_case "no key" closes 'a write has no key' InitialR2T=Yes,ImmediateData=No "$WRITE,ctrl=0x10"
add_case "a wrong key" closes 'a transfer or reply failed' InitialR2T=Yes,ImmediateData=No \
	"$WRITE,key=0x7fffff00"
add_case "a skipped command number" closes 'a command number was skipped' ext=1 "$WRITE,skip=1"
add_case "a Data-Out out of order" closes 'a Data-Out is not the next' ext=1 "$BURST" \
	data,out=/tmp/long,offset=16384,size=8192
add_case "a Data-Out beyond its burst" closes 'a Data-Out is not the next' FirstBurstLength=12288 \
	"$BURST" data,out=/tmp/long,offset=8192,size=8192
add_case "a Data-Out for no R2T" closes 'a Data-Out is empty or' ext=1 "$BURST" \
	data,out=/tmp/long,offset=8192,size=8192,ttt=1
add_case "no other session and no data was harmed" nothing_harmed
run_cases setup
