# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A test program declares its cases, each a function that stops at the first command to fail, and
# then calls run_cases, which reports in KTAP. Cases run in order and share the guests.
#
# The shell forgets the status of $(...) in an argument or in arithmetic, and of <(...). So a case
# is judged by the notes that it leaves in CASE_NOTES, from whichever subshell:
#
#   failed   a command has failed outside a condition
#   broken   a program or a counter does not exist, even in a condition; see also remote.sh
#   skip     the reason for `skip`
#   xfail    the reason for `xfail`

KSFT_SKIP=4
CASE_NAMES=() CASE_COMMANDS=()
CASE_NOTES=$(mktemp -d)

# add_case DESCRIPTION COMMAND...
add_case() {
	CASE_NAMES+=("$1")
	shift
	CASE_COMMANDS+=("${*@Q}")
}

# skip REASON: ends a case. In the set-up it skips every case, and before that the program.
skip() {
	if [ -z "${IN_ATTEMPT:-}" ]; then
		printf 'KTAP version 1\n1..0 # SKIP %s\n' "$1"
		exit $KSFT_SKIP
	fi
	echo "$1" >"$CASE_NOTES/skip"
	exit 0
}

# xfail REASON: the rest of this case is known to fail. If it passes, that fails the program.
xfail() {
	echo "$1" >"$CASE_NOTES/xfail"
}

command_not_found_handle() {
	echo "$1: command not found" >>"$CASE_NOTES/broken"
	return 127
}

# Names the line of the test program, or of its group's library, that was running.
note_failure() {
	local i
	for ((i = 1; i < ${#BASH_SOURCE[@]}; i++)); do
		[[ ${BASH_SOURCE[i]} == @(*/remote.sh|*/selftests/@(cases|checks|lib).sh|*/../lib.sh) ]] || break
	done
	echo "failed at ${BASH_SOURCE[i]:-$0}:${BASH_LINENO[i - 1]}" >>"$CASE_NOTES/failed"
}

# Sets OUTCOME to passed, skip, xfail, xpass or failed, and REASON. Not for use in a condition,
# where the shell would ignore `set -e`.
attempt() {
	(
		set -eE
		trap note_failure ERR
		IN_ATTEMPT=yes
		eval "$1"
	) 2>&1 | sed -u 's/^/# /'
	((PIPESTATUS[0] == 0)) || : >>"$CASE_NOTES/failed"

	OUTCOME=passed REASON=
	if [ -e "$CASE_NOTES/broken" ]; then
		OUTCOME=failed
		sed 's/^/# the test is broken: /' "$CASE_NOTES/broken" | uniq
	elif [ -e "$CASE_NOTES/xfail" ] && [ ! -e "$CASE_NOTES/skip" ]; then
		OUTCOME=xpass REASON=$(<"$CASE_NOTES/xfail")
		[ ! -e "$CASE_NOTES/failed" ] || OUTCOME=xfail
	elif [ -e "$CASE_NOTES/failed" ]; then
		OUTCOME=failed
	elif [ -e "$CASE_NOTES/skip" ]; then
		OUTCOME=skip REASON=$(<"$CASE_NOTES/skip")
	fi
	[ ! -e "$CASE_NOTES/failed" ] || sed 's/^/# /; q' "$CASE_NOTES/failed"
	rm -f "$CASE_NOTES"/*
}

# run_cases [SETUP...]: SETUP's variables are not kept; if it fails, no case is reported.
run_cases() {
	local i status=0 setup title
	echo "KTAP version 1"
	echo "1..${#CASE_NAMES[@]}"
	attempt "target begin_test $CONDITIONS; ${*@Q}"
	setup=$OUTCOME
	[[ $setup == passed || $setup == skip ]] || exit 1

	for i in "${!CASE_NAMES[@]}"; do
		title="$((i + 1)) ${CASE_NAMES[i]}"
		[ "$setup" = skip ] || attempt "${CASE_COMMANDS[i]}"
		case $OUTCOME in
		passed) echo "ok $title" ;;
		skip | xfail) echo "ok $title # ${OUTCOME^^} $REASON" ;;
		xpass)
			echo "not ok $title # XPASS $REASON"
			status=1
			;;
		failed)
			attempt 'target show_counters; target show_state; initiator show_state'
			echo "not ok $title"
			status=1
			;;
		esac
	done
	exit $status
}
