# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What only the lab's guests do, to their adapter and their link. Other hosts never get these.

# start_bench_agent MODULE_FOLDER: its first line waits in the port until the host connects.
start_bench_agent() {
	[ ! -e /run/jobs/bench.pid ] || job_stop bench >/dev/null
	[ "${lab_role:?}" = target ] || start_iscsid
	STRAIT_MODULE_DIR=${1:-$STRAIT_MODULE_DIR} job_start bench \
		sh -c "exec strait-bench agent <>$(echo /dev/vport*p2) >&0"
}

# load_test_module NAME PARAMETER...: one of tests/modules, after those that it needs.
load_test_module() {
	local file needed
	file=$HOST_BUILD/$(</proc/sys/kernel/osrelease)-tests/strait_test_$1.ko
	for needed in $(modinfo -F depends "$file" | tr ',-' ' _'); do
		[ ! -e "/sys/module/$needed" ] || continue
		if [[ $needed == strait_test_* ]]; then load_test_module "${needed#strait_test_}"; else modprobe "$needed"; fi
	done
	insmod "$file" "${@:2}"
}

# add_adapter [PARAMETER...]: with the profile that was imposed, if any.
# shellcheck disable=SC2120 # tests pass them
add_adapter() {
	if on_lab_infiniband; then
		add_hca && start_ipoib
		return
	fi
	[ -e "/sys/class/infiniband/$RDMA_DEVICE" ] || rdma link add "$RDMA_DEVICE" type rxe netdev eth0
	[ ! -e /run/profile ] || [ -e /sys/module/strait_test_adapter ] ||
		load_test_module adapter "profile=$(</run/profile)" "$@"
}

remove_adapter() {
	if on_lab_infiniband; then rmmod strait_test_hca; else rdma link delete "$RDMA_DEVICE"; fi
}

# Under the name that everything here knows the adapter by.
use_iwarp() {
	[ ! -e "/sys/class/infiniband/$RDMA_DEVICE" ] || remove_adapter
	modprobe siw
	rdma link add "$RDMA_DEVICE" type siw netdev eth0
}

prepare_network() {
	# Out-of-order segments cost Soft-RoCE a timeout each, and short queues drop them.
	put /proc/sys/net/core/netdev_max_backlog 8192
	put /proc/sys/net/ipv6/conf/eth0/accept_dad 0
	ip link set lo up
	ip link set eth0 mtu 9000 txqueuelen 8192 up
}

add_addresses() {
	local ipv4=${lab_role^^}_IP ipv6=${lab_role^^}_IP6
	ip address add "${!ipv4}/24" dev "$LINK"
	ip address add "${!ipv6}/64" dev "$LINK" nodad
}

# On InfiniBand the port becomes active only when both guests are up.
link_up() {
	if on_lab_infiniband; then
		add_hca
		[ "$lab_role" = target ] || start_opensm
	else
		modprobe rdma_rxe
		add_addresses
		add_adapter
	fi
}

# impair_link NETEM_OPTION...: what this guest sends, until restore_link. The first call and
# remove_impairment need a quiet link: a send fails while the qdisc is swapped, and Soft-RoCE
# then gives its queue pair up for good, even the one that logins go through.
impair_link() {
	: >/run/impaired
	tc qdisc replace dev eth0 root netem "$@"
}

restore_link() {
	[ ! -e /run/impaired ] || impair_link rate 0
}

remove_impairment() {
	[ ! -e /run/impaired ] || tc qdisc del dev eth0 root
	rm -f /run/impaired
}

# Reloads the RDMA stack, for ib_core's parameters. Nothing may be using it.
reload_rdma() {
	remove_adapter
	unload_with_users ib_core
	modprobe ib_core "$@"
	modprobe rdma_ucm
	on_lab_infiniband || modprobe rdma_rxe
	add_adapter
}
