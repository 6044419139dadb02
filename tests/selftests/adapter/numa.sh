#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Channels stay on the adapter's NUMA node until that is full. The runner gives each CPU a node.
# shellcheck source=tests/selftests/adapter/lib.sh
. "$(dirname "$0")/lib.sh"

needs_soft_roce 'it drives tests/modules/adapter.c'

setup() {
	target eval 'remove_adapter; rmmod strait_test_adapter; add_adapter node=1'
	expect 1 target get /sys/devices/system/node/node1/cpulist
	serve_slow_and_plain
}

# lands_on CPU...: a session with that many channels.
lands_on() {
	local steps=(login)
	while ((${#steps[@]} < $#)); do steps+=("login,action=1"); done
	placed "$*" "${steps[@]}"
	finish
}

serves_from_afar() {
	target setting cpus 0
	lands_on 0 0
	connect 1
	verified_io "$(disk 1 1)" '' 4096 65536
}

add_case "the other node is used once the adapter's is four channels ahead" lands_on 1 1 1 1 0 1 0
add_case "and if none of the adapter's CPUs is allowed" serves_from_afar
run_cases setup
