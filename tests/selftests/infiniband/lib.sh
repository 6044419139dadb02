# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the tests on the software InfiniBand adapter share. Under the condition `control` they run
# on the kernel's driver: what fails there too is the adapter's fault, and not Strait's.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

on_lab_infiniband || skip "needs the lab, and a kernel that can have its InfiniBand adapter"
! under control || MODULE=$KERNEL_DRIVER

# add_own_case DESCRIPTION COMMAND...: about what only Strait does.
add_own_case() {
	under control || add_case "$@"
}

serve_one_disk() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
}

# connect_by_path INITIATOR [OPTION...]: as InfiniBand's users do, which for SRP is by IB CM.
connect_by_path() {
	if [ "$PROTOCOL" = srp ]; then initiator srp_login_by_path "$@" >/dev/null; else connect "$@"; fi
}

# connect_watchfully INITIATOR: one that soon notices a dead connection, and logs in again.
connect_watchfully() {
	if [ "$PROTOCOL" = srp ]; then
		connect_by_path "$1" ch_count=2 tl_retry_count=2
		initiator srp_transport "$1" reconnect_delay 2
	else
		connect "$1" 'conn[0].timeo.noop_out_interval=2'
	fi
}

# port_counter ROLE NAME
port_counter() {
	"$1" get "$ADAPTER_PORT/hw_counters/$2"
}

# start_srp_daemon: as its systemd service does, but for how often it looks.
start_srp_daemon() {
	initiator job_start srp_daemon srp_daemon -e -c -n -j "$INITIATOR_DEVICE:$INITIATOR_PORT" -R 2
}
