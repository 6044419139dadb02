#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An idle channel holds no more memory than one of ib_srpt.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab 'nothing else may take or free memory meanwhile'

CHANNELS=32
RESULTS=$(mktemp -d)

# measure MODULE: the first channel brings whatever is shared, and is left out.
measure() {
	local more=() kib
	while ((${#more[@]} < CHANNELS)); do more+=('login,action=1'); done
	target load_module "$1"
	target iblock disk "$DISK_512"
	serve disk
	kib=$(memory_for 1 login "${more[@]}")
	echo "$1: ${kib#* } KiB a channel; ${kib% *} KiB for the first"
	echo "${kib#* }" >"$RESULTS/$1"
	target reset_guest
}

no_more_than_the_kernel() {
	measure strait_srp
	measure ib_srpt
	(($(<"$RESULTS/strait_srp") > 1024 && $(<"$RESULTS/strait_srp") <= $(<"$RESULTS/ib_srpt")))
}

add_case "per channel, with default settings" no_more_than_the_kernel
run_cases
