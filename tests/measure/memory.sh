#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The memory of an idle channel, by the fall in the target's free pages.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

CHANNELS=32

# measure NAME MODULE [USE_SRQ]: the first two channels bring what is shared, and are left out.
measure() {
	local i logins=() idle first all
	for ((i = 1; i <= CHANNELS + 2; i++)); do logins+=("login,ext=$i"); done
	serve_null_disk "$2" $((CHANNELS + 2))
	[ -z "${3:-}" ] || target put "$TPG/attrib/use_srq" 1
	idle=$(target free_kib)
	start_probe "${logins[@]:0:2}" pause,name=first "${logins[@]:2}" pause,name=all
	reach first
	first=$(target free_kib)
	go_on first
	reach all
	all=$(target free_kib)
	go_on all
	expect $((CHANNELS + 2)) eval 'probe_result | grep -c ^accepted'
	echo "$1: $(((first - all) / CHANNELS)) KiB a channel; $(((idle - first) / 1024)) MiB for the first two"
	target reset_guest
}

measure "$MODULE" "$MODULE"
measure "$KERNEL_DRIVER" "$KERNEL_DRIVER"
[ "$PROTOCOL" != srp ] || measure "$MODULE with use_srq" "$MODULE" 1
