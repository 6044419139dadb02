#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# SRP and strait-link over iWARP, with siw in the place of Soft-RoCE. Needs the debug kernel.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_soft_roce 'it replaces the adapter with siw'

# siw's GID is the MAC address, and then zeros. So an initiator's port ID ends in zeros too.
gid_of() {
	echo "${1//:/}00000000000000000000"
}

TPG=$LIO/srpt/0x$(gid_of "$TARGET_MAC")/tpgt_1

setup() {
	target use_iwarp
	initiator use_iwarp
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	target srp_target "$TPG"
	target add_lun "$TPG" 0 disk
	target allow "$TPG" "$(printf '0x%016x%016x' 1 0)"
}

# moves_data LANE
moves_data() {
	target setting express "$1"
	connect 1
	verified_io "$(disk 1)" "$DISK_512" 512 4096 65536 1048576
	disconnect 1
}

link() {
	target job_start server strait-link serve
	target await job_printed server listening
	says iWARP initiator strait-link "$TARGET_IP" --verify -s 1,64k -d 1,4 -n 20
	target job_stop server >/dev/null
}

# The initiator must have reconnected before it logs out, or ib_srp uses freed memory: see known-faults.md.
adapter_removed() {
	target setting express Y
	connect_eagerly 1
	start_fio "$(disk 1)"
	target remove_adapter
	target none "$SESSIONS/*"
	initiator await eval '! srp_is_up 1'
	target use_iwarp
	victim_recovers
	disconnect 1
	target remove_adapter
	initiator eval 'remove_adapter; add_adapter'
}

add_case "verified I/O in the express lane" moves_data Y
add_case "and through LIO" moves_data N
add_case "strait-link" link
add_case "the adapter is removed under load, and comes back" adapter_removed
run_cases setup
