#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Four sessions under dm-multipath survive losing one under verified I/O.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	local path paths=
	target load_module strait_iser
	target iblock disk "$DISK_512"
	serve disk
	target allow "$TPG" "$(acl 4)"
	for path in 1 2 3 4; do
		connect "$path" session.timeo.replacement_timeout=1
		paths+=" $(disk "$path") 1"
	done
	initiator modprobe -a dm_multipath dm_round_robin
	initiator map_device paths "0 524288 multipath 0 0 1 1 round-robin 0 4 1$paths"
}

loses_one() {
	local path
	initiator eval 'SEED=5 verify_job /dev/mapper/paths 4096 32768 262144 >/tmp/job.fio'
	initiator job_start fio fio --loops=12 /tmp/job.fio
	for path in 1 2 3 4; do
		target await eval "((\$(<$(target session_of "$(acl "$path")")/stats/write_bytes)))"
	done

	# The second path's session ends in the middle of its I/O, and cannot come back.
	target put "$TPG/acls/$(acl 2)/attrib/authentication" 1
	target put "$TPG/acls/$(acl 2)/cmdsn_depth" 32
	initiator job_running fio
	initiator job_wait fio >/dev/null

	expect 'A; F; A; A' initiator eval "dmsetup status paths | grep -oP '\d+:\d+ \K[AF]'"
	expect 3 target count_channels
	target eval "SEED=5 verify_job $DISK_512 4096 32768 262144 >/tmp/job.fio"
	target fio --output=/tmp/fio.log --verify_only /tmp/job.fio
}

add_case "one of four paths is lost" loses_one
run_cases setup
