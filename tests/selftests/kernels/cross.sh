#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The modules build and link for other architectures, with pages of 64 KiB and without a warning.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

# builds_for SERIES MACHINE
builds_for() {
	local KDIR
	KDIR=/lib/modules/$(<"/lab/$1")/build
	grep -qx CONFIG_PAGE_SHIFT=16 "$KDIR/.config"
	expect '' eval "build_in $1 $(cross_flags "$1" | xargs) W=1 2>&1"
	expect 3 eval "readelf -h $WORK/$1/*.ko | grep -c 'Machine: *$2'"
}

add_case arm64 builds_for arm64 AArch64
add_case ppc64le builds_for ppc64le PowerPC64
run_cases
