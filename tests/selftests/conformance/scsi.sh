#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libiscsi's SCSI tests, through the stock initiator: what passes on the kernel's driver must pass.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# One process for each suite: ReportLUNs crashes on a disk that the kernel has logged in to.
SUITES=$(iscsi-test-cu --list | grep -x 'SCSI\.[^.]*' | xargs)
under long || SUITES=SCSI.Inquiry,SCSI.ModeSense6,SCSI.ProutRegister,SCSI.ProutReserve,SCSI.CompareAndWrite.DpoFua
VERDICTS=$(mktemp -d)

# Two initiators, for the tests of reservations and of several paths. scsi_debug can unmap.
examine() {
	# Under ib_isert, LIO warns and stalls if Data-Out follows a command that it has refused.
	[ "$1" != ib_isert ] || local INITIAL_R2T=Yes
	target load_module "$1"
	target modprobe sd_mod
	target modprobe scsi_debug dev_size_mb=32 delay=0 lbpu=1 lbpws=1
	target await eval '! none "/dev/sd?"'
	target iblock disk "$(target eval 'echo /dev/sd?')" emulate_tpu=1 emulate_tpws=1
	serve disk
	connect 1
	connect 2
	initiator job_start suite eval "for suite in $SUITES; do
		iscsi-test-cu --dataloss --verbose --test=\$suite $(disk 1) $(disk 2) || true; echo; done"
	{ REMOTE_TIMEOUT=1700 initiator job_wait suite || true; } | tee "$LAB_LOGS/conformance-$1.txt" | awk '
		/^Suite: / { suite = $2; test = "" }
		/^  Test: / { test = suite "." $2 }
		test && /(^|\.\.\.)(passed|FAILED)/ { print test, /FAILED$/ ? "failed" : "passed"; test = "" }' |
		sort >"$VERDICTS/$1"
	echo "$1: $(grep -c passed "$VERDICTS/$1") of $(wc -l <"$VERDICTS/$1") pass"
	(($(grep -c passed "$VERDICTS/$1") >= $(amount 15 150)))
	initiator reset_guest
	target reset_guest
}

no_worse() {
	expect '' comm -23 <(grep passed "$VERDICTS/$KERNEL_DRIVER") "$VERDICTS/$MODULE"
}

add_case "they run on $KERNEL_DRIVER" examine "$KERNEL_DRIVER"
add_case "they run on Strait" examine "$MODULE"
add_case "none fails on Strait alone" no_worse
run_cases
