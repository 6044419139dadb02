#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libiscsi's SCSI tests, through the stock initiator: what passes on the kernel's driver must pass.
# shellcheck source=tests/selftests/conformance/lib.sh
. "$(dirname "$0")/lib.sh"

KNOWN=$(initiator iscsi-test-cu --list) || exit
SUITES=$(grep -x 'SCSI\.[^.]*' <<<"$KNOWN" | xargs)
under long || SUITES='SCSI.Inquiry SCSI.ModeSense6 SCSI.ProutRegister SCSI.ProutReserve SCSI.CompareAndWrite.DpoFua'

# Two initiators, for the tests of reservations and of several paths. scsi_debug can unmap.
examine() {
	# Under ib_isert, LIO warns and stalls if Data-Out follows a command that it has refused.
	[ "$1" != ib_isert ] || local INITIAL_R2T=Yes
	target load_module "$1"
	target iblock disk "$(target load_debug_disk dev_size_mb=32 delay=0 lbpu=1 lbpws=1)" emulate_tpu=1 emulate_tpws=1
	serve disk
	connect 1
	connect 2
	run_libiscsi "$SUITES" "$(disk 1)" "$(disk 2)" | tee "$LAB_LOGS/conformance-$1.txt" | verdicts >"$VERDICTS/$1"
	echo "$1: $(cut -d' ' -f2 "$VERDICTS/$1" | sort | uniq -c | xargs)"
	# Two drivers that both fail everything do not differ either.
	(($(grep -c ' passed$' "$VERDICTS/$1") >= $(amount 5 80)))
	initiator reset_guest
	target reset_guest
}

setup() {
	examine "$KERNEL_DRIVER"
	examine "$MODULE"
}

for suite in $SUITES; do
	while read -r name; do add_case "${name#SCSI.}" no_worse "${name#SCSI.}"; done < <(
		grep -x 'SCSI\..*\..*' <<<"$KNOWN" | grep -E "^$suite(\.|$)"
	)
done
run_cases setup
