#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# straitctl on both ends of an InfiniBand fabric, in two partitions.
# shellcheck source=tests/selftests/infiniband/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/selftests/ctl/lib.sh
. tests/selftests/ctl/lib.sh

STORAGE_IP=198.51.100

# use OUTPUT PROTOCOL [OPTION...]: verified I/O by the first such command that `export` has printed.
use() {
	local disks
	disks=$(follow "$@")
	verified_io "${disks%% *}" "$DISK_512" 4096 65536
}

export_disk() {
	target straitctl export "$DISK_512" --srp --iser --allow "$PORT_ID" "$IQN"
}

log_out() {
	initiator straitctl disconnect --all >/dev/null
	target await has_channels 0
}

names() {
	initiator start_iscsid
	expect "$PORT_ID $INITIATOR_DEVICE/1 $IQN None" json "*[n[k] for n in j['names'] for k in ('name', 'port')]" \
		initiator straitctl id
}

default_partition() {
	local printed
	printed=$(export_disk)
	says "straitctl connect 0x$TARGET_GID --srp --guid 0x$TARGET_GUID" echo "$printed"
	use "$printed" srp --channels 2
	expect 'ib_cm ib_cm' target each_channel connection_manager
	use "$printed" iser
	says 'nothing found' target straitctl doctor
	log_out
}

daemon_is_allowed() {
	start_srp_daemon
	verified_io "$(initiator await imported_disk)" "$DISK_512" 4096
	initiator job_stop srp_daemon >/dev/null
	log_out
}

# The initiator is only a limited member, as clients of storage often are.
second_partition() {
	local role number=1 printed
	initiator set_partitions "Storage=0x0123, ipoib: 0x${TARGET_GID:16}=full, 0x$INITIATOR_GUID=limited"
	for role in target initiator; do
		$role await grep -qr '123$' "$ADAPTER_PORT/pkeys"
		$role eval "ip link add link $LINK name $LINK.8123 type ipoib pkey 0x8123
			ip address add $STORAGE_IP.$((number++))/24 dev $LINK.8123
			ip link set $LINK.8123 up; await has_carrier $LINK.8123"
	done

	printed=$(export_disk)
	use "$(grep -e '--pkey 8123' <<<"$printed")" srp
	expect 0x8123 initiator eval 'cat /sys/class/scsi_host/*/pkey'
	use "$(grep "$STORAGE_IP.1" <<<"$printed")" iser
	says 'nothing found' target straitctl doctor
	log_out
}

outside_a_partition() {
	local connect=(initiator straitctl connect "0x$TARGET_GID" --srp --guid "$TARGET_GUID")
	complains "$INITIATOR_DEVICE/1 is not in the partition 0456" "${connect[@]}" --pkey 456
	initiator set_partitions "Alone=0x0456: 0x$INITIATOR_GUID=full"
	initiator await grep -qr '456$' "$ADAPTER_PORT/pkeys"
	complains "knows no path to 0x$TARGET_GID in the partition 0456" "${connect[@]}" --pkey 456
}

port_is_down() {
	initiator stop_opensm
	target hca_switch cable 0
	says 'check the cable' eval 'target straitctl doctor || (($? == 3))'
	target hca_switch cable 1
	target await grep -q INIT "$ADAPTER_PORT/state"
	says 'start a subnet manager' eval 'target straitctl doctor || (($? == 3))'
	initiator start_opensm
	target await has_carrier
	initiator await has_carrier
}

add_case "id" names
add_case "export, connect and doctor" default_partition
add_case "the name that export allows is srp_daemon's" daemon_is_allowed
add_case "the same in a second partition" second_partition
add_case "a partition that one end is not in" outside_a_partition
add_case "doctor tells a pulled cable from a missing manager" port_is_down
run_cases
