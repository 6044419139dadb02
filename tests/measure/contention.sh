#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is left of a session's 4 KiB reads beside a busy loop on the target's one CPU.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

PAIRS=21

# kept_shares PAIRS COUNTER, in the target: prints the two rates of each pair. For one second the
# loop gets only idle time, and for the next it competes. It never stops, since a guest that idles
# would leave more of the host to the initiator.
kept_shares() {
	local pair policy first start
	for ((pair = 0; pair < $1; pair++)); do
		# Soft-RoCE's threads do an adapter's work, which no process can hold up.
		pgrep 'kworker/u|ksoftirqd' | xargs renice -n -20 -p >/dev/null
		for policy in idle other; do
			chrt --$policy --pid 0 "$(</run/jobs/loop.pid)"
			first=$(<"$2") start=${EPOCHREALTIME/./}
			sleep 1
			echo $((($(<"$2") - first) * 1000000000 / (${EPOCHREALTIME/./} - start)))
		done | xargs
	done
}

# measure MODULE [SETTING VALUE]
measure() {
	local counter=$TPG/lun/lun_0/statistics/scsi_tgt_port/in_cmds
	# With two busy CPUs, the guests would contend for a small host's. reset_guest brings it back.
	target put /sys/devices/system/cpu/cpu1/online 0
	serve_null_disk "$1" 1
	(($# == 1)) || target setting "$2" "$3"
	connect 1
	start_reads 1 0 4k 32 600
	target await eval "((\$(<$counter) > 500))"
	target job_start loop sh -c 'while :; do :; done'
	target eval "$(declare -f kept_shares); kept_shares $PAIRS $counter" |
		awk '{ printf "%.2f\n", $2 / $1 }' | sort -g | awk -v name="$*" '{ shares[NR] = $1 } END {
			print name, "keeps", shares[int((NR + 1) / 2)], "of its reads beside a busy loop;",
				"the quartiles are", shares[int((NR + 3) / 4)], "and", shares[int((3 * NR + 3) / 4)] }'
	initiator reset_guest
	target reset_guest
}

measure "$MODULE"
measure "$MODULE" express N
measure "$KERNEL_DRIVER"
