#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The runner fails a test for a kernel warning, a hang, a leak, a missing verdict or a check that
# could not fail, and it counts what has not run apart from what has passed.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_lab 'it makes the kernels warn'

FIXTURES=$(dirname "$(readlink -f "$0")")/fixtures
# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh
# shellcheck source=tests/selftests/runner.sh
. tests/selftests/runner.sh

# judged FIXTURE FAULT_PATTERN [SECONDS]: in the outer runner's guests, using up their consoles.
judged() {
	FIXTURE=$1 judge "$FIXTURES/fixture.sh" "${3:-120}" >/dev/null
	# shellcheck disable=SC2053 # a pattern
	[[ $FAULT == $2 ]] || fail "the runner said '$FAULT', not '$2'"
}

# counted FIXTURE FAULT_PATTERN REPORT: that is its line, and then the last two of a whole report.
counted() {
	judged "$1" "$2"
	REPORT=$(mktemp -d)
	start_report 1 >/dev/null
	expect "$3" eval '{ DURATION=0 report_program it && end_report 1 logs || true; } | grep -v "^#"'
}

missing_programs() {
	judged missing_programs 'the test is broken: no-such-program: command not found'
	expect '0 0 0 8' echo "${CASES[*]}"
}

failure_midway() {
	judged fails_midway 'a case failed'
	[[ $COMPLAINT == *'failed at '*'not ok'* ]] || fail "the runner kept only: $COMPLAINT"
}

# This fixture hangs on the host, so the guests are in fact still sound.
hang() {
	judged hangs 'it hung' 2
	rm "$LAB_RUN/lost"
}

leak() {
	judged leaks 'the guests could not be cleaned up'
	target umount /tmp/busy
}

# Nothing answers a command that never ends, until it does.
hung_guest() {
	local status=0
	REMOTE_TIMEOUT=2 target sleep 8 2>/dev/null || status=$?
	((status == 125))
	test -e "$LAB_RUN/lost"
	expect '= 0' head -n 1 "$LAB_RUN/target.out"
	rm "$LAB_RUN/lost"
}

only_the_stock_warning() {
	local known='[1] workqueue: WQ_MEM_RECLAIM iscsi_ctrl_0:1:__iscsi_unbind_session [scsi_transport_iscsi]'
	known+=' is flushing !WQ_MEM_RECLAIM pm:pm_runtime_work'
	expect "initiator: WARNING: another; target: $known" without_stock_warnings < <(
		printf 'initiator: %s\n' "$known" 'WARNING: its own' '---[ end trace ]---' 'WARNING: another'
		echo "target: $known"
	)
}

only_the_stock_crash() {
	local crash died='# the initiator guest hung or crashed in: reset_guest'
	crash=$(printf 'initiator: [1] %s\n' 'Oops: general protection fault' \
		'RIP: 0010:rxe_req_notify_cq+0x3a/0x70 [rdma_rxe]' 'Call Trace:' ' ib_poll_handler+0x73/0xc0 [ib_core]')
	is_stock_crash "$crash" "$died"
	refuses is_stock_crash '' "$died"
	refuses is_stock_crash "$crash" '# failed at a case before it'
	refuses is_stock_crash "${crash//initiator/target}" "$died"
	refuses is_stock_crash "${crash/rxe_req_notify_cq/srp_send_done}" "$died"
	refuses is_stock_crash "${crash/ib_poll_handler/another_caller}" "$died"
	refuses is_stock_crash $'initiator: WARNING: another\n'"$crash" "$died"
	refuses is_stock_crash "$crash"$'\ntarget: WARNING: another' "$died"
}

# A channel's folder goes some time before its session has ended.
session_without_channels() {
	target mkdir -p /tmp/sessions/1/channel0
	target eval 'SESSIONS=/tmp/sessions has_channels 1'
	target rmdir /tmp/sessions/1/channel0
	refuses target eval 'SESSIONS=/tmp/sessions has_channels 0'
	target rmdir /tmp/sessions/1
	target eval 'SESSIONS=/tmp/sessions has_channels 0'
}

add_case "a sound test passes" judged passes ''
add_case "a failed case" judged fails 'a case failed'
add_case "a failure in the middle of a case" failure_midway
add_case "a failure whose status the shell forgets" judged lost_status 'a case failed'
add_case "a counter that does not exist" judged wrong_counter \
	'the test is broken: target: there is no counter stats/aborts in *'
add_case "a wait for channels to end waits for their session too" session_without_channels
add_case "a program that does not exist, however it is called" missing_programs
add_case "a disk that is not named as scratch" judged not_scratch '*: /dev/vda is not named as scratch'
add_case "a skipped case is no pass" counted skips '' \
	'ok 1 it # 0 s; 1 skipped, 0 failed as expected; 1 passed, 0 failed'
add_case "nor is a skipped program" counted skips_program '' \
	'ok 1 it # SKIP it lacks everything; 1 skipped, 0 failed as expected; 0 passed, 0 failed'
add_case "nor a case that libiscsi skips" counted libiscsi '' \
	'ok 1 it # 0 s; 1 skipped, 0 failed as expected; 1 passed, 0 failed'
add_case "nor an expected failure" counted xfails '' \
	'ok 1 it # 0 s; 0 skipped, 1 failed as expected; 0 passed, 0 failed'
add_case "an expected failure that passes" counted xpasses 'a case passed *' \
	'not ok 1 it # a case passed that is expected to fail; 0 skipped, 0 failed as expected; 0 passed, 1 failed'
add_case "no output at all" judged silent 'a verdict is missing: 0 of no plan'
add_case "an exit before the last case" judged stops_early 'a verdict is missing: 1 of 2'
add_case "a hung test" hang
add_case "a hung guest" hung_guest
add_case "a warning in the target's kernel" judged warns_target 'a kernel warned: target: *WARNING*'
add_case "a warning in the initiator's kernel" judged warns_initiator 'a kernel warned: initiator: *'
add_case "one warning of the stock initiator is let pass, and no other" only_the_stock_warning
add_case "one crash of the stock initiator earns a second try, and no other" only_the_stock_crash
add_case "something left behind" leak
run_cases
