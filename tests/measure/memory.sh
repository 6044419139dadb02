#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The memory of an idle channel, by the fall in the target's free pages.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

CHANNELS=32

# measure NAME MODULE [USE_SRQ]: the first two channels bring what is shared, and are left out.
measure() {
	local i logins=() kib
	for ((i = 1; i <= CHANNELS + 2; i++)); do logins+=("login,ext=$i"); done
	serve_null_disk "$2" $((CHANNELS + 2))
	[ -z "${3:-}" ] || target put "$TPG/attrib/use_srq" 1
	kib=$(memory_for 2 "${logins[@]}")
	echo "$1: ${kib#* } KiB a channel; $((${kib% *} / 1024)) MiB for the first two"
	target reset_guest
}

measure "$MODULE" "$MODULE"
measure "$KERNEL_DRIVER" "$KERNEL_DRIVER"
[ "$PROTOCOL" != srp ] || measure "$MODULE with use_srq" "$MODULE" 1
