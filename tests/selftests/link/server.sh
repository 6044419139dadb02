#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# strait-link's limits, its errors, and clients that misbehave.
# shellcheck source=tests/selftests/link/lib.sh
. "$(dirname "$0")/lib.sh"

SMALL=(-o read -s 8 -d 1 -n 1)
LOW_LIMIT=(prlimit --memlock=65536 setpriv --bounding-set=-ipc_lock)

# one_line TEXT COMMAND...
one_line() {
	complains "$@"
	expect 1 eval "{ ${*:2} || true; } 2>&1 | wc -l"
}

still_serves() {
	link "${SMALL[@]}" >/dev/null
	server_has 0
}

start_client() {
	initiator job_start client strait-link "$TARGET_IP" --events -o "$1" -s 4k -d 4 -t 600 "${@:2}"
	initiator await job_printed client OPERATION
}

no_server() {
	needs_lab 'the initiator must have no default route'
	one_line "start 'strait-link serve' there" link
	one_line 'no RDMA port reaches 198.51.100.1' initiator strait-link 198.51.100.1
}

no_adapter() {
	needs_lab 'it removes the adapter'
	target remove_adapter
	one_line 'has no RDMA adapter; load its driver' target strait-link serve
	one_line 'has no RDMA adapter; load its driver' target strait-link "$INITIATOR_IP"
	target add_adapter
}

locked_memory() {
	start_server "${LOW_LIMIT[@]}" strait-link serve
	one_line 'the server may lock only 64 KiB' link -s 1m
	one_line "limit of 64 KiB is too low; run 'ulimit" initiator "${LOW_LIMIT[@]}" strait-link "$TARGET_IP" -s 1m
	still_serves
}

limits() {
	start_server strait-link serve --max-size 1m --max-depth 8 --max-memory 2m --max-queue-pairs 4 --timeout 6
	complains 'messages of up to 1m' link -s 2m -d 1
	complains 'a depth of up to 8' link -s 8 -d 9
	complains '2m of buffers for all clients' link -s 1m -d 1 -q 3
	complains '4 queue pairs for all clients' link -s 8 -d 1 -q 5
	complains 'port 18620 is taken' target strait-link serve
	complains 'no RDMA port of this machine has' target strait-link serve --bind 198.51.100.1
	link -s 1m -d 8 -q 2 -n 1 >/dev/null
	still_serves
}

# --verify reads the whole buffer first, and fails unless it is zeros.
own_zeroed_buffer() {
	start_client write
	link --verify -s 4k -d 4 -n 8 -q 2 >/dev/null
	server_has 1
	initiator job_stop client >/dev/null
	server_has 0
}

# misbehave STEP...: see tests/probe/main.cpp. READ_4K asks for one slot of 4096 bytes.
misbehave() {
	initiator rdma-probe raw "$TARGET_IP" 18620 - - "$@"
}
READ_4K=534c3f0100000000000010000000000100000001
SEND_64=534c3f0100000002000000400000000100000001

rubbish() {
	local request
	for request in '' 00 "$(printf 'ff%.0s' {1..56})" 534c3f01ffffffffffffffffffffffffffffffff \
		534c3f0100000000400000000000080000000800 534c3f0100000000000010000000000100000000; do
		expect rejected misbehave "login,hex=$request"
	done
	expect accepted misbehave login,hex="$READ_4K" raw,length=100
	expect 'accepted; closed' misbehave login,hex="$SEND_64" raw,length=65 wait
	still_serves
}

killed_client() {
	start_client send -q 2
	initiator kill -KILL "$(initiator get /run/jobs/client.pid)"
	still_serves
}

# The client lives on, so only the server's own question can tell.
vanished_client() {
	needs_lab 'it cuts the link with netem'
	initiator impair_link loss 0
	start_client read --timeout 600
	initiator impair_link loss 100%
	server_has 0
	initiator restore_link
	says "dropped $INITIATOR_IP" target job_output server
	initiator job_stop client >/dev/null
	still_serves
}

killed_server() {
	start_client read
	target job_stop server >/dev/null
	complains 'read 4k depth=4: the ' initiator job_wait client
}

add_case "no server, and no route" no_server
add_case "no adapter" no_adapter
add_case "too little locked memory, on either side" locked_memory
add_case "what a client may ask for is capped" limits
add_case "a buffer starts out zeroed, while another client writes" own_zeroed_buffer
add_case "the server outlives rubbish" rubbish
add_case "and a client that is killed" killed_client
add_case "and one that vanishes" vanished_client
add_case "a client notices that the server has gone" killed_server
run_cases
