# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs test programs against the guests, and judges them. A pass has to be announced: a program
# passes only if it reports every case of its plan as ok, ends in time, leaves nothing behind,
# and neither guest's kernel has complained meanwhile.

SELFTESTS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
SPLAT='WARNING:|BUG[: ]|Oops|Call Trace:|Kernel panic|blocked for more than|detected stall'
SPLAT+='|list_(add|del) corruption|refcount_t:|UBSAN:|Objects remaining'
STAND_IN=6.12

# shellcheck source=tests/selftests/report.sh
. "$SELFTESTS/report.sh"

# count_cases OUTPUT: how many have passed, were skipped, have failed as expected, and have failed.
count_cases() {
	awk '/^(ok [0-9].*|1\.\.0) # SKIP / { skipped++; next } /^ok [0-9].* # XFAIL / { xfailed++; next }
		/^ok [0-9]/ { passed++ } /^not ok [0-9]/ { failed++ }
		END { print passed + 0, skipped + 0, xfailed + 0, failed + 0 }' "$1"
}

# first_complaint OUTPUT: what a program said before its first failed case, or before it ended.
first_complaint() {
	awk '/^ok / { text = ""; next } { text = text $0 "\n" } /^not ok / { exit }
		END { printf "%s", text }' "$1" | sed -n '1,12{p;b};$p' | cut -c -300
}

# Prints what the consoles have gained since the last call.
new_console_lines() {
	local role seen size
	for role in target initiator; do
		seen=0 size=$(stat -c %s "$LAB_LOGS/$role.log")
		[ ! -e "$LAB_RUN/$role.seen" ] || seen=$(<"$LAB_RUN/$role.seen")
		head -c "$size" "$LAB_LOGS/$role.log" | tail -c +$((seen + 1)) | tr -d '\r' |
			sed "s/^/$role: /"
		echo "$size" >"$LAB_RUN/$role.seen"
	done
}

# The stock iSCSI initiator can warn at any logout, if the disk's runtime PM is at work just then.
without_stock_warnings() {
	sed '/^initiator: .*__iscsi_unbind_session.* is flushing !WQ_MEM_RECLAIM pm:/,/^initiator: .*end trace/d'
}

# first_splat CONSOLE: with its trace. Fails if there is none.
first_splat() {
	grep -m 1 -A 24 -E "$SPLAT" <<<"$1"
}

# is_stock_crash CONSOLE COMPLAINT: the initiator has died as ib_core armed a queue that it had
# freed (see known-faults.md), and nothing had gone wrong before, nor at all in the target's kernel.
is_stock_crash() {
	local first
	first=$(first_splat "$1") || return
	[[ ${first%%$'\n'*} == 'initiator: '*@(Oops|BUG)* && $first == *'RIP: 0010:rxe_req_notify_cq+'*' ib_poll_handler+'* ]] &&
		[[ $2 == *'the initiator guest hung or crashed'* ]] && ! grep -qE "^target: .*($SPLAT)" <<<"$1"
}

# verdict_fault OUTPUT STATUS: says what is wrong with a program's report, if anything.
verdict_fault() {
	local planned reported
	planned=$(sed -n 's/^1\.\.\([0-9]\+\)$/\1/p' "$1" | head -n 1)
	reported=$(grep -cE '^(not )?ok [0-9]+' "$1" || true)
	if (($2 == 124 || $2 == 137)); then
		echo "it hung"
	elif (($2 == 4 && reported == 0)) && grep -q '^1\.\.0 # SKIP .' "$1"; then
		return
	elif ((${planned:-0} == 0 || reported != planned)); then
		echo "a verdict is missing: $reported of ${planned:-no plan}"
	elif grep -q '^# the test is broken: ' "$1"; then
		grep -m 1 '^# the test is broken: ' "$1" | cut -c 3-200
	elif grep -q '^not ok .* # XPASS ' "$1"; then
		echo "a case passed that is expected to fail"
	elif grep -q '^not ok' "$1"; then
		echo "a case failed"
	elif (($2 != 0)); then
		echo "it exited with status $2"
	fi
}

reset_guests() {
	target resume_all && initiator reset_guest && target reset_guest && target lift_conditions &&
		{ [ -n "${LEAKS_CAN_WAIT:-}" ] || target report_leaks; }
}

