#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A worker takes the notifications of a shared completion queue, but never behind one that is stuck.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WRITES=100

# Writes to a file always go to a worker, and end in it.
setup() {
	target load_module strait cpus=0
	target load_module "$MODULE"
	target mapped_disk slow "$DISK_512"
	target backstore fileio slow fd_dev_name=/dev/mapper/slow
	target backstore fileio file "fd_dev_name=/tmp/file,fd_dev_size=$((16 * MIB))"
	serve slow file
	connect 1
	connect 2
	expect '2 2' target each_channel cq/channels
	clear_attentions "$(disk 1 1)"
	clear_attentions "$(disk 2 0)"
	random_file data 4096
}

# Prints how often the poller's thread has slept, while the first session wrote one block at a time.
sleeps_during_writes() {
	local before
	before=$(target poller_status 0 voluntary_ctxt_switches)
	initiator fio --name=write "--filename=$(disk 1 1)" --direct=1 --rw=randwrite --bs=4k \
		--number_ios="$WRITES" --output=/tmp/fio.log
	echo $(($(target poller_status 0 voluntary_ctxt_switches) - before))
}

stands_in() {
	local sleeps
	sleeps=$(sleeps_during_writes)
	((sleeps < WRITES / 2)) || fail "the thread was woken $sleeps times"
}

not_behind_a_stuck_one() {
	local sleeps
	target stall slow
	raises stats/express_deferred initiator job_start stuck scsi-tool "$(disk 2 0)" \
		"send,cdb=$(write10 0 8),out=/tmp/data"
	sleeps=$(sleeps_during_writes)
	target resume slow
	expect good initiator job_wait stuck
	((sleeps > WRITES / 2)) || fail "the thread was woken only $sleeps times"
}

add_case "a worker stands in for the thread" stands_in
add_case "the thread serves while another worker is stuck" not_behind_a_stuck_one
add_case "and afterwards the worker again" stands_in
run_cases setup
