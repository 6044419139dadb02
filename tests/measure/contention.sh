#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is left of a session's 4 KiB reads beside a busy loop on the target's one CPU.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=5 SECONDS_EACH=4

iops() {
	# Soft-RoCE's threads do an adapter's work, which no process can hold up.
	# shellcheck disable=SC2016 # for the guest
	target eval 'renice -n -20 -p $(pgrep "kworker/u|ksoftirqd") >/dev/null'
	start_reads 1 0 4k 32 $SECONDS_EACH
	read_rate 1 iops
}

# One right after the other, so that the host's own load tells on both alike.
kept_share() {
	local alone beside
	alone=$(iops)
	target job_start loop sh -c 'while :; do :; done'
	beside=$(iops)
	target job_stop loop >/dev/null
	ratio "$beside" "$alone"
}

for module in "$MODULE" "$KERNEL_DRIVER"; do
	# With two busy CPUs, the guests would contend for a small host's. reset_guest brings it back.
	target put /sys/devices/system/cpu/cpu1/online 0
	serve_null_disk "$module" 1
	connect 1
	shares=$(for ((i = 0; i < SAMPLES; i++)); do kept_share; done)
	echo "$module keeps $(median <<<"$shares") of its reads beside a busy loop, the median of $(xargs <<<"$shares")"
	initiator reset_guest
	target reset_guest
done
