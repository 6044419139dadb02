# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The set-up that `make demo` and `make shell` share: one disk, over both protocols.

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh

# start_example SERIES: sets DISKS to the initiator's three paths to the disk.
start_example() {
	step "building the modules for Linux $1" build_modules "$1"
	trap stop_guests EXIT
	start_guests "$1"

	echo "target: exporting $DISK_512 over SRP and iSER"
	target load_module -a strait_srp strait_iser
	target iblock disk "$DISK_512"
	target srp_target
	target add_lun "$SRP_TPG" 0 disk
	target allow "$SRP_TPG" "$(port_id 1)" "$(port_id 2)"
	target iser_target
	target add_lun "$ISCSI_TPG" 0 disk
	target allow "$ISCSI_TPG" "$(iqn_of 1)"

	echo "initiator: logging in over SRP with initiator_ext 1 and 2, two channels each"
	DISKS=()
	for ext in 1 2; do DISKS+=("$(initiator srp_login $ext ch_count=2)"); done
	echo "initiator: logging in over iSER"
	DISKS+=("$(initiator iscsi_login iser 1)")
}
