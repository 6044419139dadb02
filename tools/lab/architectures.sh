# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The series that are for another architecture, and how to build for them.

declare -gA TRIPLET=([arm64]=aarch64-linux-gnu [ppc64le]=powerpc64le-linux-gnu)

# cross_flags SERIES: for make, a line each.
cross_flags() {
	[ -z "${TRIPLET[$1]:-}" ] || printf '%s\n' "ARCH=${1/ppc64le/powerpc}" "CROSS_COMPILE=${TRIPLET[$1]}-"
}
