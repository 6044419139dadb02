#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the time that straitctl metrics takes grows with the number of LUNs that a host has used.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

# ib_iser stops at 512 LUNs, and the protocol makes no difference here.
[ "$PROTOCOL" = srp ] || exit 0
export REMOTE_TIMEOUT=900

scrape() {
	target eval 'TIMEFORMAT=%R; time straitctl metrics >/tmp/metrics' 2>&1
}

target load_module "$MODULE"
for luns in 100 1000; do
	describe_ramdisks $luns
	target straitctl apply /tmp/luns.toml >/dev/null
	((luns > 100)) || connect 1 >/dev/null
	# The scan's commands give each LUN its counters. An emulated initiator has no time for as many disks.
	initiator eval "put /sys/bus/scsi/drivers_autoprobe 0; put /sys/class/scsi_host/\$(host_of $PROTOCOL 1)/scan '- - -';
		put /sys/bus/scsi/drivers_autoprobe 1"
	seconds=$(for _ in 1 2 3 4 5; do scrape; done | median)
	echo "$PROTOCOL: $(target grep -c '^strait_lun_queue_depth' /tmp/metrics) LUNs," \
		"$(target grep -c '^strait_' /tmp/metrics) series, $seconds s"
done
