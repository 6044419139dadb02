#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Connections that do not get on with their login are capped and timed out.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

PARAMETERS=/sys/module/strait_iser/parameters
SILENT=login,stop=connected

setup() {
	target load_module strait_iser login_timeout=600
	target iblock disk "$DISK_512"
	serve disk
}

no_queue_pairs() {
	target await eval "rdma resource show qp link $TARGET_DEVICE/$TARGET_PORT >/tmp/qps && ! grep -q ' type RC ' /tmp/qps"
}

silent_peer_holds_up_nobody() {
	start_probe "$SILENT" "$SILENT" pause,name=end peek
	reach end
	connect 1
	verified_io "$(disk 1)" '' 4096
	disconnect 1
	go_on end
	expect nothing answers 1
}

oldest_makes_room() {
	target put "$PARAMETERS/max_pending" 2
	expect 'connected; connected; accepted; closed; nothing' probe \
		"$SILENT" "$SILENT" login channel,index=0 wait channel,index=1 peek
	expect_log 'oldest of max_pending (2)'
	target put "$PARAMETERS/max_pending" 64
}

# times_out ANSWER OPTIONS: and the portal group takes logins again.
times_out() {
	target forget_log
	target put "$PARAMETERS/login_timeout" 1
	expect "$1; closed" probe "login,$2" wait
	target put "$PARAMETERS/login_timeout" 600
	expect_log 'has not come within login_timeout'
	expect accepted probe login
}

vanishes_midway() {
	expect midway probe login,stop=midway
	expect accepted probe login
	no_queue_pairs
}

portal_is_removed() {
	start_probe "$SILENT" pause,name=removed wait
	reach removed
	target rmdir "$TPG/np/$TARGET_IP:$ISCSI_PORT"
	go_on removed
	expect closed answers 1
	no_queue_pairs
}

add_case "a silent peer holds up nobody" silent_peer_holds_up_nobody
add_case "at the cap, the oldest silent one goes" oldest_makes_room
add_case "a silent peer is timed out" times_out connected stop=connected
add_case "so is one that stops in its login" times_out midway stop=midway
add_case "so is an idle discovery session" times_out accepted SessionType=Discovery
add_case "a peer vanishes in its login" vanishes_midway
add_case "a peer that allows no RDMA READ" expect 'nobody listens' probe login,reads=0
add_case "a parameter out of range" refuses target put "$PARAMETERS/max_pending" 0
add_case "the portal is removed under a silent peer" portal_is_removed
run_cases setup
