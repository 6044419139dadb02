#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Data-Out PDUs: odd sizes, long bursts, and more of them than there are receives.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

INITIAL_R2T=No

setup() {
	target load_module strait pool_mib=16
	serve_slow_and_plain
	target put "$TPG/param/MaxBurstLength" 16776192
	target put "$TPG/param/FirstBurstLength" 16776192
}

# stores BYTES LOGIN_OPTIONS DATA_OUTS: in the lane and through LIO.
stores() {
	local lane
	for lane in N Y; do
		target setting express "$lane"
		target await has_channels 0
		random_file data "$1"
		start_probe "login,$2" "${WARM_UP[@]}" \
			"command,cdb=$(write10 16 $(($1 / 512))),out=/tmp/data" wait pause,name=end
		reach end
		expect "$3" target total stats/data_outs
		go_on end
		expect 'tag=1 status=0x0' answers 1
		expect "$(file_digest data)" stored_digest "$DISK_512" 8192 "$1"
	done
}

# The read takes the LUN's share of the pool, so the writes' data has nowhere to go yet.
writes_wait_for_buffers() {
	random_file data 65536
	target await has_channels 0
	start_probe login "${WARM_UP[@]}" pause,name=ready \
		"command,cdb=$(read10 0 8192),in=$((4 << 20))" \
		"command,tag=10,count=50,cdb=$(write10 16 128),out=/tmp/data" wait,count=51
	reach ready
	target stall slow
	raises stats/buffer_waits go_on ready
	target await exceeds stats/data_outs 200
	target resume slow
	expect 51 eval 'answers 51 | grep -c status=0x0$'
	expect "$(file_digest data)" stored_digest "$DISK_512" 8192 65536
}

# The writes have 120 Data-Outs each, and the channel has receives for about 500.
waiting_writes_leave_receives() {
	random_file data 65536
	target await has_channels 0
	start_probe login,TargetRecvDataSegmentLength=544 "${WARM_UP[@]}" pause,name=ready \
		"command,cdb=$(read10 0 8192),in=$((4 << 20))" \
		"command,tag=10,count=8,cdb=$(write10 16 128),out=/tmp/data" command,tag=2,lun=1,cdb=12 \
		wait,count=5 pause,name=served wait,count=5
	stick 10
	reach served
	target resume slow
	go_on served
	expect 'status=0x28; status=0x28; status=0x28; status=0x28' eval "answers 10 | grep -o 'status=0x28'"
	expect 6 eval "answers 10 | grep -c 'status=0x0$'"
	expect "$(file_digest data)" stored_digest "$DISK_512" 8192 65536
}

# Its initiator never sends the data, and later sends some that nobody wants.
aborted_before_data_out() {
	local before
	random_file data 65536
	before=$(stored_digest "$DISK_512" 0 65536)
	expect 'tag=1000 tmf=0; tag=2 status=0x0; window=64' eval "probe login ${WARM_UP[*]} \
		command,cdb=$(write10 0 128),out=/tmp/data,withhold=1 nop wait manage,function=1,task=1 wait \
		data,out=/tmp/data,offset=8192,size=8192 command,tag=2,cdb=00 wait window | tail -n 3"
	expect "$before" stored_digest "$DISK_512" 0 65536
}

data_never_comes() {
	target put "$TPG/acls/$(acl 2)/attrib/dataout_timeout" 2
	target put "$TPG/acls/$(acl 2)/attrib/dataout_timeout_retries" 1
	expect 'accepted; closed' probe login,ext=2 \
		"command,cdb=$(write10 0 128),out=/tmp/data,withhold=1" wait
	expect_log "a write's data has not come in 2 s"
}

too_large() {
	random_file data $(((16 << 20) + 512))
	expect 'tag=1 status=0x2 sense=5/0e/03; tag=2 status=0x0' eval "probe \
		login,FirstBurstLength=65536 ${WARM_UP[*]} command,cdb=$(write10 0 32769),out=/tmp/data wait \
		command,tag=2,cdb=00 wait | tail -n 2"
}

add_case "all of it unasked" stores 65536 ext=1 7
add_case "a burst that ends inside a page, and the rest by RDMA" stores 131072 FirstBurstLength=33284 4
add_case "segments that end inside a page" stores 8192 TargetRecvDataSegmentLength=1001 8
add_case "within one page, in three ways" stores 4096 TargetRecvDataSegmentLength=512,FirstBurstLength=1536 2
add_case "no immediate data" stores 16384 ImmediateData=No 2
add_case "more PDUs than receives" stores 393216 TargetRecvDataSegmentLength=512 767
add_case "writes wait for their buffers" writes_wait_for_buffers
add_case "but not with every receive" waiting_writes_leave_receives
add_case "a write is aborted before its data comes" aborted_before_data_out
add_case "a connection whose data never comes is closed" data_never_comes
add_case "the data of a write that is too large is dropped" too_large
run_cases setup
