#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is left of a session's 4 KiB reads with a busy loop on each of the target's CPUs.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=5 SECONDS_EACH=4

iops() {
	start_reads 1 0 4k 32 $SECONDS_EACH
	read_rate 1 iops
}

# One right after the other, so that the host's own load tells on both alike.
kept_share() {
	local alone beside cpu
	alone=$(iops)
	for cpu in 0 1; do target job_start "loop$cpu" taskset -c $cpu sh -c 'while :; do :; done'; done
	beside=$(iops)
	for cpu in 0 1; do target job_stop "loop$cpu" >/dev/null; done
	ratio "$beside" "$alone"
}

for module in "$MODULE" "$KERNEL_DRIVER"; do
	serve_null_disk "$module" 1
	connect 1
	shares=$(for ((i = 0; i < SAMPLES; i++)); do kept_share; done)
	echo "$module keeps $(median <<<"$shares") of its reads beside busy loops, the median of $(xargs <<<"$shares")"
	initiator reset_guest
	target reset_guest
done
