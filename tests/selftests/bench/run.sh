#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# strait-bench run, with the guests as its hosts.
# shellcheck source=tests/selftests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

RESULTS=$WORK/results.json

# plan RUN_KEYS TABLES
plan() {
	rm -f "$RESULTS"
	cat >"$WORK/plan.toml" <<-PLAN
		version = 1
		target.command = ["tools/lab/bench", "agent", "target"]
		initiator.command = ["tools/lab/bench", "agent", "initiator"]
		run = { $1 }
		$2
	PLAN
}
ONCE='repeats = 1, ios = 100, warm_up_seconds = 0'

bench() {
	strait-bench run "$WORK/plan.toml" --output "$RESULTS" "$@"
}

every_target() {
	plan "$ONCE" '[matrix]
		target = ["strait-srp", "ib_srpt", "strait-iser", "ib_isert", "nvmet-rdma", "tgt-iser"]
		pattern = "randrw"
		sessions = 2'
	leaves_settings says '6 runs are in' bench
	holds "$RESULTS" "all(r['ios'] == 200 <= r['served']['commands'] and not r['notes'] and
		any(t['name'].startswith('fio on ') for t in r['hosts']['initiator']['threads']) for r in runs)"
	holds "$RESULTS" "len({r['factors']['target'] for r in runs}) == 6 and all(
		r['iops'] > 0 and r['latency_us']['p99'] >= r['latency_us']['p50'] > 0 and
		len(h['core_percent']) == 2 and h['counters']['$TARGET_DEVICE/$TARGET_PORT/rcvd_pkts'] >= 200 and
		any(v['per_second'] for v in h['interrupts'])
		for r in runs for h in (r['hosts']['target'], r['hosts']['initiator']))"
	holds "$RESULTS" "j['boots'][0]['label'] == '$(target uname -r)'"
	nothing_is_left
}

digest() {
	stored_digest "$1" 0 16M
}

disks() {
	local kept given
	kept=$(digest "$DISK_512") given=$(digest "$DISK_SPARE")
	plan "$ONCE" "disk.kept.device = '$DISK_512'
		disk.given = { device = '$DISK_SPARE', overwrite = true }
		disk.file = { folder = '/dev/shm', size = '16M' }
		disk.ram.size = '16M'
		[[matrix]]
		target = 'strait-srp'
		backstore = 'kept'
		[[matrix]]
		target = 'strait-srp'
		backstore = ['given', 'file', 'ram']
		pattern = 'write'"
	says '4 runs are in' bench
	expect "$kept" digest "$DISK_512"
	[ "$given" != "$(digest "$DISK_SPARE")" ]
	target none '/dev/shm/*'

	sed -i 's/, overwrite = true//' "$WORK/plan.toml"
	complains "would destroy the data on $DISK_SPARE" bench
	nothing_is_left
}

stores() {
	plan "$ONCE" "disk.ramdisk.size = '16M'
		matrix = { target = ['strait-srp', 'nvmet-rdma'], backstore = ['ramdisk', 'volume'], pattern = 'randrw' }"
	says '4 runs are in' bench
	nothing_is_left
	target eval "none '/dev/mapper/strait-bench-*' && test ! -e /sys/module/brd"

	plan "$ONCE" "disk.ramdisk.size = '16M'
		matrix = { target = 'nvmet-rdma', backstore = 'ramdisk' }"
	target modprobe brd rd_nr=1
	trap 'target rmmod brd' EXIT
	complains 'brd is loaded already' bench
}

extras() {
	plan 'repeats = 1, seconds = 1, warm_up_seconds = 2, steady_seconds = 1, profile = true, link = true' \
		'matrix = { target = "strait-srp", preset = "throughput", channels = 1 }'
	says '1 runs are in' bench
	holds "$RESULTS" "j['boots'][0]['ceilings']['$TARGET_DEVICE/$TARGET_PORT']['read_mib_per_second'] > 0"
	holds "$RESULTS" "runs[0]['steady'] in (True, False)"
	holds "$RESULTS" "any('rxe_' in stack for stack in runs[0]['hosts']['target']['profile'])"
	says rxe_ strait-bench report --format html "$RESULTS"
	nothing_is_left
}

# Leaves a run under way, after the first has ended. Its process is $RUNNING, and is stopped, so
# that it cannot finish meanwhile.
start_two_runs() {
	plan 'repeats = 1, seconds = 3, warm_up_seconds = 0' 'matrix = { target = "strait-srp", depth = [1, 2] }'
	: >"$WORK/log"
	strait-bench run "$WORK/plan.toml" --output "$RESULTS" 2>"$WORK/log" &
	RUNNING=$!
	until grep -q '\[1/2, .* left\]' "$WORK/log"; do
		kill -0 "$RUNNING"
		sleep 0.1
	done
	kill -STOP "$RUNNING"
}

