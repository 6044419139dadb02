# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What differs between the protocols, for SRP. iser.sh has the same names.

MODULE=strait_srp KERNEL_DRIVER=ib_srpt TPG=$SRP_TPG
ACCEPTED='accepted credits=128 flags=0x80' JOINED='accepted credits=128 flags=0x82'
# NO_TASK is the answer to an abort that finds nothing.
NO_TASK=0 LUN_RESET=8 LOGOUT=raw,hex=03,length=16
# Settings for connect, so that the initiator outlasts a target that is slow to answer. This one does.
PATIENCE=()

# acl INITIATOR: initiators are numbered from 1.
acl() {
	port_id "$1"
}

listen() {
	target srp_target
}

# connect INITIATOR [OPTION...]: the stock initiator logs in, with one channel unless told. Raw
# commands cannot be split, so their scattered pages must fit in one list.
connect() {
	initiator srp_login "$1" ch_count=1 cmd_sg_entries=255 sg_tablesize=255 "${@:2}" >/dev/null
}

disconnect() {
	initiator srp_logout "$1"
}

# await_safe_logout INITIATOR: after its connection has broken with commands outstanding, ib_srp's
# logout uses freed memory unless it has tried to reconnect first; see known-faults.md.
await_safe_logout() {
	initiator await srp_has_tried_again "$1"
}

connect_by_ipv6() {
	initiator eval "DEST=[$TARGET_IP6] srp_login ${*@Q} ch_count=1" >/dev/null
}

# With an initiator that is quick to give a connection up, and to try again. The long tests
# lose packets for good, and Soft-RoCE takes the default of 7 retries to mean for ever.
connect_eagerly() {
	connect "$1" ch_count=2 "tl_retry_count=$(amount 7 6)"
	initiator srp_transport "$1" fast_io_fail_tmo 1
	initiator srp_transport "$1" reconnect_delay 1
}