# judge PROGRAM SECONDS: shows the program's output, and sets FAULT, COMPLAINT, CASES as
# count_cases has them, the first SKIP_REASON, STOCK_CRASH, and the DURATION.
judge() {
	local folder output status=0 console splat started=$SECONDS
	folder=$(mktemp -d) output=$folder/output
	TMPDIR=$folder timeout --kill-after=5 "$2" "$1" 2>&1 </dev/null | tee "$output" | sed -u 's/^/# /' ||
		status=${PIPESTATUS[0]}
	FAULT=$(verdict_fault "$output" "$status")
	COMPLAINT=$(first_complaint "$output")
	read -ra CASES < <(count_cases "$output")
	SKIP_REASON=$(sed -n '/ # SKIP /{s/.* # SKIP //p;q}' "$output")

	# A program that was killed may have left a guest in the middle of a command.
	if [ "$FAULT" = "it hung" ]; then
		touch "$LAB_RUN/lost"
	elif ! reset_guests >"$output" 2>&1; then
		sed 's/^/# /' "$output"
		FAULT=${FAULT:-the guests could not be cleaned up}
		COMPLAINT=${COMPLAINT:-$(first_complaint "$output")}
	fi

	in_lab || fetch_kernel_logs || FAULT=${FAULT:-a kernel log could not be read}
	console=$(new_console_lines | without_stock_warnings)
	STOCK_CRASH=
	if splat=$(first_splat "$console"); then
		! is_stock_crash "$console" "$COMPLAINT" || STOCK_CRASH=yes
		FAULT="a kernel warned: ${splat%%$'\n'*}"
		COMPLAINT=$splat
	fi
	[ -z "$FAULT" ] || tail -n 60 <<<"$console" | sed 's/^/# /'
	rm -rf "$folder"
	DURATION=$((SECONDS - started))
}

# report_program TITLE: what `judge` has found.
report_program() {
	if [ -n "$FAULT" ]; then
		recap "$1 # $FAULT" "$COMPLAINT"
		report "$1 # $FAULT" "${CASES[@]:0:3}" $((CASES[3] > 0 ? CASES[3] : 1))
	elif ((CASES[0] + CASES[2] == 0)); then
		report "$1 # SKIP $SKIP_REASON" "${CASES[@]}"
	else
		report "$1 # $DURATION s" "${CASES[@]}"
	fi
}

needs_siw() {
	[ "$1" = faults/iwarp ]
}

# initiator_for SERIES NAME: prints the initiator's series. The debug kernel is slow, and only its
# siw is of use there. Only a target's programs are there for arm64. 6.1's Soft-RoCE can
# stall without an error after it has lost packets.
initiator_for() {
	case $1:$2 in
	debug:faults/iwarp) echo debug ;;
	debug:* | arm64:*) echo "$STAND_IN" ;;
	6.1:faults/link@srp+long | 6.1:faults/removal@srp+long | 6.1:faults/soak@srp+long) echo "$STAND_IN" ;;
	*) echo "${STRAIT_INITIATOR:-$1}" ;;
	esac
}

# fabric_for SERIES NAME: the run's, unless the test asks for InfiniBand, or there for a profile.
fabric_for() {
	local fabric=${STRAIT_FABRIC:-roce}
	if [[ $fabric == roce && $2 == @(infiniband/*|*+ib+*) ]] && in_lab && can_have_infiniband "$1"; then
		fabric=ib
	fi
	[[ $fabric != ib || $2 != *+mlx4* ]] || fabric=ib-mlx4
	echo "${fabric/%ib/ib-mlx5}"
}

# guests_for SERIES NAME
guests_for() {
	local series fabric options=()
	series=$(initiator_for "$1" "$2")
	fabric=$(fabric_for "$1" "$2")
	[[ $2 != adapter/numa@* ]] || options=("${TWO_NODES[@]}")
	((${#GUEST_PIDS[@]} == 0)) ||
		[ "$series $fabric ${options[*]}" = "$INITIATOR_SERIES $lab_fabric ${TARGET_QEMU_OPTIONS[*]}" ] ||
		retire_guests earlier
	export lab_fabric=$fabric
	INITIATOR_SERIES=$series TARGET_QEMU_OPTIONS=("${options[@]}")
	((${#GUEST_PIDS[@]})) || start_guests "$1"
}

# try_test SERIES NAME [NEXT]: a search for leaks is slow, so it waits for the end of the group.
try_test() {
	local variant=${2%%/*} conditions LEAKS_CAN_WAIT=
	[[ ${3:-} != "${2%%/*}"/* ]] || needs_siw "$2" || needs_siw "$3" || LEAKS_CAN_WAIT=yes
	[[ $2 != *@* ]] || variant=${2#*@}
	IFS=+ read -r variant conditions <<<"$variant"
	guests_for "$1" "$2"
	echo "# selftests: $1: $2"
	LAB_SERIES=$1 VARIANT=$variant CONDITIONS=${conditions//+/ } judge "$SELFTESTS/${2%@*}.sh" \
		"$(sed -sn 's/^timeout=//p' "$SELFTESTS"/{"${2%%/*}/",}settings 2>/dev/null | head -n 1)"

	[ -z "$FAULT" ] || retire_guests "${2//\//-}"
}

# run_test SERIES NAME [NEXT]: on the debug kernel, a second try would miss earlier tests' leaks.
run_test() {
	try_test "$@"
	[[ -n $STOCK_CRASH && $1 != debug ]] || return 0
	echo "# The stock initiator has crashed by a known fault of its own, so the test is run once more."
	try_test "$@"
}
