#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Sleeps and wake-ups of Strait's threads during reads at depth 1, with and without polling.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

READS=1000
TRACING=/sys/kernel/tracing

# Strait wakes only its pollers and, by queueing work items, kworkers.
trace_wakeups() {
	target put $TRACING/events/sched/sched_waking/filter 'comm ~ "strait*"'
	target put $TRACING/events/workqueue/workqueue_queue_work/filter 'workqueue ~ "strait*"'
	target put $TRACING/events/sched/sched_waking/enable "$1"
	target put $TRACING/events/workqueue/workqueue_queue_work/enable "$1"
}

counters() {
	# shellcheck disable=SC2016 # for the guest
	target eval 'echo $(total stats/express) $(cq_total notifications)' \
		'$(poller_status 0 voluntary_ctxt_switches)' \
		"\$(grep -c ' sched_waking:' $TRACING/trace) \$(grep -c ' workqueue_queue_work:' $TRACING/trace)"
}

# measure PARAMETER=VALUE...: the first read finds the poller asleep, and the last leaves it so.
measure() {
	local pair before after
	for pair; do target setting "${pair%=*}" "${pair#*=}"; done
	target put $TRACING/trace ''
	target await poller_sleeps 0
	read -ra before <<<"$(counters)"
	initiator fio --name=read "--filename=$(disk 1)" --direct=1 --rw=randread --bs=4k \
		--number_ios=$READS --norandommap --output=/tmp/fio.log
	target await poller_sleeps 0
	read -ra after <<<"$(counters)"
	echo "$PROTOCOL, $*: $((after[0] - before[0])) express reads," \
		"$((after[1] - before[1])) notifications, $((after[2] - before[2])) sleeps," \
		"$((after[3] - before[3])) wake-ups, $((after[4] - before[4])) work items"
}

serve_null_disk "$MODULE" 1
connect 1
trace_wakeups 1
measure preset=balanced
# An emulated round trip takes longer than the preset's millisecond.
measure preset=latency busy_poll_us=100000
trace_wakeups 0
