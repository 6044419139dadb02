# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What both guests need: waiting, jobs, the kernel's log, and mapped devices.

# broken MESSAGE: the caller asks for what does not exist, which is neither a yes nor a no.
broken() {
	echo "$1" >>"${BROKEN:-/dev/stderr}"
	return 127
}

# A write to a setting that does not exist would look like a refusal.
put() {
	[[ $1 != /sys/@(module|kernel/config)/* || -e $1 ]] || broken "there is no setting $1" || return
	echo "$2" >"$1"
}

# put_lines FILE LINE...: a file that only root can read.
put_lines() {
	(umask 077 && printf '%s\n' "${@:2}" >"$1")
}

# Without a newline, which LIO would keep as part of a name or a secret.
put_bare() {
	printf %s "$2" >"$1"
}

get() {
	[ -e "$1" ] || broken "there is no file $1" || return
	local text
	text=$(<"$1") || return
	echo "$text"
}

# Without starting a program, which takes an emulated CPU as long as the pause itself.
pause() {
	read -rt 0.05 <>/run/silence || true
}

# await COMMAND...: until it succeeds, for AWAIT_SECONDS.
await() {
	local limit=${AWAIT_SECONDS:-60}
	local deadline=$((SECONDS + limit))
	until "$@"; do
		[ ! -e "${BROKEN:-}" ] || return 127
		if ((SECONDS > deadline)); then
			echo "still not true after $limit s: $*" >&2
			return 1
		fi
		pause
	done
}

# prints TEXT COMMAND...: for await.
prints() {
	[ "$("${@:2}")" = "$1" ]
}

none() {
	local pattern=$1 matches
	# shellcheck disable=SC2206 # a pattern
	matches=($pattern)
	((${#matches[@]} == 0))
}

# job_start NAME COMMAND...: in the background, with its output kept for job_wait.
job_start() {
	local job=/run/jobs/$1
	shift
	rm -f "$job".*
	: >"$job.out"
	{
		"$@" >>"$job.out" 2>&1 &
		echo $! >"$job.pid"
		local status=0
		wait $! || status=$?
		echo $status >"$job.status"
	} </dev/null >/dev/null 2>&1 &
	await test -s "$job.pid"
}

job_running() {
	[ -e "/run/jobs/$1.pid" ] || broken "there is no job $1" || return
	[ ! -s "/run/jobs/$1.status" ]
}

job_output() {
	get "/run/jobs/$1.out"
}

job_printed() {
	[[ $(<"/run/jobs/$1.out") == *"$2"* ]]
}

# Prints the job's output, and returns its status.
job_wait() {
	local job=/run/jobs/$1
	while job_running "$1"; do
		[ ! -e /run/hangup ] || return 1
		pause
	done
	job_output "$1"
	return "$(<"$job.status")"
}

job_stop() {
	! job_running "$1" || kill "$(<"/run/jobs/$1.pid")" 2>/dev/null || true
	await test -s "/run/jobs/$1.status"
	job_wait "$1" || true
}

# has_waiting_threads JOB COUNT: for answers to SCSI commands, and in two looks running.
has_waiting_threads() {
	local look
	for look in 1 2; do
		((look == 1)) || pause
		(($(grep -l sg_io "/proc/$(<"/run/jobs/$1.pid")"/task/*/stack | wc -l) >= $2)) || return
	done
}

# job_start NAME forever COMMAND...: whether it fails or not, until end_forever NAME.
forever() {
	until [ -e /tmp/enough ]; do "$@" || true; done
}

end_forever() {
	: >/tmp/enough
	job_wait "$1" >/dev/null
	rm /tmp/enough
}

stop_jobs() {
	local file
	for file in /run/jobs/*.pid; do
		file=${file##*/}
		job_stop "${file%.pid}" >/dev/null
	done
	rm -f /run/jobs/*
}

# For a failed case: what the jobs have last said, what the link has lost or sent again, and
# the state of its queue pairs.
show_state() {
	local file line=
	for file in /run/jobs/*.out; do tail -n 3 "$file" | sed "s|^|${lab_role:?}, ${file##*/}: |"; done
	for file in "/sys/class/infiniband/$RDMA_DEVICE/ports/$RDMA_PORT"/hw_counters/*; do
		[ "$(<"$file")" = 0 ] || line+=" ${file##*/}=$(<"$file")"
	done
	echo "${lab_role:?}, $RDMA_DEVICE:$line"
	rdma resource show qp | awk -v role="${lab_role:?}" '/type (RC|GSI)/ && n++ < 8 { print role ": " $0 }'
}

# The log is marked, and not cleared, since it may be somebody's. mark_log NAME
mark_log() {
	echo "<7>strait selftests: $1" >/dev/kmsg
}

log_since() {
	dmesg | sed -n "H; /strait selftests: $1\$/h; \${x; p}"
}

# map_device NAME TABLE: the tests touch no device-mapper device but those that are noted here.
map_device() {
	modprobe dm_mod
	dmsetup --noudevsync create "$1" --table "$2"
	: >"/run/mapped/$1"
	dmsetup mknodes "$1"
}

# on_mapped NAME ACTION OPTION...
on_mapped() {
	[ -e "/run/mapped/$1" ] || broken "the tests have mapped no device $1" || return
	dmsetup --noudevsync "${@:2}" "$1"
}

# unmap_device NAME OPTION...
unmap_device() {
	on_mapped "$1" remove "${@:2}" && rm "/run/mapped/$1"
}

# What is left in them is the tests' own: see serve-host for a host that is not the lab's.
empty_folders() {
	find "${@/%//}" -xdev -mindepth 1 -delete
}

unload_modules() {
	local module
	for module; do [ ! -e "/sys/module/$module" ] || rmmod "$module" || return; done
}

unload_with_users() {
	local user
	for user in "/sys/module/$1/holders"/*; do unload_with_users "${user##*/}"; done
	unload_modules "$1"
}

# verify_job DEVICE SIZE...: an fio job that writes and verifies a region for each size, at once.
verify_job() {
	local device=$1 size offset=0 region depth
	shift
	cat <<-GLOBAL
		[global]
		filename=$device
		direct=1
		ioengine=libaio
		rw=randwrite
		verify=xxhash
		verify_fatal=1
		verify_state_save=0
		randseed=${SEED:-1}
		thread
	GLOBAL
	for size; do
		region=$((size * 64 < 1 << 20 ? size * 64 : size < 1 << 20 ? 1 << 20 : size))
		region=$((region / size * size))
		depth=$((region / size < 32 ? region / size : 32))
		printf '[%d]\nbs=%d\noffset=%d\nsize=%d\niodepth=%d\n' \
			"$size" "$size" $offset $region $depth
		offset=$(((offset + region + 65535) / 65536 * 65536))
	done
}
