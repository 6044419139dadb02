#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an idle channel holds, and what is kept free for it.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab 'nothing else may take or free memory meanwhile'

CHANNELS=32
MORE=()
while ((${#MORE[@]} < CHANNELS)); do MORE+=('login,action=1'); done

# serve_by MODULE [USE_SRQ]
serve_by() {
	target reset_guest
	target load_module "$1"
	target iblock disk "$DISK_512"
	serve disk
	target put "$TPG/attrib/use_srq" "${2:-0}"
}

# measure MODULE [USE_SRQ]: sets KIB. The first channel brings whatever is shared, and is left out.
measure() {
	serve_by "$@"
	KIB=$(memory_for 1 login "${MORE[@]}")
	KIB=${KIB#* }
	echo "$*: $KIB KiB a channel"
}

less_than_the_kernel() {
	local ours
	measure strait_srp
	ours=$KIB
	measure ib_srpt
	((ours > 1024 && ours <= KIB / 4))
}

under_a_mib() {
	measure strait_srp 1
	((KIB > 64 && KIB < 1024))
}

# Prints how many MiB a login that is refused finds available.
available_to_logins() {
	target forget_log
	target setting min_free_mib 16777216
	refuses eval 'probe login,ext=2 | grep ^accepted'
	target setting min_free_mib 128
	target recent_log | grep -oP '\d+(?= MiB are available)' | tail -n 1
}

# Their commands would take over 1 MiB each. Free pages that the CPUs keep blur it a little.
room_is_kept() {
	local kept
	serve_by strait_srp
	start_probe login "${MORE[@]}" pause,name=idle
	reach idle
	kept=$(($(available_mib) - $(available_to_logins)))
	((kept >= CHANNELS * 3 / 4)) || fail "only $kept MiB are kept"

	go_on idle
	probe_result >/dev/null
	target await has_channels 0
	kept=$(($(available_mib) - $(available_to_logins)))
	((kept < CHANNELS / 2)) || fail "$kept MiB are still kept"
}

add_case "a quarter of what one of ib_srpt holds, with default settings" less_than_the_kernel
add_case "under 1 MiB with shared receives" under_a_mib
add_case "logins do not get the memory that idle channels need to be busy" room_is_kept
run_cases
