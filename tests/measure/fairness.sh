#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a session keeps beside one that floods a slow LUN with 1 MiB reads, on the same poller.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

SAMPLES=3 SECONDS_EACH=8

# Of initiator 2, on the fast LUN.
iops() {
	local i
	for ((i = 0; i < SAMPLES; i++)); do
		start_reads 2 1 64k 8 $SECONDS_EACH
		read_rate 2 iops
	done | median
}

target load_module strait cpus=0
target load_module "$MODULE"
target modprobe null_blk nr_devices=2 gb=1 max_sectors=2048
target modprobe dm_delay
target map_device slow '0 2097152 delay /dev/nullb0 0 5000'
target iblock slow /dev/mapper/slow
target iblock fast /dev/nullb1
serve slow fast
if [ "$PROTOCOL" = srp ]; then
	connect 1 max_sect=2048 sg_tablesize=2048 allow_ext_sg=1 max_cmd_per_lun=128
else
	target put "$TPG/acls/$(acl 1)/cmdsn_depth" 128
	initiator reload_initiator ib_iser max_sectors=2048
	connect 1 session.queue_depth=128
fi
connect 2

alone=$(iops)
start_reads 1 0 1m 120 600
target await exceeds stats/buffer_waits 0
beside=$(iops)
echo "$PROTOCOL: $alone reads a second alone, and $beside beside the flood, which is $(ratio "$beside" "$alone");" \
	"it has waited for $(session_stat 2 buffer_waits) buffers, and the flood for $(session_stat 1 buffer_waits)"
echo "$PROTOCOL: the flood had $(session_stat 1 express) reads, and got $(($(session_stat 1 read_bytes) >> 20)) MiB"
initiator job_stop reads1 >/dev/null
