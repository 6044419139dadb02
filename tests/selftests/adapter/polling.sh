#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Busy polling takes the place of interrupts while there is work, and of nothing else.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

READS=300

setup() {
	target load_module strait preset=latency busy_poll_us=1000000
	serve_slow_and_plain
	target modprobe null_blk nr_devices=1 gb=1 poll_queues=2
	target iblock empty /dev/nullb0
	target iblock memory "$(target load_debug_disk dev_size_mb=32 delay=1 max_luns=1 submit_queues=2 poll_queues=1)"
	target add_lun "$TPG" 2 empty
	target add_lun "$TPG" 3 memory
	target map_lun "$TPG" "$(acl 1)" 2
	target map_lun "$TPG" "$(acl 1)" 3
	connect 1
}

# Sets NOTIFICATIONS to how many it took.
read_one_at_a_time() {
	local before
	before=$(target cq_total notifications)
	initiator fio --name=read "--filename=$(disk 1 2)" --direct=1 --rw=randread --bs=4k \
		--number_ios="$READS" --norandommap --output=/tmp/fio.log
	NOTIFICATIONS=$(($(target cq_total notifications) - before))
}

no_interrupts() {
	local before after cpu
	cpu=$(target each_channel cpu)
	before=$(target poller_status "$cpu" voluntary_ctxt_switches)
	read_one_at_a_time
	after=$(target poller_status "$cpu" voluntary_ctxt_switches)
	((NOTIFICATIONS < READS / 10 && after - before < READS / 10))
	target exceeds stats/express_polled $((READS - 1))
	expect 0 target poller_nice "$cpu"
}

idle_costs_nothing() {
	target await poller_sleeps "$(target each_channel cpu)"
}

switched_off() {
	target setting preset balanced
	counts stats/express_polled 0 read_one_at_a_time
	((NOTIFICATIONS > READS / 2))
}

# runs_at NICE: waits for it, since the flushes come with pauses.
runs_at() {
	target await prints "$1" poller_nice "$(target each_channel cpu)"
}

makes_way_for_lio() {
	start_fio "$(disk 1 2)"
	runs_at -20
	initiator job_start flushes forever scsi-tool "$(disk 1 1)" send,cdb=35000000000000000000{,,,,,,,}
	runs_at 0
	initiator end_forever flushes
	runs_at -20
	initiator job_stop fio >/dev/null
}

# polled_disk BUSY_POLL_US
polled_disk() {
	target setting poll_disks Y
	target setting busy_poll_us "$1"
	raises stats/express_polled verified_io "$(disk 1 3)" "$(target debug_disk)" 512 4096 32768 131072
}

# A channel that has closed must go on polling for its commands, or it would never end.
logout_under_load() {
	local cpu
	cpu=$(target each_channel cpu)
	start_fio "$(disk 1 2)"
	target put "$TPG/enable" 0
	target await has_channels 0
	target await poller_sleeps "$cpu"
	target put "$TPG/enable" 1
	await_safe_logout 1
	disconnect 1
	initiator job_stop fio >/dev/null
}

add_case "reads at depth 1 need no interrupt and no sleep" no_interrupts
add_case "an idle poller sleeps" idle_costs_nothing
add_case "without it, every read is notified" switched_off
add_case "the poller then has high priority, but makes way for LIO" makes_way_for_lio
add_case "verified I/O on poll queues" polled_disk 1000
add_case "the same, with interrupts from the adapter" polled_disk 0
add_case "a session ends with commands in a poll queue" logout_under_load
run_cases setup
