#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An adapter's limits are respected, and moderation reaches its driver.
# shellcheck source=tests/selftests/adapter/lib.sh
. "$(dirname "$0")/lib.sh"

needs_soft_roce 'it drives tests/modules/adapter.c'

PARAMETERS=/sys/module/strait/parameters
DRIVER=/sys/module/strait_test_adapter/parameters

setup() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
	connect 1 ch_count=2
}

limits() {
	if under mlx4; then
		expect '0 0' target each_channel inline_size
		expect '8191 8191' target each_channel cq/size
		expect '0 1' target each_channel cq/vector
	else
		expect '127 127' target each_channel send_queue_size
		expect '0 0' target each_channel cq/vector
	fi
}

# in_force MODE COUNT MICROSECONDS: for both queues, and as the driver was last told.
in_force() {
	expect "$1 $1" target each_channel cq/moderation
	expect "$2; $3" target cat "$ADAPTER"/cq0/moderation_{count,us}
	expect "$2; $3" target cat "$DRIVER"/last_{count,period}
}

# mlx4 has no adaptive moderation, and is then left alone.
adaptive() {
	local before
	before=$(target get "$DRIVER/moderations")
	if under mlx4; then
		in_force off 0 0
		return
	fi
	expect 'adaptive adaptive' target each_channel cq/moderation
	target load_test_module dim_load
	initiator job_start fio fio --name=load "--filename=$(disk 1)" --direct=1 --ioengine=libaio \
		--rw=randread --bs=512 --time_based --runtime=600 --thread
	target await eval "((\$(<$DRIVER/moderations) > $before))"
	initiator job_stop fio >/dev/null
	target rmmod strait_test_dim_load
}

fixed_and_off() {
	target setting moderation fixed
	in_force fixed 16 16
	target setting moderation_count 5
	target setting moderation_us 70
	in_force fixed 5 70
	expect custom target get "$PARAMETERS/preset"
	target setting moderation off
	in_force off 0 0
}

# preset NAME VALUES
preset() {
	target setting preset "$1"
	expect "$1; $2" target cat "$PARAMETERS"/{preset,moderation,moderation_count,moderation_us} \
		"$PARAMETERS"/{busy_poll_us,poll_disks}
}

presets() {
	preset throughput 'fixed; 32; 32; 0; N'
	in_force fixed 32 32
	preset latency 'off; 16; 16; 1000; Y'
	in_force off 0 0
	preset balanced 'adaptive; 16; 16; 0; N'
}

bad_values() {
	refuses target setting preset fast
	expect_log "preset must be balanced, latency or throughput, not 'fast'"
	refuses target setting moderation on
	refuses target setting moderation_us 4096
	expect_log "moderation_us must be a number from 1 to 4095, not '4096'"
	refuses target setting busy_poll_us -1
	expect balanced target get "$PARAMETERS/preset"
}

# One command at a time: a receive, and a post for its reply, which an idle channel has reported.
# Receives go back 16 at a time.
counters() {
	local notifications
	disconnect 1
	target await has_channels 0
	start_probe login "${ONE_BY_ONE[@]}" pause,name=counted command,count=100,cdb=12 wait,count=100 \
		pause,name=busy "${ONE_BY_ONE[@]}" pause,name=again
	reach counted
	expect 20 target total stats/send_posts
	expect 2 target total stats/receive_posts
	target await prints 40 cq_total completions
	notifications=$(target cq_total notifications)
	((notifications > 0 && notifications <= 40))
	(($(target cq_total polls) >= notifications))
	(($(target cq_total remote_notifications) <= notifications))
}

# One report may be due for all that have gone unreported, and one be late from the burst.
busy_replies_are_unsignalled() {
	local before
	go_on counted
	reach busy
	before=$(target cq_total completions)
	go_on busy
	reach again
	(($(target cq_total completions) - before <= 22))
}

add_case "queues are made within the adapter's limits" limits
add_case "adaptive moderation, where the adapter has it" adaptive
add_case "fixed moderation, and none" fixed_and_off
add_case "presets are values of the settings" presets
add_case "a bad value changes nothing" bad_values
add_case "notifications, polls, completions and posts are counted" counters
add_case "a busy channel asks for no report of each reply" busy_replies_are_unsignalled
run_cases setup
