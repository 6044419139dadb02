#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The paths, defaults, ranges and parameters are ib_srpt's, and the two never load together.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

RESULTS=$(mktemp -d)

# Prints whether each of a list of operations is accepted.
try_all() {
	local setting name
	for setting in srp_max_rdma_size={65535,65536,16777216,16777217} srp_max_rsp_size={39,40,1024,1025} \
		srp_sq_size={3,4,0x10,65535,65536,many} use_srq={1,0,2}; do
		echo "$setting $(target eval "put $SRP_TPG/attrib/${setting/=/ } 2>/dev/null || echo no")"
	done
	for name in 0x0102 0102 010 0xzz 1:2:3:4 192.0.2.9 2001:db8::9 host; do
		echo "$name $(target eval "mkdir $SRP_TPG/acls/$name 2>/dev/null || echo no")"
	done
	for name in "$TARGET_GUID_NAME" "${TARGET_GID_NAME^^}" "${TARGET_GID_NAME:2}" 1:2:3:4; do
		echo "$name $(target eval "mkdir $LIO/srpt/$name 2>/dev/null || echo no")"
	done
}

# surface MODULE
surface() {
	target load_module "$1"
	target mkdir -p "$SRP_TPG"
	target eval "cd $LIO/srpt; find . -printf '%p %m\n' | sort; grep -r . version discovery_auth */*/attrib | sort"
	target eval "cd /sys/module/$1/parameters; stat -c '%n %a' srp*; cat srp*"
	try_all
}

same_surface() {
	surface ib_srpt >"$RESULTS/kernel"
	target reset_guest
	surface strait_srp >"$RESULTS/strait"
	diff "$RESULTS/kernel" "$RESULTS/strait"
	grep -q 'attrib/srp_sq_size:4096' "$RESULTS/strait"
}

bad_values_are_explained() {
	refuses target put "$SRP_TPG/attrib/srp_sq_size" 2
	expect_log "srp_sq_size must be a number from 4 to 65535, not '2'"
	refuses target put "$SRP_TPG/attrib/use_srq" 2
	expect_log "use_srq must be a number from 0 to 1, not '2'"
	expect_log "no RDMA port is called '1:2:3:4'"
	expect_log "'host' cannot name an ACL"
}

listener_moves() {
	local port=$LIO/srpt/discovery_auth/rdma_cm_port
	target srp_target
	target allow "$SRP_TPG" "$(port_id 1)"
	refuses target put "$port" 65536
	expect "$ACCEPTED" probe login
	target put "$port" 0
	expect 'nobody listens' probe login
}

keeps_the_kernel_driver_out() {
	refuses target modprobe ib_srpt
	expect_log 'ib_srpt was not loaded, because strait_srp is in its place'
	target reset_guest
	target modprobe ib_srpt
	refuses target load_module strait_srp
	expect_log "run 'modprobe -r ib_srpt'"
	target reset_guest
}

parameters() {
	refuses target load_module strait_srp srp_max_req_size=995
	expect_log 'srp_max_req_size is 995, and must be at least 996'
	refuses target load_module strait_srp srpt_srq_size=3
	refuses target setting pool_mib 1

	target load_module strait_srp srp_max_req_size=65604 srpt_service_guid=0xabc srpt_srq_size=64
	target iblock disk "$DISK_512"
	serve disk
	random_file data 65536
	expect "rejected 0x10003; $ACCEPTED; tag=1 status=0x0; tag=1 status=0x0" probe \
		login login,target=0xabc,size=65604 command,cdb=00 wait \
		"command,cdb=$(write10 0 128),out=/tmp/data,immediate=1" wait
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 65536
}

add_case "the same surface as ib_srpt" same_surface
add_case "a bad value is explained in the log" bad_values_are_explained
add_case "the listener can be switched off" listener_moves
add_case "only one of the two drivers loads" keeps_the_kernel_driver_out
add_case "module parameters" parameters
run_cases
