#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What strait-link measures, and its baselines.
# shellcheck source=tests/selftests/link/lib.sh
. "$(dirname "$0")/lib.sh"

COUNTERS=/sys/class/infiniband/$TARGET_DEVICE/ports/$TARGET_PORT/hw_counters

column() {
	json "*[r$1 for r in j['results']]" link "${@:2}"
}

default_set() {
	local table
	table=$(link --duration 0.05)
	says "through $INITIATOR_DEVICE/$INITIATOR_PORT: $(! in_lab || on_lab_infiniband || echo RoCE)" echo "$table"
	expect 12 grep -cE '^(read|write|send) +(8|4k|1m) +[0-9]+ +1( +[0-9.]+){4}( +([0-9.]+|-)){6}$' <<<"$table"
}

figures_agree() {
	expect True json "all(
		r['messages'] == 500 and
		abs(r['mib_per_second'] * r['seconds'] * 2**20 / r['size'] - 500) < 0.01 and
		0 < l['minimum'] <= l['median'] <= l['p99'] <= l['maximum'] and l['p99.9'] is None and
		0 < r['post_us']['median'] <= r['post_us']['p99'] and r['post_us']['mean'] < l['mean'] < r['seconds'] * 1e6 and j['clock_overhead_ns'] > 0
		for r in j['results'] for l in [r['latency_us']])" link -s 4k -d 1,8 -q 2 -n 250
}

# The adapter counts what has really been sent.
sends_arrive() {
	local before
	needs_soft_roce 'it reads its counters'
	before=$(target get "$COUNTERS/rdma_recvs")
	expect 1500 column "['messages']" -o send -s 64 -d 16 -n 1500 --verify
	(($(target get "$COUNTERS/rdma_recvs") - before >= 1500))
}

verified() {
	expect "$(printf '20 40 %.0s' {1..18} | xargs)" \
		column "['messages']" --verify -s 1,4097,64k -d 1,4 -q 1,2 -n 20 "$@"
}

over_ipv6() {
	needs_ipv6
	expect "[$TARGET_IP6]:18620 3" json "j['server'], len(j['results'])" \
		initiator strait-link "$TARGET_IP6" --verify -s 4k -d 4 -n 20
}

both_ways_with_threads() {
	expect 'write/read/80 read/write/80 send/read/80 read/send/80' \
		json "*['{operation}/{beside}/{messages}'.format(**r) for r in j['results']]" \
		link --bidirectional --threads 2 --events --verify -s 4k -d 2 -q 2 -n 20
}

chosen_route() {
	local run=(-o read -s 8 -d 1 -n 5)
	expect "$INITIATOR_IP" json "j['method']['source']" link "${run[@]}" --source "$INITIATOR_IP"
	complains "no RDMA port of this machine has the address $TARGET_IP" link "${run[@]}" --source "$TARGET_IP"
	if [ "$(initiator get "/sys/class/infiniband/$INITIATOR_DEVICE/ports/$INITIATOR_PORT/link_layer")" = Ethernet ]; then
		expect 106 json "j['path']['traffic_class']" link "${run[@]}" --tos 106
		complains 'the type of service chooses the priority' link "${run[@]}" --sl 1
	else
		expect 1 json "j['path']['service_level']" link "${run[@]}" --sl 1
	fi
}

errors_are_counted() {
	needs_soft_roce 'it counts the packets that netem doubles'
	target impair_link duplicate 50%
	trap 'target restore_link' EXIT
	initiator impair_link reorder 50% delay 5ms
	trap 'target restore_link; initiator restore_link' EXIT
	says 'have risen: ' link -o write -s 4k -d 8 -n 20
}

inline_where_it_fits() {
	! on_lab_infiniband || skip "the lab's InfiniBand adapter takes nothing inline"
	expect 'False False True False True False' column "['inline']" --inline --verify -s 64,64k -d 2 -n 10
}

warm_pauses() {
	local run=(-o write -s 8 -n 5 --pause 50000)
	expect 0 column "['empty_requests']" "${run[@]}"
	expect True column "['empty_requests'] >= 4" "${run[@]}" --warm
	expect True column "['seconds'] >= 0.2" "${run[@]}" --events
}

pinned() {
	initiator job_start client strait-link "$TARGET_IP" --cpu 1 --events -o read -t 600
	initiator await job_printed client OPERATION
	expect $'Cpus_allowed_list:\t1' initiator grep Cpus_allowed_list "/proc/$(initiator get /run/jobs/client.pid)/status"
	initiator job_stop client >/dev/null
	complains 'there is no CPU 1023' link --cpu 1023
}

# The server's buffer is its only nameless mapping of that size.
damage_is_noticed() {
	local pid
	pid=$(target get /run/jobs/server.pid)
	initiator job_start client strait-link "$TARGET_IP" --verify --events -o read -s 1m -d 1 -t 60
	initiator await job_printed client OPERATION
	target job_start damage python3 -c "
import time
spans = [[int(a, 16) for a in line.split()[0].split('-')] for line in open('/proc/$pid/maps') if len(line.split()) == 5]
first, end = max(spans, key=lambda span: span[1] - span[0])
with open('/proc/$pid/mem', 'r+b', 0) as memory:
    while memory.seek((first + end) // 2) and memory.write(b'damage'):
        time.sleep(0.1)"
	complains 'wrong data: byte ' initiator job_wait client
	target job_stop damage >/dev/null
}

slow_link() {
	local status=0 output
	needs_lab 'it slows the link with netem'
	link -o read,write -s 4k -d 1,4 -t 0.1 --save /tmp/baseline.json >/dev/null
	initiator impair_link delay 40ms
	output=$(link --check /tmp/baseline.json) || status=$?
	initiator restore_link
	says 'The link is slower in' echo "$output"
	expect 3 echo "$status"
}

# Against a baseline from the slowed link, so that no luck can make this one look worse.
no_loss() {
	needs_lab 'it slows the link with netem'
	initiator impair_link delay 40ms
	link -o read -s 8 -d 1 -n 2 --rounds 3 --save /tmp/baseline.json >/dev/null
	initiator restore_link
	says 'No loss.' link --check /tmp/baseline.json
	initiator put /tmp/notes 'my notes'
	complains 'only a baseline is replaced' link --save /tmp/notes
	expect 'my notes' initiator get /tmp/notes
}

add_long_case "a host's name alone runs the default set" default_set
add_case "the figures of a result agree with each other" figures_agree
add_case "every operation, size and depth passes --verify" verified
add_long_case "and with events" verified --events
add_case "more SENDs than the server has receives" sends_arrive
add_case "IPv6" over_ipv6
add_case "both directions at once, with threads" both_ways_with_threads
add_case "a source address, a type of service and a service level" chosen_route
add_long_case "the port's error counters" errors_are_counted
add_case "small WRITEs and SENDs go inline" inline_where_it_fits
add_long_case "pauses, idle and warm" warm_pauses
add_case "--cpu pins it" pinned
add_case "--verify notices damaged data" damage_is_noticed
add_long_case "--check notices a slowed link" slow_link
add_long_case "--check passes one that is no slower" no_loss
run_cases start_server strait-link serve
