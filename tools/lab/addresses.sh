# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Who is who on the lab's private link. Shared by the host and both guests.

TARGET_IP=192.0.2.1 INITIATOR_IP=192.0.2.2
TARGET_IP6=2001:db8::1 INITIATOR_IP6=2001:db8::2
TARGET_MAC=52:54:00:00:00:01 INITIATOR_MAC=52:54:00:00:00:02
# Soft-RoCE derives a GUID from the MAC address.
TARGET_GUID=505400fffe000001 INITIATOR_GUID=505400fffe000002
TARGET_GID_NAME=0xfe80000000000000$TARGET_GUID
TARGET_GUID_NAME=5054:00ff:fe00:0001
SRP_PORT=5555
ISCSI_PORT=3260
TARGET_IQN=iqn.2026-01.org.example:target

# The target's scratch disks: virtio-blk, which has a write cache but no FUA.
DISK_512=/dev/vdb DISK_4096=/dev/vdc DISK_SPARE=/dev/vdd

LIO=/sys/kernel/config/target
SRP_TPG=$LIO/srpt/$TARGET_GID_NAME/tpgt_1
ISCSI_TPG=$LIO/iscsi/$TARGET_IQN/tpgt_1
SESSIONS=/sys/kernel/strait/sessions
ADAPTER=/sys/kernel/strait/adapters/rxe0

# port_id EXT: the SRP port ID, and so the ACL name, of the initiator with that initiator_ext.
port_id() {
	printf '0x%016x%s\n' "$1" "$INITIATOR_GUID"
}

# iqn_of NUMBER: the name, and so the ACL, of that iSCSI initiator.
iqn_of() {
	echo "iqn.2026-01.org.example:initiator$1"
}
