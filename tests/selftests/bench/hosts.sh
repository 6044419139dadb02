#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# strait-bench inside the initiator guest: local hosts, one over ssh, and fio's client/server mode.
# shellcheck source=tests/selftests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

start_ssh() {
	initiator eval 'mkdir -p /root/.ssh && cd /root/.ssh && rm -f id_* known_hosts &&
		ssh-keygen -q -t ed25519 -N "" -f id_ed25519 && echo "StrictHostKeyChecking no" >config'
	initiator start_iscsid
	target mkdir -p /root/.ssh
	target put_lines /root/.ssh/authorized_keys "$(initiator get /root/.ssh/id_ed25519.pub)"
	target eval 'dropbearkey -t ed25519 -f /tmp/key >/dev/null 2>&1'
	target job_start ssh dropbear -F -E -s -e -r /tmp/key -p "$TARGET_IP:22"
	target await job_printed ssh 'Not backgrounding'
}

# bench HOST PROGRAM
bench() {
	initiator put_lines /tmp/plan.toml 'version = 1' "target = { host = '$1', program = '$2' }" \
		'initiator = [{ host = "local" }, { host = "local" }]' \
		'matrix.target = ["strait-srp", "strait-iser"]' \
		'run = { repeats = 1, ios = 150, warm_up_seconds = 0 }'
	initiator strait-bench run /tmp/plan.toml --output /tmp/results.json
}

bad_hosts() {
	complains "the target (root@$INITIATOR_IP) cannot be reached: ssh: " bench "root@$INITIATOR_IP" strait-bench
	complains 'has no strait-bench; install strait-tools' bench "root@$TARGET_IP" '/no such/program'
}

two_initiators() {
	says '2 runs are in' bench "root@$TARGET_IP" "$HOST_BUILD/userspace/strait-bench"
	initiator cat /tmp/results.json >"$WORK/results.json"
	holds "$WORK/results.json" "all(
		set(r['hosts']) == {'target', 'initiator', 'initiator2'} and r['latency_us']['p99'] > 0 and
		r['hosts']['target']['counters']['$TARGET_DEVICE/$TARGET_PORT/rdma_recvs'] >= 300 for r in runs)"
	nothing_is_left
}

# sample PLAN: one of tests/samples/bench.
sample() {
	initiator rm -f /tmp/results.json
	leaves_settings initiator strait-bench run "/src/tests/samples/bench/$1.toml" --output /tmp/results.json
	initiator cat /tmp/results.json >"$WORK/results.json"
}

every_session_counts() {
	sample two-initiators-two-sessions
	holds "$WORK/results.json" "[r['ios'] for r in runs] == [600, 1200] and
		all(r['ios'] <= r['served']['commands'] < r['ios'] + 20 for r in runs)"
}

driver_was_loaded() {
	target load_module strait_srp
	trap 'target rmdir "$LIO/srpt"; target rmmod strait_srp strait' EXIT
	target mkdir "$LIO/srpt"
	sample srp-already-loaded
	holds "$WORK/results.json" 'len(runs) == 2'
}

deep_queues() {
	sample deep-queue
	holds "$WORK/results.json" "len(runs) == 3 and all(r['queue_depth'] >= 127 and
		(r['queue_depth'] >= 250 or f'only {r[\"queue_depth\"]} of 256' in r['notes'][0]) for r in runs)"
}

nothing_merges() {
	sample sequential
	holds "$WORK/results.json" "len(runs) == 4 and all(2000 <= r['served']['commands'] < 2020 for r in runs)"
}

add_case "a host that is down, or lacks the program, is named" bad_hosts
add_case "two local initiators, and a target over ssh" two_initiators
add_case "every session of every initiator is counted" every_session_counts
add_case "a driver that was loaded is left as it was" driver_was_loaded
add_case "a queue is as deep as the plan says, or the run says how deep" deep_queues
add_case "sequential I/O is not merged" nothing_merges
run_cases start_ssh
