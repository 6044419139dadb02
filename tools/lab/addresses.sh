# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Who is who. Shared by the tests and both hosts. These are the lab's guests, unless hosts.sh has
# set OWN_HOSTS, and exported the settings and the GUIDs of two others.

if [ -z "${OWN_HOSTS:-}" ]; then
	# shellcheck source=tools/lab/settings.sh
	. "${BASH_SOURCE[0]%/*}/settings.sh"
	read_settings "${BASH_SOURCE[0]%/*}/lab.conf"
	TARGET_MAC=52:54:00:00:00:01 INITIATOR_MAC=52:54:00:00:00:02
	# The lab's adapters derive a GUID from the MAC address.
	TARGET_GUID=505400fffe000001 INITIATOR_GUID=505400fffe000002
	# The target of heads.sh, which is the target to itself.
	SECOND_MAC=52:54:00:00:00:03 SECOND_GUID=505400fffe000003 SECOND_IP=192.0.2.3
	[ -z "${lab_second:-}" ] || TARGET_GUID=$SECOND_GUID TARGET_IP=$SECOND_IP TARGET_IP6=2001:db8::3
	TARGET_GID=fe80000000000000$TARGET_GUID
	HOST_BUILD=$TARGET_PROJECT/build/lab
	LINK=eth0
	# roce, ib-mlx4 or ib-mlx5. A guest has it from its kernel's command line.
	lab_fabric=${lab_fabric:-${STRAIT_FABRIC:-roce}}
	[ "$lab_fabric" != ib ] || lab_fabric=ib-mlx5
	[ "$lab_fabric" = roce ] || TARGET_DEVICE=hca0 INITIATOR_DEVICE=hca0 LINK=ib0
	# There, a node's GUID is not its port's.
	[ "$lab_fabric" != ib-mlx4 ] || TARGET_GUID=505400fffe000101
else
	# guest/serve-host mounts the project there.
	HOST_BUILD=/run/project/build/host
fi

TARGET_GID_NAME=0x$TARGET_GID
TARGET_GUID_NAME=${TARGET_GID:16:4}:${TARGET_GID:20:4}:${TARGET_GID:24:4}:${TARGET_GID:28:4}
INITIATOR_GUID_NAME=${INITIATOR_GUID:0:4}:${INITIATOR_GUID:4:4}:${INITIATOR_GUID:8:4}:${INITIATOR_GUID:12:4}
SRP_PORT=5555
ISCSI_PORT=3260
TARGET_IQN=iqn.2026-01.org.example:target

LIO=/sys/kernel/config/target
SRP_TPG=$LIO/srpt/$TARGET_GID_NAME/tpgt_1
ISCSI_TPG=$LIO/iscsi/$TARGET_IQN/tpgt_1
SESSIONS=/sys/kernel/strait/sessions
LIMITS=/sys/kernel/strait/limits
ADAPTER=/sys/kernel/strait/adapters/$TARGET_DEVICE
ADAPTER_PORT=/sys/class/infiniband/$TARGET_DEVICE/ports/$TARGET_PORT
# Where tests mount a filesystem.
MNT=/run/mnt

in_lab() {
	[ -z "${OWN_HOSTS:-}" ]
}

on_lab_infiniband() {
	in_lab && [ "$lab_fabric" != roce ]
}

# port_id EXT: the SRP port ID, and so the ACL name, of the initiator with that initiator_ext.
port_id() {
	printf '0x%016x%s\n' "$1" "$INITIATOR_GUID"
}

# iqn_of NUMBER: the name, and so the ACL, of that iSCSI initiator.
iqn_of() {
	echo "iqn.2026-01.org.example:initiator$1"
}
