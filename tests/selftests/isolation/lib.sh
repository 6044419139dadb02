# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of isolation share.

# shellcheck source=tests/selftests/faults/lib.sh
. tests/selftests/faults/lib.sh


# warm_up LUN...: prints the probe's steps.
warm_up() {
	local lun
	for lun; do printf '%s\n' "${WARM_UP[@]/command/command,lun=$lun}"; done
}

# plain_answers COUNT: the last of the probe's, without what only one protocol says.
plain_answers() {
	answers "$1" | sed -E 's/ (credits|(in-)?under|residual)[^ ]*//g; s/^accepted.*/accepted/'
}

# compare_and_write LBA: a CDB, for one block.
compare_and_write() {
	printf '8900%016x000000010000' "$1"
}
