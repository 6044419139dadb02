# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Builds for, boots and stops the two guests. Runs in the lab's root.
#
#   target 192.0.2.1 ---- Unix socket, Soft-RoCE or InfiniBand ---- 192.0.2.2 initiator
#
# shellcheck source=tools/lab/progress.sh
. tools/lab/progress.sh
# shellcheck source=tools/lab/remote.sh
. tools/lab/remote.sh
# shellcheck source=tools/lab/architectures.sh
. tools/lab/architectures.sh

GUEST_PIDS=()
GUEST_CPUS=2
# Memory that is not cleared shows more faults, and saves an emulated CPU much time.
KERNEL_OPTIONS='init_on_alloc=0 cgroup_disable=memory'
# The caches of processes, files and packets are the busiest, and not Strait's.
SLAB_CHECKS='slub_debug=FZP;-,vm*,anon_vma*,maple_node,ptlock,filp,names_cache,dentry,skbuff*'
TARGET_QEMU_OPTIONS=() INITIATOR_QEMU_OPTIONS=()
# QEMU's options for a guest whose CPUs are on different NUMA nodes.
# shellcheck disable=SC2034,SC2054 # for the runner; the commas are QEMU's
TWO_NODES=(-smp 2,sockets=2,cores=1
	-object memory-backend-memfd,id=ram0,size=1G -numa node,cpus=0,memdev=ram0
	-object memory-backend-memfd,id=ram1,size=1G -numa node,cpus=1,memdev=ram1)

# Lint and the tests may run side by side, and share what they build.
alone() {
	mkdir -p /src/build/lab
	flock /src/build/lab/lock "$@"
}

# Any warning fails the build. Line numbers are enough for a backtrace, and quicker to make than the
# types that BTF would need.
MODULE_FLAGS=(W=1 'KCFLAGS=-Werror -g1' CONFIG_DEBUG_INFO_BTF_MODULES=)

# module_flags SERIES, a line each. The root may not have the compiler that built a user's own kernel,
# and the one that comes nearest may warn of that kernel's headers.
module_flags() {
	local compiler=gcc-14
	printf '%s\n' "${MODULE_FLAGS[@]}"
	cross_flags "$1"
	[[ $1 == own-* ]] || return 0
	! grep -qE '^CONFIG_GCC_VERSION=(.|1[0-2])....$' "/lib/modules/$(<"/lab/$1")/build/.config" || compiler=gcc-12
	printf '%s\n' "CC=$compiler" KCFLAGS=-g1
}

# build_modules SERIES [VARIABLE=VALUE...]
build_modules() {
	local release build flags
	release=$(<"/lab/$1")
	mapfile -t flags < <(module_flags "$1")
	build=/src/build/lab/$release
	alone make -j"$(nproc)" modules KDIR="/lib/modules/$release/build" MODULE_DIR="$build" \
		"${flags[@]}" "${@:2}"
	alone tools/lab/index-modules "$release" "$build"
}