resumes() {
	holds "$RESULTS" 'len(runs) == 1'
	complains '--resume' bench
	says '2 runs are in' bench --resume
	holds "$RESULTS" "len(j['boots']) == 1 and len({r['name'] for r in runs}) == 2"
	nothing_is_left
}

interrupt() {
	start_two_runs
	kill -TERM "$RUNNING"
	kill -CONT "$RUNNING"
	! wait "$RUNNING" || fail "the run has succeeded"
}

# The driver that had to make way comes back as it was loaded.
interrupted() {
	target modprobe ib_srpt srpt_srq_size=512
	trap 'target rmmod ib_srpt' EXIT
	leaves_settings interrupt
	nothing_is_left
	resumes
}

# The next agent clears up after one that could not.
lost_host() {
	start_two_runs
	initiator kill -KILL "$(initiator get /run/jobs/bench.pid)"
	pkill -KILL -P "$RUNNING" -f initiator.bench
	kill -CONT "$RUNNING"
	! wait "$RUNNING" || fail "the run has succeeded"
	says 'the initiator has gone' cat "$WORK/log"
	says '1 finished runs are kept' cat "$WORK/log"
	resumes
}

parameters() {
	target load_module strait_srp
	trap 'target rmmod strait_srp strait' EXIT
	target put /sys/module/strait/parameters/moderation_us 7
	initiator modprobe ib_srp
	echo ". tools/lab/remote.sh; target get /sys/module/strait_srp/parameters/srp_max_req_size >>$WORK/seen" >"$WORK/before"
	plan "$ONCE" "commands.before = 'bash $WORK/before'
		[matrix]
		target = 'strait-srp'
		preset = 'latency'
		parameter.strait_srp.srp_max_req_size = [8400, 9000]
		parameter.strait.moderation_count = 3
		initiator_parameter.ib_srp.register_always = false"
	leaves_settings says '2 runs are in' bench
	expect '8400 9000' xargs <"$WORK/seen"
	expect Y initiator get /sys/module/ib_srp/parameters/register_always

	plan "$ONCE" "matrix = { target = 'strait-srp', parameter.strait.no_such = 1 }"
	leaves_settings complains 'strait shows no parameter no_such' bench
}

local_baseline() {
	plan "$ONCE" "disk.file = { folder = '/dev/shm', size = '16M' }
		disk.kept.device = '$DISK_512'
		matrix = { target = 'local', backstore = ['null', 'kept', 'file'], pattern = 'read', jobs = 2 }"
	leaves_settings says '3 runs are in' bench
	holds "$RESULTS" "[r['served'].get('commands') for r in runs] == [200, 200, None] and
		all(set(r['hosts']) == {'target'} for r in runs) and 'no counter' in runs[2]['notes'][0]"
	nothing_is_left
}

# It stays, so this case comes last.
existing_target() {
	local device given
	target load_module "$MODULE"
	target iblock mine "$DISK_SPARE"
	serve mine
	connect 1
	device=$(disk 1) given=$(digest "$DISK_SPARE")
	initiator put "/sys/block/${device#/dev/}/queue/scheduler" mq-deadline
	initiator put "/sys/block/${device#/dev/}/queue/nr_requests" 77
	plan "$ONCE" "existing.own = { serial = 'mine', overwrite = true }
		matrix = { target = 'own', pattern = 'write' }"

	initiator job_start holder python3 -c "import os, time
os.open('$device', os.O_EXCL); print('held', flush=True); time.sleep(600)"
	initiator await job_printed holder held
	leaves_settings complains "$device is mounted or in use" bench
	initiator job_stop holder >/dev/null
	expect "$given" digest "$DISK_SPARE"

	leaves_settings says '1 runs are in' bench --resume
	holds "$RESULTS" "100 <= runs[0]['served']['commands'] < 110"
	[ "$given" != "$(digest "$DISK_SPARE")" ]

	plan "$ONCE" "existing.own.serial = 'min'
		matrix.target = 'own'"
	complains 'no disk has the serial number min;' bench
}

no_fio() {
	plan "$ONCE" 'matrix.target = "strait-srp"'
	initiator mv /usr/bin/fio{,.away}
	trap 'initiator mv /usr/bin/fio{.away,}' EXIT
	complains 'on the initiator: fio is not installed' bench
}

add_long_case "every target is set up, measured and taken down" every_target
add_case "a disk is written to only if the plan says so" disks
add_long_case "ramdisks and volumes are made and removed" stores
add_long_case "steady state, a profile and the link's ceiling" extras
add_case "an interrupted run clears up, and can be resumed" interrupted
add_long_case "so can one that has lost a host" lost_host
add_long_case "module parameters are factors, and are put back" parameters
add_long_case "a local baseline needs no network" local_baseline
add_case "a missing fio is named" no_fio
add_long_case "a target that is set up already is measured, and left as it was" existing_target
run_cases
