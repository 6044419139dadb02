# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What a test program needs. It runs in the project's folder, and drives the guests with `target` and
# `initiator`. cases.sh runs its cases, and checks.sh judges what a command does.

set -uo pipefail
shopt -s inherit_errexit
# shellcheck source=tools/lab/remote.sh
. tools/lab/remote.sh
# shellcheck source=tests/selftests/cases.sh
. tests/selftests/cases.sh
# shellcheck source=tests/selftests/checks.sh
. tests/selftests/checks.sh

# shellcheck disable=SC2034 # for the programs
MIB=$((1 << 20))

# The runner sets VARIANT to the test's variant, or else to its group, and CONDITIONS to the
# words that follow the variant.
if [[ $VARIANT == iser* ]]; then
	PROTOCOL=iser
	# shellcheck source=tests/selftests/protocols/iser.sh
	. tests/selftests/protocols/iser.sh
else
	PROTOCOL=srp
	# shellcheck source=tests/selftests/protocols/srp.sh
	. tests/selftests/protocols/srp.sh
fi

# needs_lab WHY: skips the case, or the program, on other hosts.
needs_lab() {
	in_lab || skip "needs the lab: $1"
}

# needs_soft_roce WHY: also under FABRIC=ib.
needs_soft_roce() {
	needs_lab "$1"
	! on_lab_infiniband || skip "needs Soft-RoCE: $1"
}

needs_ipv6() {
	[ -n "$TARGET_IP6" ] || skip 'the settings have no address6'
}

# disk_property DEVICE FILE: of its queue, on the target.
disk_property() {
	target get "$(target whole_disk "$1")/queue/$2"
}

under() {
	[[ " $CONDITIONS " == *" $1 "* ]]
}

# amount USUAL LONG
amount() {
	if under long; then echo "$2"; else echo "$1"; fi
}

# add_long_case DESCRIPTION COMMAND...: one that `make test` leaves to `make test-full`.
add_long_case() {
	! under long || add_case "$@"
}

# The kind of store that a test is about, and LIO's backend for it.
STORE=iblock BACKEND=iblock
! under volume || STORE=volume
! under ramdisk || STORE=ramdisk BACKEND=rd_mcp
! under file || STORE=file BACKEND=fileio
! under direct || STORE=direct BACKEND=fileio

