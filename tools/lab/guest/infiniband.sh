# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The lab's InfiniBand fabric: tests/modules/hca in both guests, the addresses on IPoIB, and opensm
# in the initiator.

OPENSM=/run/opensm

# hca_switch NAME VALUE: a parameter of the adapter, until restore_fabric.
hca_switch() {
	local file=/sys/module/strait_test_hca/parameters/$1
	[[ $1 == fatal || -e /run/switch-$1 ]] || cp "$file" "/run/switch-$1"
	put "$file" "$2"
}

# Only Strait's DMA is checked. After a lost ACK, an initiator may have unmapped what is sent again.
add_hca() {
	local bounce=0 fabric=${lab_fabric:?}
	[ ! -e /sys/module/strait_test_hca ] || return 0
	[[ ${lab_role:?} == initiator || -e /run/no_bounce ]] || bounce=1
	modprobe -a ib_umad ib_ipoib
	load_test_module hca "name=$RDMA_DEVICE" "profile=${fabric#ib-}" bounce=$bounce
	add_addresses
}

# IPoIB is kept down during the subnet manager's burst of events; see known-faults.md.
start_ipoib() {
	await grep -q ACTIVE "/sys/class/infiniband/$RDMA_DEVICE/ports/$RDMA_PORT/state"
	ip link set "$LINK" up
	await has_carrier
}

# Until lift_conditions. ib_srpt and ib_isert fill buffers that they have mapped already.
stop_bouncing() {
	[ ! -e /run/no_bounce ] || return 0
	: >/run/no_bounce
	remove_adapter
	add_adapter
}

# has_carrier [INTERFACE]: which takes an active port, and an answer from the subnet administrator.
has_carrier() {
	[ "$(<"/sys/class/net/${1:-$LINK}/carrier")" = 1 ]
}

# start_opensm [OPTION...]: emulated CPUs are slow to answer, and with no switch only a sweep finds a port.
start_opensm() {
	mkdir -p $OPENSM
	rm -f $OPENSM/log
	[ -e $OPENSM/partitions ] || set_partitions
	OSM_CACHE_DIR=$OPENSM OSM_TMP_DIR=$OPENSM setsid opensm --timeout 3000 --sweep 2 \
		-d2 --log_file $OPENSM/log --Pconfig $OPENSM/partitions "$@" </dev/null >/dev/null 2>&1 &
	echo $! >$OPENSM/pid
}

await_subnet() {
	await grep -qs 'SUBNET UP' $OPENSM/log
}

# assign_lid PORT_GUID LID: for opensm's next start.
assign_lid() {
	touch $OPENSM/guid2lid
	sed -i "/$1/d" $OPENSM/guid2lid
	printf '0x%s 0x%04x 0x%04x\n' "$1" "$2" "$2" >>$OPENSM/guid2lid
}

# As in a crash, so that it has no time to tell anybody.
stop_opensm() {
	local pid
	pid=$(<$OPENSM/pid)
	kill -KILL "$pid"
	await none "/proc/$pid/fd/*"
	rm $OPENSM/pid
}

# set_partitions [DEFINITION...]: beside the default one. opensm reads them at its next sweep.
# shellcheck disable=SC2120 # tests pass them
set_partitions() {
	printf '%s;\n' 'Default=0x7fff, ipoib: ALL=full' "$@" >$OPENSM/partitions
}

restore_fabric() {
	local file
	for file in /run/switch-*; do
		[ ! -e /sys/module/strait_test_hca ] || hca_switch "${file#*-}" "$(<"$file")"
		rm "$file"
	done
	for file in /sys/class/net/"$LINK".*; do ip link delete "${file##*/}"; done
	[ "${lab_role:?}" = target ] || set_partitions
}
