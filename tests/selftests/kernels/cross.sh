#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The modules build for other architectures, without a warning.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

# builds_for DEBIAN_ARCHITECTURE TRIPLET MACHINE PAGE_SHIFT
builds_for() {
	local KDIR
	KDIR=$(<"/lab/cross-$1")
	grep -qx "CONFIG_PAGE_SHIFT=$4" "$KDIR/.config"
	expect '' eval "build_in $1 CROSS_COMPILE=$2- W=1 2>&1"
	expect 3 grep -c "Machine: *$3" < <(readelf -h "$WORK/$1"/*.ko)
}

add_case "arm64" builds_for arm64 aarch64-linux-gnu AArch64 12
add_case "ppc64le, with pages of 64 KiB" builds_for ppc64el powerpc64le-linux-gnu PowerPC64 16
run_cases
