#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A kernel whose LIO has been changed gets a clear error or a shut lane, and the right data.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

LIO_SOURCE=/usr/src/linux-debug/drivers/target
BASE=target/target_core_base.h

# build_changed NAME [HEADER SED_SCRIPT]...: against the kernel's headers, with those changes.
build_changed() {
	local name=$1 headers=$WORK/$1.headers
	cp -rs "$HEADERS" "$headers"
	for (( ; $# > 1; )); do
		sed -i -E "$3" "$headers/$2"
		refuses cmp -s "$headers/$2" "$HEADERS/$2"
		shift 2
	done
	build_in "$name" strait-include="$headers" NOSTDINC_FLAGS="-nostdinc -I$headers"
}

# with_modules NAME ARGUMENT...: straitctl on the target, with that build.
with_modules() {
	target env "STRAIT_MODULE_DIR=$WORK/$1/root/lib/modules/$RELEASE" straitctl "${@:2}"
}

lane_is() {
	expect "$1" target get /sys/kernel/strait/express_lane
}

# served PROTOCOL COMMAND...: what COMMAND prints leads to a disk that holds what is written.
served() {
	local printed disk
	[ "$1" = srp ] || initiator start_iscsid
	printed=$("${@:2}" export "$DISK_512" --srp --iser --address "$TARGET_IP" --allow "$PORT_ID" "$IQN" 2>&1)
	read -r disk _ <<<"$(follow "$printed" "$1")"
	verified_io "$disk" "$DISK_512" 4096 65536
}

unload() {
	tear_down
	target await unload_modules strait_srp strait_iser strait ib_srpt ib_isert
}

# Neither change moves a member, so the guest's LIO will do for that kernel's.
new_members() {
	build_changed grown "$BASE" 's/state_active:1;/& bool fenced:1;/' \
		target/iscsi/iscsi_target_core.h 's/^#define LOGIN_FLAGS_READY.*/&\n#define LOGIN_FLAGS_PAUSED 9/'
	tools/lab/index-modules "$RELEASE" "$WORK/grown"
	served srp with_modules grown
	lane_is 'shut: untested kernel'
	expect 0 target total stats/express
	expect_log 'shut on this kernel unless express=1: LIO has members that Strait does not know: se_cmd.fenced'
	says 'shut: untested kernel (LIO has members that Strait does not know: se_cmd.fenced)' with_modules grown status
	complains 'does not know: se_cmd.fenced' with_modules grown doctor
}

iser_stays_out() {
	target test -e /sys/module/ib_isert -a ! -e /sys/module/strait_iser
	expect_log 'strait_iser: not loaded unless untested_kernel=1'
	complains 'strait_iser does not know: iscsi_conn.LOGIN_FLAGS_PAUSED' with_modules grown doctor
	served iser with_modules grown
}

overruled() {
	unload
	target put_lines /run/modprobe.d/anyway.conf 'options strait express=1' 'options strait_iser untested_kernel=1'
	raises stats/express served iser with_modules grown
	lane_is 'open: untested kernel'
	target rm /run/modprobe.d/anyway.conf
	unload
}

# load_lio FILE: in place of the guest's own, or with "stock" that one again.
load_lio() {
	target unload_with_users target_core_mod
	[ "$1" = stock ] || target insmod "$1"
	target target_start
}

# misbehaves FILE SED_SCRIPT FAULT: the structures are as they were, and LIO acts otherwise.
misbehaves() {
	local lio=$WORK/lio built
	[ "$LAB_SERIES" = 6.12 ] || skip 'the lab has the source of Linux 6.12 only'
	mkdir -p "$lio"
	cp -u "$LIO_SOURCE"/{Makefile,*.[ch]} "$lio"
	sed -i '/^obj-/{/TARGET_CORE/!d}' "$lio/Makefile"
	sed -i -E "$2" "$lio/$1"
	refuses cmp -s "$lio/$1" "$LIO_SOURCE/$1"
	says '' make -j"$(nproc)" -C "$KDIR" M="$lio" KCFLAGS=-g0 CONFIG_DEBUG_INFO_BTF_MODULES= modules
	cp "$LIO_SOURCE/$1" "$lio"
	built=$(mktemp -p "$WORK" XXXX.ko)
	cp "$lio/target_core_mod.ko" "$built"

	load_lio "$built"
	target load_module strait express=1
	lane_is 'shut: unsupported kernel'
	expect "$3" target get /sys/kernel/strait/express_lane_doubt
	served srp target straitctl
	expect 0 target total stats/express
	complains "$3" target straitctl doctor
	unload
	load_lio stock
}

add_case "a kernel that is too old stops the build, and the error names what it lacks" \
	complains 'too old for Strait: it has no se_device_queue' \
	build_changed old $BASE s/se_device_queue/se_queue/
add_case "so does one without a part that Strait needs" \
	complains 'Strait needs a kernel with CONFIG_ISCSI_TARGET' build_in partial CONFIG_ISCSI_TARGET=
add_case "and one in which a member has another type" \
	complains 'se_cmd.data_length is no longer u32' build_changed wider $BASE 's/u32(\s+data_length;)/u64\1/'
add_case "a new member shuts the lane, and the log, status and doctor name it" afresh new_members
add_case "one in iscsi_target_mod leaves iSER to the kernel's driver" iser_stays_out
add_case "an administrator can overrule both" overruled
add_case "a LIO that lets ORDERED commands pass gets no lane at all" afresh misbehaves target_core_transport.c \
	's/atomic_read\(&dev->non_ordered\) > 0/false/' 'LIO starts an ORDERED command without waiting for the lane'
add_case "nor does one whose abort does not wait" afresh misbehaves target_core_tmr.c \
	'0,/target_put_cmd_and_wait/s//target_put_sess_cmd/' "LIO's abort does not wait for the lane's command"
run_cases
