#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Faults under verified I/O, for STRAIT_SOAK_MINUTES on each protocol: each once, and then those
# that STRAIT_SEED chooses.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

needs_lab 'it cuts the link, and unplugs a CPU'

MINUTES=${STRAIT_SOAK_MINUTES:-15}
SIZES='4096 65536 1048576'
# A leak of a page for each command, or of a channel for each login, would be far more.
SLACK_KIB=8192

stalls() {
	target eval 'stall slow; sleep 1; resume slow'
}

lane_switches() {
	target eval 'setting express N; sleep 0.5; setting express Y'
}

is_reset() {
	initiator sg_reset --no-esc --device "$(disk 1 0)" || true
}

link_flaps() {
	cut_link
	sleep 1
	mend_link
}

cpu_is_unplugged() {
	target eval 'put /sys/devices/system/cpu/cpu1/online 0; put /sys/devices/system/cpu/cpu1/online 1'
}

others_manage() {
	start_managing 0
	stop_managing
}

disk_fails() {
	target eval "remap slow '0 131072 error'; remap slow '0 131072 linear $DISK_512 0'"
}

# The hold is in force, and an iSER session is kept for its commands.
reconnects_while_stalled() {
	local session
	session=$(target session_of "$(acl 1)")
	target stall slow
	force_reconnect
	target await eval "newest=\$(session_of $(acl 1)) && [ \$newest != $session ]"
	bystander_is_served
	target resume slow
}

limits_come_and_go() {
	target eval "cd $LIMITS; put add_disk slow; put add_initiator $(acl 1)
		put disks/slow/iops $((1 + RANDOM % 50)); put initiators/$(acl 1)/bytes_per_second $((1 << 20))
		sleep 1; put remove_disk slow; sleep 0.5; put remove_initiator $(acl 1)"
}

# Initiator 3 takes its share of the pool into the stalled disk, and leaves it there.
another_floods() {
	target stall slow
	probe login,ext=3 "${WARM_UP[@]}" "command,count=40,cdb=$(read10 0 4096),in=$((2 << 20))" \
		command,tag=99,cdb=00 wait >/dev/null
	bystander_is_served
	target resume slow
}

FAULTS=(stalls lane_switches is_reset force_reconnect link_flaps cpu_is_unplugged others_manage disk_fails
	reconnects_while_stalled limits_come_and_go another_floods)

# round FAULT: it may cost fio an I/O error. If it has had none, all its writes must be on the disk.
round() {
	local seed=$RANDOM output
	initiator await "${PROTOCOL}_is_up" 1
	initiator eval "SEED=$seed verify_job $(disk 1 0) $SIZES >/tmp/soak.fio"
	initiator job_start fio fio --loops=3 /tmp/soak.fio
	initiator await job_printed fio Starting
	"$1"
	ROUNDS=$((ROUNDS + 1))
	if output=$(initiator job_wait fio); then
		target eval "SEED=$seed verify_job $DISK_512 $SIZES >/tmp/soak.fio"
		target fio --output=/tmp/fio.log --loops=3 --verify_only /tmp/soak.fio
		VERIFIED=$((VERIFIED + 1))
	elif [[ $output == *verify* || $output != *'io_u error'* ]]; then
		fail "$output"
	fi
}

each_fault() {
	local fault
	for fault in "${FAULTS[@]}"; do round "$fault"; done
}

# For the rest of the time, and for at least half of it however slow the first pass was.
random_faults() {
	local end=$((SECONDS > MINUTES * 30 ? SECONDS + MINUTES * 30 : MINUTES * 60))
	while ((SECONDS < end)); do round "${FAULTS[RANDOM % ${#FAULTS[@]}]}"; done
}

# soak ROUNDS_FUNCTION: ends with only the bystander logged in.
soak() {
	connect_eagerly 1
	start_checked slow "$(disk 1 0)" 0
	"$1"
	stop_checked slow >/dev/null
	initiator await "${PROTOCOL}_is_up" 1
	verified_io "$(disk 1 0)" "$DISK_512" 4096
	disconnect 1
	target await has_channels 1
	target shrink_caches
}

# The pool grows as far as the worst flood takes it, and does not shrink.
spare_kib() {
	echo $(($(target free_kib) + $(target get "$ADAPTER/pool_bytes") / 1024))
}

# The first pass brings whatever the kernel allocates once.
memory_stays_flat() {
	local before after
	SECONDS=0 ROUNDS=0 VERIFIED=0 RANDOM=${STRAIT_SEED:-1}
	soak each_fault
	before=$(spare_kib)
	target cp /proc/meminfo /tmp/meminfo
	soak random_faults
	after=$(spare_kib)
	((before - after < SLACK_KIB)) || target diff /tmp/meminfo /proc/meminfo || true
	echo "$ROUNDS faults, $VERIFIED of them without an I/O error; free memory fell by $((before - after)) KiB"
	((VERIFIED * 2 > ROUNDS && before - after < SLACK_KIB))
}

add_case "all data is verified, and memory stays flat" memory_stays_flat
add_case "another initiator was served throughout" bystander_noticed_nothing
run_cases serve_with_bystander