# as_volume NAME DEVICE: prints a stacked disk that is all of the device.
as_volume() {
	[[ $2 != /dev/mapper/* ]] || { echo "$2" && return; }
	target mapped_disk "$1" "$2" "$(target blockdev --getsz "$2")"
	echo "/dev/mapper/$1"
}

# add_store NAME DEVICE [ATTRIBUTE=VALUE...]: a backstore of that kind. A ramdisk has RAMDISK_MIB, and
# fileio has no write cache unless WRITE_BACK is set.
add_store() {
	local control=fd_dev_name=$2${WRITE_BACK:+,fd_buffered_io=1}
	case $STORE in
	iblock) control=udev_path=$2 ;;
	volume) control=udev_path=$(as_volume "$1" "$2") ;;
	ramdisk) control=rd_pages=$((${RAMDISK_MIB:-16} * MIB / $(target getconf PAGESIZE))) ;;
	direct) control+=,fd_async_io=1 ;;
	esac
	target backstore "$BACKEND" "$1" "$control" "${@:3}"
}

# A user's own kernel may be one without a lane. The data is then checked all the same, but not its path.
has_lane() {
	[[ ${LAB_SERIES:-own-host} != own-* ]] ||
		target eval "! grep -qsx 'shut: unsupported kernel' /sys/kernel/strait/express_lane"
}

# LIO in Linux 5.15 gives a LUN reset's unit attention only to the initiator that asked.
resets_reach_all() {
	[[ ${LAB_SERIES:-own-host} != own-* ]] || target grep -qw target_dev_ua_allocate /proc/kallsyms
}

# Prints the counter that plain reads and writes raise.
plain_commands() {
	if has_lane; then echo stats/express; else echo refused/lane_shut; fi
}

# counts FILE AMOUNT COMMAND...: the command adds exactly this much to a counter of the target.
counts() {
	local file=$1 amount=$2 before
	shift 2
	before=$(target total "$file")
	"$@"
	[[ $file != stats/express* ]] || has_lane || return 0
	expect $((before + amount)) target total "$file"
}

# raises FILE COMMAND...: the command may be the one that logs in.
raises() {
	local file=$1 before
	shift
	[[ $file != stats/express* ]] || file=$(plain_commands)
	before=$(target total_or_zero "$file")
	"$@"
	target await exceeds "$file" "$before"
}

expect_log() {
	target await logged "$1"
}

# serve BACKSTORE...: exports them as LUNs from 0 on, to initiators 1, 2 and 3.
serve() {
	local name lun=0
	listen
	for name; do target add_lun "$TPG" $((lun++)) "$name"; done
	target allow "$TPG" "$(acl 1)" "$(acl 2)" "$(acl 3)"
}

# The commonest set-up: Strait, with one LUN that can be stalled and one that cannot.
serve_slow_and_plain() {
	target load_module "$MODULE"
	target mapped_disk slow "$DISK_512"
	add_store slow /dev/mapper/slow
	add_store plain "$DISK_SPARE"
	serve slow plain
}

# Strait, with one LUN and room for 128 commands from initiator 1.
serve_deep() {
	target load_module "$MODULE"
	target iblock disk "$DISK_512"
	serve disk
	[ "$PROTOCOL" = srp ] || target put "$TPG/acls/$(acl 1)/cmdsn_depth" 128
}

# disk INITIATOR [LUN]
disk() {
	initiator disk "$PROTOCOL" "$@"
}

# session_stat INITIATOR COUNTER
session_stat() {
	target get "$(target session_of "$(acl "$1")")/stats/$2"
}

# send DISK STEP...: one command for each step; see tests/tools/main.cpp.
send() {
	local device=$1
	shift
	initiator scsi-tool "$device" "${@/#/send,}"
}

# Takes the unit attentions that are pending, if any.
clear_attentions() {
	local attempts=0
	while [[ $(send "$1" cdb=000000000000) == 'check 6/'* ]]; do ((++attempts < 10)); done
}

# persist DISK ARGUMENT...: PERSISTENT RESERVE OUT.
persist() {
	clear_attentions "$1"
	initiator sg_persist --no-inquiry --out "${@:2}" "$1"
}

# read10 LBA BLOCKS [FLAGS] and write10 likewise: a CDB.
read10() {
	printf '28%02x%08x00%04x00' "${3:-0}" "$1" "$2"
}

write10() {
	printf '2a%02x%08x00%04x00' "${3:-0}" "$1" "$2"
}

# random_file NAME BYTES: /tmp/NAME on the initiator.
random_file() {
	initiator dd if=/dev/urandom "of=/tmp/$1" "bs=$2" count=1 iflag=fullblock status=none
}

file_digest() {
	initiator eval "cksum </tmp/$1"
}

# stored_digest DEVICE OFFSET BYTES: of what the target's own disk holds.
stored_digest() {
	target eval "dd if=$1 skip=$2 bs=$3 count=1 iflag=direct,skip_bytes status=none | cksum"
}

# verified_io DISK BACKING SIZE...: fio writes and verifies, then verifies on the target itself.
verified_io() {
	local device=$1 backing=$2 seed=$RANDOM
	shift 2
	initiator eval "SEED=$seed verify_job $device $* >/tmp/verify.fio"
	initiator fio --output=/tmp/fio.log /tmp/verify.fio
	[ -n "$backing" ] || return 0
	target eval "SEED=$seed verify_job $backing $* >/tmp/verify.fio"
	target fio --output=/tmp/fio.log --verify_only /tmp/verify.fio
}

# start_load DISK [SLOT] and stop_load: see tests/tools/load.cpp.
start_load() {
	initiator job_start load scsi-tool "$1" "load,slot=${2:-0}"
	initiator await job_printed load 'read '
}

# Prints the distinct answers that the load got, in order of the alphabet.
stop_load() {
	initiator job_stop load | sort -u
}

# probe STEP...: see tests/probe/main.cpp.
probe() {
	initiator "${PROTOCOL}_probe" "$@"
}

# start_probe STEP...: a script with pauses, which reach and go_on follow.
start_probe() {
	initiator job_start probe "${PROTOCOL}_probe" "$@"
}

reach() {
	initiator await job_printed probe "paused $1"
}

go_on() {
	initiator touch "/tmp/$1"
}

# The probe's answers, without its pauses.
probe_result() {
	initiator job_wait probe | grep -v '^paused '
}

# answers COUNT: the last of them.
answers() {
	probe_result | tail -n "$1"
}

# stick COUNT: lets the probe go on from "ready", and send commands into the stalled disk.
stick() {
	local before
	reach ready
	before=$(target total stats/commands)
	target stall slow
	go_on ready
	target await exceeds stats/commands $((before + $1 - 1))
}

# The probe goes on from "stuck" to abort them, and looks for an answer at "waiting". Only at
# "seen" does the disk resume.
release_when_waiting() {
	go_on stuck
	target await sleeps_in target_put_cmd_and_wait
	go_on waiting
	reach seen
	target resume slow
	go_on seen
}

available_mib() {
	# shellcheck disable=SC2016 # for awk
	target awk '/^MemAvailable/ { print int($2 / 1024) }' /proc/meminfo
}

# memory_for SHARED LOGIN...: prints the KiB that the target takes for the first SHARED logins,
# which bring whatever is shared, and then for each of the others.
memory_for() {
	local shared=$1 idle first all
	shift
	idle=$(target free_kib)
	start_probe "${@:1:shared}" pause,name=first "${@:shared+1}" pause,name=all
	reach first
	first=$(target free_kib)
	go_on first
	reach all
	all=$(target free_kib)
	go_on all
	expect $# eval 'probe_result | grep -c ^accepted'
	echo $((idle - first)) $(((first - all) / ($# - shared)))
}

# start_fio DISK [OPTION...]: a heavy load that goes on until the job is stopped.
start_fio() {
	local before counter
	counter=$(plain_commands)
	before=$(target total "$counter")
	initiator job_start fio fio --name=load "--filename=$1" --direct=1 --ioengine=libaio \
		--iodepth=16 --rw=randrw --bsrange=4k-64k --size=16M --time_based --runtime=600 --thread "${@:2}"
	target await exceeds "$counter" $((before + 100))
}

# Commands go in on standard input, since targetcli takes seconds to start.
targetcli() {
	target start_dbus
	target eval "printf '%s\n' ${*@Q} exit | targetcli 2>&1"
}

! { under mlx4 || under mlx5; } || needs_lab 'it imposes a profile on the adapter'

# For the probe: takes any unit attention, and has the lane look at the disk.
# shellcheck disable=SC2034
WARM_UP=('command,cdb=00' wait 'command,cdb=00' wait)
