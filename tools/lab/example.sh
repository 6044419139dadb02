# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The set-up that `make demo` and `make shell` share: one disk, over both protocols.

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh

# shown ROLE COMMAND...: as if a person had typed it. OUTPUT gets what it prints.
shown() {
	printf '\n%s# %s\n' "$1" "${*:2}"
	OUTPUT=$("$@")
	echo "$OUTPUT"
}

# start_example SERIES: sets DISKS to the initiator's paths to the disk: two by SRP, two by iSER.
start_example() {
	local names=() name command commands
	step "building the modules for Linux $1" build_modules "$1"
	! on_lab_infiniband || step "building the software adapter" build_test_modules "$1"
	step "building straitctl" build_programs "$1" straitctl
	trap stop_guests EXIT
	start_guests "$1"
	initiator start_iscsid

	shown initiator straitctl id
	while read -r _ name _; do names+=("$name"); done <<<"$OUTPUT"
	shown target straitctl export "$DISK_512" --srp --iser --sessions 2 --allow "${names[@]}"

	DISKS=()
	mapfile -t commands < <(grep '^  straitctl connect' <<<"$OUTPUT")
	for command in "${commands[@]}"; do
		read -ra command <<<"$command"
		shown initiator "${command[@]}"
		mapfile -t -O ${#DISKS[@]} DISKS < <(grep -o '^/dev/[a-z]*' <<<"$OUTPUT")
	done
	echo
}