build_test_modules() {
	local release build flags
	release=$(<"/lab/$1")
	mapfile -t flags < <(module_flags "$1")
	build=/src/build/lab/$release-tests
	mkdir -p "$build"
	find "$build" -xtype l -delete
	cp -rsf /src/tests/modules/* "$build"
	alone make -j"$(nproc)" -C "/lib/modules/$release/build" M="$build" "${flags[@]}" "${@:2}" modules
}

# cmake_flags SERIES: optimised only so far as it does not slow the build.
cmake_flags() {
	[[ $1 != own-* && $1 != arm64 ]] || set -- 6.12
	echo -DCMAKE_CXX_COMPILER=g++-12 -DCMAKE_COMPILE_WARNING_AS_ERROR=ON \
		-DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS=-Og \
		"-DKERNEL_HEADERS=$(readlink -f "/lib/modules/$(<"/lab/$1")/source")"
}

# build_programs SERIES [PROGRAM]
build_programs() {
	alone make userspace USERSPACE_DIR=build/lab/userspace PROGRAM="${2:-all}" \
		CMAKE_FLAGS="$(cmake_flags "$1")"
}

# build_sanitized SERIES PROGRAM...: by Clang, which has libFuzzer.
build_sanitized() {
	flock /src/build/lab/sanitized.lock make userspace USERSPACE_DIR=build/lab/sanitized PROGRAM="${*:2}" \
		CMAKE_FLAGS="$(cmake_flags "$1") -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
		-DCMAKE_COMPILE_WARNING_AS_ERROR=OFF -DCMAKE_CXX_FLAGS=-O0 -DCMAKE_CXX_SCAN_FOR_MODULES=OFF -DSTRAIT_SANITIZE=ON"
}

accelerator() {
	# /dev/kvm can exist and still fail to run a guest.
	if [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		echo '-accel kvm -cpu host'
	else
		echo '-accel tcg,thread=multi -cpu qemu64'
	fi
}

# emulator RELEASE
emulator() {
	case $1 in
	*-arm64) echo 'qemu-system-aarch64 -machine virt -accel tcg,thread=multi -cpu cortex-a57' ;;
	*) echo "qemu-system-x86_64 $(accelerator)" ;;
	esac
}

# share_folder ROLE RELEASE TAG FOLDER: prints QEMU's options. virtiofsd ends with its guest.
share_folder() {
	local socket=$LAB_RUN/$1.$3
	if [ ! -e "/lab/virtiofs-$2" ]; then
		echo "-virtfs local,path=$4,mount_tag=$3,security_model=none,readonly=on,multidevs=remap"
		return
	fi
	/usr/libexec/virtiofsd --socket-path "$socket" --shared-dir "$4" --readonly --sandbox none \
		--cache always --inode-file-handles=never </dev/null >>"$LAB_LOGS/$1.virtiofsd" 2>&1 &
	until [ -S "$socket" ]; do
		kill -0 $! || die "virtiofsd did not start: $(<"$LAB_LOGS/$1.virtiofsd")"
		sleep 0.1
	done
	echo "-chardev socket,id=$3,path=$socket -device vhost-user-fs-pci,chardev=$3,tag=$3"
}

# boot_guest ROLE RELEASE MAC LISTEN QEMU_OPTION...: IMAGE is another disk, on which it may reboot.
# heads.sh sets LINK_SOCKET and NETDEV.
boot_guest() {
	local role=$1 release=$2 mac=$3 listen=$4 qemu shares disk=${IMAGE:-/lab/guest.img}
	local options="console=ttyS0 loglevel=5 panic=-1 mitigations=off $KERNEL_OPTIONS"
	local reboot=(-no-reboot)
	[ -z "${IMAGE:-}" ] || reboot=() options='console=ttyS0 loglevel=5 mitigations=off net.ifnames=0'
	# KASAN finds all that slub_debug would. On InfiniBand the initiator has a module of ours too.
	[[ $role/$lab_fabric == initiator/roce || $release == *-debug || -n ${IMAGE:-} ]] || options+=" $SLAB_CHECKS"
	[[ $release != *-arm64 ]] || disk=/lab/guest-arm64.img options=${options/ttyS0/ttyAMA0}
	if [ "$role" = second ]; then options+=' lab_role=target lab_second=yes'; else options+=" lab_role=$role"; fi
	shift 4
	read -ra qemu < <(emulator "$release")
	shares="$(share_folder "$role" "$release" modules /usr/lib/modules) $(share_folder "$role" "$release" src /src)"
	# virtiofsd maps the guest's memory.
	[[ $shares != *vhost-user* || $* == *memdev=* ]] ||
		shares+=' -object memory-backend-memfd,id=ram,size=2G -machine memory-backend=ram'
	read -ra shares <<<"$shares"
	mkfifo "$LAB_RUN/$role".{in,out,monitor.in}
	: >"$LAB_RUN/$role.monitor.out"
	"${qemu[@]}" -smp "$GUEST_CPUS" -m 2G -nodefaults -display none "${reboot[@]}" \
		-kernel "/boot/vmlinuz-$release" -initrd "/lab/initrd-$release" \
		-append "$options sysrq_always_enabled lab_fabric=$lab_fabric" \
		-serial "file:$LAB_LOGS/$role.log" -monitor "pipe:$LAB_RUN/$role.monitor" \
		-drive "file=$disk,format=raw,if=virtio,snapshot=on" \
		"${shares[@]}" \
		-netdev "stream,id=link,addr.type=unix,addr.path=${LINK_SOCKET:-$LAB_RUN/link},server=$listen" \
		-device "virtio-net-pci,netdev=${NETDEV:-link},mac=$mac,rx_queue_size=1024,romfile=" \
		-device virtio-rng-pci -device virtio-serial-pci,max_ports=4 \
		-chardev "pipe,id=agent,path=$LAB_RUN/$role" -device virtserialport,chardev=agent \
		-chardev "socket,id=tty,path=$LAB_RUN/$role.tty,server=on,wait=off" \
		-chardev "socket,id=bench,path=$LAB_RUN/$role.bench,server=on,wait=off" \
		-device virtserialport,chardev=bench,nr=2 -device virtconsole,chardev=tty "$@" </dev/null >"$LAB_LOGS/$role.qemu" 2>&1 &
	GUEST_PIDS+=($!)
	echo $! >"$LAB_RUN/$role.pid"
}

scratch_disk() {
	truncate -s 256M "$LAB_RUN/disk$1"
	echo "-drive file=$LAB_RUN/disk$1,format=raw,if=none,id=disk$1,cache=unsafe" \
		"-device virtio-blk-pci,drive=disk$1,addr=0x1$1,logical_block_size=$2,physical_block_size=$2"
}

# With two emulated CPUs, QEMU now and then trips over a guest's setting up its PCI devices: it
# aborts, or one CPU's timer stops. Or one CPU runs code that the other has patched, as it was.
# Strait is not loaded by then.
boot_failed() {
	grep -sE 'Assertion|detected stalls|Oops: int3' "$LAB_LOGS"/{target,initiator}.{qemu,log} >&2
}

# await_guests TARGET_IMAGE: a guest can also just fall silent. Only an image loads Strait at boot,
# so only there is that a finding.
await_guests() {
	local REMOTE_TIMEOUT=300 GIVE_UP_IF=boot_failed
	local ready=(true)
	! on_lab_infiniband || ready=(start_ipoib)
	{ target true && initiator "${ready[@]}" && target "${ready[@]}"; } || boot_failed ||
		{ [ -z "$1" ] && [ -e "$LAB_RUN/lost" ]; }
}

# dump_guests: adds to each console the stacks of all tasks, the timers, and QEMU's view of the CPUs,
# which is all that a frozen guest has to show.
dump_guests() {
	local role size=-1 consoles=("$LAB_LOGS"/{target,initiator}.log) deadline=$((SECONDS + 60))
	for role in target initiator; do
		printf '%s\n' 'info registers -a' 'info lapic '{0,1} 'sendkey alt-sysrq-'{9,l,t,q} \
			1<>"$LAB_RUN/$role.monitor.in"
	done
	while ((SECONDS < deadline)) && [ "$size" != "$(stat -c %s "${consoles[@]}")" ]; do
		size=$(stat -c %s "${consoles[@]}")
		sleep 2
	done
	for role in target initiator; do grep -av '^(qemu)' "$LAB_RUN/$role.monitor.out" >>"$LAB_LOGS/$role.log" || true; done
}

# retire_guests NAME: guests that may be in any state are replaced, and their consoles kept.
retire_guests() {
	local role
	[ ! -e "$LAB_RUN/lost" ] || dump_guests
	stop_guests
	for role in target initiator; do mv "$LAB_LOGS/$role.log" "$LAB_LOGS/$1.$role.log"; done
}

# can_have_infiniband SERIES: once its test modules have been built.
can_have_infiniband() {
	local release
	release=$(cat "/lab/$1" 2>/dev/null) && [ -e "/src/build/lab/$release-tests/strait_test_hca.ko" ] &&
		modprobe -S "$release" -qna ib_ipoib ib_umad
}

# start_guests SERIES [TARGET_IMAGE]: the consoles go to $LAB_LOGS. INITIATOR_SERIES gives the
# initiator another kernel, and INITIATOR_IMAGE another disk.
start_guests() {
	local release disks
	release=$(<"/lab/$1")
	! on_lab_infiniband || can_have_infiniband "$1" ||
		die "the lab's InfiniBand needs Linux 6.1 or later, with IPoIB and ib_umad"
	LAB_RUN=$(mktemp -d)
	LAB_LOGS=${LAB_LOGS:-/src/build/lab/logs/$1}
	export LAB_RUN LAB_LOGS
	mkdir -p "$LAB_LOGS"

	read -ra disks < <(echo "$(scratch_disk 1 512) $(scratch_disk 2 4096) $(scratch_disk 3 512)")
	IMAGE=${2:-} boot_guest target "$release" "$TARGET_MAC" on "${disks[@]}" \
		"${TARGET_QEMU_OPTIONS[@]}"
	until [ -S "$LAB_RUN/link" ]; do
		guest_alive target || die "QEMU did not start: $(<"$LAB_LOGS/target.qemu")"
		sleep 0.1
	done
	IMAGE=${INITIATOR_IMAGE:-} NETDEV=${INITIATOR_NETDEV:-} \
		boot_guest initiator "$(<"/lab/${INITIATOR_SERIES:-$1}")" "$INITIATOR_MAC" off "${INITIATOR_QEMU_OPTIONS[@]}"
	step "booting two guests on Linux $release, with $lab_fabric" await_guests "${2:-}"

	boot_failed || grep -s . "$LAB_RUN/lost" >&2 || return 0
	retire_guests boot
	((${BOOTS:-1} < 4)) || die "the guests have failed to boot four times"
	BOOTS=$((${BOOTS:-1} + 1)) start_guests "$@"
}

stop_guests() {
	((${#GUEST_PIDS[@]})) || return 0
	kill "${GUEST_PIDS[@]}" 2>/dev/null || true
	wait "${GUEST_PIDS[@]}" 2>/dev/null || true
	GUEST_PIDS=()
	rm -rf "$LAB_RUN"
}
