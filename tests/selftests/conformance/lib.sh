# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs libiscsi's tests, and makes a case of each.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# A file for each driver, as `verdicts` prints it.
VERDICTS=$(mktemp -d)

# run_libiscsi SUITES DISK...: a process for each word of SUITES, since ReportLUNs crashes on a disk
# that the kernel has logged in to. Some skips are named only among the SCSI commands.
run_libiscsi() {
	initiator job_start libiscsi without_huge_pages eval "for suite in $1; do
		iscsi-test-cu --dataloss --verbose --Verbose-scsi --test=\$suite ${*:2} 2>&1 || true; echo; done |
		grep -aiE '^Suite: |^  Test: |skip|passed|failed|^ +[0-9]+\. '"
	REMOTE_TIMEOUT=1700 initiator job_wait libiscsi
}

# Prints each test's name, and passed, failed, crashed, or skipped and why. libiscsi says "passed"
# of a test that it has skipped, in whole or in part.
verdicts() {
	awk '
		function end(verdict) { if (test) print test, verdict; test = skipped = "" }
		/^Suite: / { end("crashed"); suite = $2; next }
		/^  Test: / { end("crashed"); test = suite "." $2 }
		!skipped && /\[SKIPP|Skipping/ { skipped = $0; sub(/^.*\[SKIPP[A-Z]*\] *|^ +/, "", skipped) }
		/(^|\.\.\.)FAILED/ { end("failed") }
		/(^|\.\.\.)passed/ { end(skipped ? "skipped " skipped : "passed") }
		END { end("crashed") }'
}

# no_worse TEST: it passes on Strait, unless it does not on the kernel's driver either.
no_worse() {
	local ours theirs reason
	read -r _ ours reason < <(grep "^$1 " "$VERDICTS/$MODULE")
	read -r _ theirs _ < <(grep "^$1 " "$VERDICTS/$KERNEL_DRIVER")
	[[ $ours != skipped || $theirs == passed ]] || skip "$reason"
	[[ $ours == passed || $ours != "$theirs" ]] || xfail "it has $theirs on $KERNEL_DRIVER too"
	[ "$ours" = passed ] || fail "$ours on Strait${reason:+ ($reason)}, and $theirs on $KERNEL_DRIVER"
}
