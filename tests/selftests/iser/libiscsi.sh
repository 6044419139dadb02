#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# libiscsi's own iSER, which shares no code with the stock initiator. It cannot send
# Data-Out, so InitialR2T stays Yes.
# shellcheck source=tests/selftests/conformance/lib.sh
. "$(dirname "$0")/../conformance/lib.sh"

PORTAL_URL=iser://$TARGET_IP:$ISCSI_PORT
URL=$PORTAL_URL/$TARGET_IQN/0

setup() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
}

# libiscsi PROGRAM ARGUMENT...: it would reconnect for ever if the target closed the connection.
libiscsi() {
	initiator timeout 100 "$1" -i "$(acl 1)" "${@:2}"
}

# iscsi-ls can crash after its logout, so only what it has printed until then counts.
discovers() {
	says "Target:$TARGET_IQN Portal:$TARGET_IP:$ISCSI_PORT,1" \
		initiator eval "timeout 100 stdbuf -oL iscsi-ls -i $(acl 1) $PORTAL_URL || true"
}

# scramble BYTES: at the start of the disk.
scramble() {
	target dd if=/dev/urandom "of=$DISK_512" "bs=$1" count=1 iflag=fullblock oflag=direct status=none
}

reads() {
	local stored
	scramble 4M
	stored=$(target eval "dd if=$DISK_512 bs=4M count=1 iflag=direct status=none | md5sum")
	expect "${stored%% *}" libiscsi iscsi-md5sum -l $((4 << 20)) "$URL"
}

# passes TEST: of libiscsi's, with no part of it skipped.
passes() {
	local output
	output=$(libiscsi iscsi-test-cu --dataloss --verbose "--test=SCSI.$1" "$URL" 2>&1) || fail "$output"
	[ "$(verdicts <<<"$output")" = "$1 passed" ] || fail "$output"
}

# writes IMMEDIATE_DATA: the test fills 1 to 256 blocks with 0xa6.
writes() {
	target put "$TPG/param/ImmediateData" "$1"
	scramble 128K
	passes Write10.Simple
	expect "$(head -c 128K /dev/zero | tr '\0' '\246' | cksum)" stored_digest "$DISK_512" 0 131072
}

add_case "discovery" discovers
add_case "a login and an inquiry" says 'Vendor:LIO-ORG' libiscsi iscsi-inq "$URL"
add_case "reads" reads
add_case "writes by RDMA READ" writes No
add_case "writes that start with immediate data" writes Yes
add_case "sense data" passes Read10.BeyondEol
run_cases setup
