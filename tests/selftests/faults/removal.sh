#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A part of the target is removed under load, and then at once all the rest and the modules.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

if [ "$PROTOCOL" = srp ]; then
	SECOND_TPG=${TPG%_1}_2
	CLOSE_PORTAL="put $LIO/srpt/discovery_auth/rdma_cm_port 0"
else
	SECOND_TPG=$LIO/iscsi/$TARGET_IQN-2/tpgt_1
	CLOSE_PORTAL="rmdir $TPG/np/$TARGET_IP:$ISCSI_PORT"
fi
REMOVE_LUN="remove_links $TPG/acls/*/lun_1/* $TPG/lun/lun_1/*; rmdir $TPG/acls/*/lun_1 $TPG/lun/lun_1"

# reset_guest fails if a module stays in use, or an RDMA resource is left.
removed() {
	serve_slow_and_plain
	[ "$PROTOCOL" = srp ] || target eval "TPG=$SECOND_TPG iser_target"
	[ "$PROTOCOL" = iser ] || target srp_target "$SECOND_TPG"
	start_victim
	target eval "$1; reset_guest"
	stop_victim
}

adapter_removed() {
	needs_lab 'it removes the adapter'
	removed remove_adapter
}

# Soft-RoCE gives up its queue pair for logins if it cannot route a datagram, as between the end of
# an address and that of its GID. A local route bridges that; without the GID nothing comes in.
address_changes() {
	local bridge=(local "$TARGET_IP" dev lo metric 9)
	needs_lab "it changes the target's address"
	target ip route add "${bridge[@]}"
	serve_slow_and_plain
	start_victim
	target ip address delete "$TARGET_IP/24" dev "$LINK"
	target ip address add 192.0.2.3/24 dev "$LINK"
	victim_notices
	target eval "ip address delete 192.0.2.3/24 dev $LINK; ip address add $TARGET_IP/24 dev $LINK"
	victim_recovers
	target eval "ip address delete $TARGET_IP/24 dev $LINK; reset_guest"
	target ip address add "$TARGET_IP/24" dev "$LINK"
	target ip route delete "${bridge[@]}"
	stop_victim
}

add_fault "a LUN" removed "$REMOVE_LUN"
add_fault "two portal groups on one port" removed "remove_tpg $TPG; remove_tpg $SECOND_TPG"
if under long; then
	add_fault "the same, in the other order" removed "remove_tpg $SECOND_TPG; remove_tpg $TPG"
	add_fault "an ACL" removed "remove_acl $TPG $(acl 1)"
	add_fault "the portal" removed "$CLOSE_PORTAL"
	add_fault "the adapter" adapter_removed
	add_fault "the address" address_changes
fi
run_cases
