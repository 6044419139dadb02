#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Reservations keep others out of the lane, and let holders and registrants use it.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/lib.sh"

NO_WRITES='read good; write conflict; write good'
NOTHING='read conflict; read good; write conflict; write good'

setup() {
	serve_slow_and_plain
	connect 1
	connect 2
	random_file data 4096
}

reserve() {
	persist "$(disk 2 1)" --reserve --param-rk=2 "--prout-type=$1"
}

release() {
	persist "$(disk 2 1)" --release --param-rk=2 "--prout-type=$1"
}

# keeps_out TYPE ANSWERS
keeps_out() {
	under_load "$(disk 1 1)" reservation "$2" "reserve $1" "release $1"
}

# in_the_lane INITIATOR
in_the_lane() {
	clear_attentions "$(disk "$1" 1)"
	counts stats/express 2 expect 'good; good' send "$(disk "$1" 1)" \
		"cdb=$(write10 0 8),out=/tmp/data" "cdb=$(read10 0 8),in=4096"
}

# lets_in TYPE INITIATOR...
lets_in() {
	local who
	reserve "$1"
	for who in "${@:2}"; do in_the_lane "$who"; done
	release "$1"
}

spc2() {
	local holder
	holder=$(disk 2 1)
	under_load "$(disk 1 1)" reservation "$NOTHING" \
		"expect good send $holder cdb=160000000000" "expect good send $holder cdb=170000000000"
	expect good send "$holder" cdb=160000000000
	in_the_lane 2
	expect good send "$holder" cdb=170000000000
}

registration_alone() {
	persist "$(disk 2 1)" --register --param-sark=2
	in_the_lane 1
}

registrants() {
	local type
	persist "$(disk 1 1)" --register --param-sark=1
	for type in 5 6 7 8; do lets_in "$type" 1 2; done
}

add_case "an SPC-2 reservation" spc2
add_case "a registration alone keeps nobody out" registration_alone
add_case "write exclusive" keeps_out 1 "$NO_WRITES"
add_case "exclusive access" keeps_out 3 "$NOTHING"
add_case "write exclusive, registrants only" keeps_out 5 "$NO_WRITES"
add_case "exclusive access, all registrants" keeps_out 8 "$NOTHING"
add_case "the holder uses the lane" lets_in 3 2
add_case "registrants use the lane" registrants
add_case "a registrant is kept out by write exclusive" keeps_out 1 "$NO_WRITES"
add_case "a registrant is kept out by exclusive access" keeps_out 3 "$NOTHING"
run_cases setup
