# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Whether the tests may have a host that is not the lab's. They remove every LIO object and every
# session that they find, and overwrite the scratch disks, so there must be nothing to lose.
# Nothing here changes the host.

# refuse MESSAGE
refuse() {
	echo "$1" >&2
	exit 1
}

require_programs() {
	local program
	for program; do command -v "$program" >/dev/null || refuse "$program is not installed"; done
}

# check_link DEVICE PORT ADDRESS...
check_link() {
	local port=/sys/class/infiniband/$1/ports/$2 devices=(/sys/class/infiniband/*) address
	devices=("${devices[@]##*/}")
	[ -d "${port%/ports/*}" ] || refuse "there is no RDMA device $1; it has: ${devices[*]:-none}"
	[ -d "$port" ] || refuse "$1 has no port $2"
	[[ $(<"$port/state") == *': ACTIVE' ]] || refuse "port $2 of $1 is not active, but $(<"$port/state")"
	for address in "${@:3}"; do
		[[ -z $address || -n $(ip -oneline address show to "$address") ]] || refuse "no interface has the address $address"
	done
}

# check_scratch KEY PATH BLOCK_SIZE
check_scratch() {
	local name="$1 ($2)" disk size found
	[ -b "$2" ] || refuse "$name is no block device"
	disk=$(readlink -f "$2")
	found=$(lsblk --noheadings --output MOUNTPOINT "$disk" | xargs)
	[ -z "$found" ] || refuse "$name is mounted, on $found"
	perl -MFcntl -e 'sysopen(my $disk, $ARGV[0], O_RDONLY | O_EXCL) or exit 1' "$disk" ||
		refuse "$name is in use: by a filesystem, device-mapper, RAID or the like"
	found=$(find /proc/[0-9]*/fd -lname "$disk" -print -quit 2>/dev/null | cut -d/ -f3 || true)
	[ -z "$found" ] || refuse "$name is in use: process $found has it open"
	! grep -qsxF "$disk" /dev/null /sys/block/loop*/loop/backing_file || refuse "$name is in use: by a loop device"
	# A name such as /dev/sdb can pass to another disk at any boot.
	found=$(wipefs --no-act --noheadings --output TYPE "$disk" | sort -u | xargs)
	[ -z "$found" ] || refuse "$name holds data ($found); if none of it is wanted, erase it with wipefs -a"
	[ "$(blockdev --getro "$disk")" = 0 ] || refuse "$name is read-only"
	size=$(blockdev --getss "$disk")
	((size == $3)) || refuse "$name has blocks of $size bytes, and must have $3"
	size=$(blockdev --getsize64 "$disk")
	((size >= 256 << 20 && size <= 1 << 40)) || refuse "$name has $((size >> 20)) MiB, and must have from 256 MiB to 1 TiB"
}

check_target() {
	local lio=/sys/kernel/config/target found module
	require_programs lsblk wipefs blockdev blkdiscard perl
	found=$(readlink -m "$DISK_512" "$DISK_4096" "$DISK_SPARE" | sort | uniq -d)
	[ -z "$found" ] || refuse "$found is named as two of the scratch disks"
	mountpoint -q /sys/kernel/config || refuse "configfs is not mounted on /sys/kernel/config"
	mountpoint -q /sys/kernel/tracing || refuse "tracefs is not mounted on /sys/kernel/tracing"
	for found in "$lio"/core/*_[0-9]*/ "$lio"/*/; do
		[ "$found" = "$lio/core/" ] || refuse "it has a LIO configuration ($found), which the tests would remove"
	done
	for module in strait_srp strait_iser strait ib_srpt ib_isert iscsi_target_mod scsi_debug null_blk; do
		[ ! -e "/sys/module/$module" ] || refuse "the module $module is loaded, which the tests would unload"
	done
	check_link "$TARGET_DEVICE" "$TARGET_PORT" "$TARGET_IP" "$TARGET_IP6"
	check_scratch scratch_512 "$DISK_512" 512
	check_scratch scratch_4096 "$DISK_4096" 4096
	check_scratch scratch_spare "$DISK_SPARE" 512
	[ -e "build/host/$(uname -r)/root" ] || refuse "there are no modules for Linux $(uname -r): run 'make test-programs' in $PWD"
}

check_initiator() {
	local found
	require_programs iscsid iscsiadm sg_persist
	for found in /sys/class/{iscsi_session,srp_host}/*; do
		refuse "it has an iSCSI or SRP session ($found), which the tests would end"
	done
	! grep -q ISCSIADM /proc/net/unix || refuse "the tests need an iscsid of their own: stop iscsid.socket and iscsid.service"
	found=$(pgrep -lx 'multipathd|srp_daemon' | xargs || true)
	[ -z "$found" ] || refuse "a daemon would take the tests' disks ($found): stop it"
	check_link "$INITIATOR_DEVICE" "$INITIATOR_PORT" "$INITIATOR_IP" "$INITIATOR_IP6"
}

# check_host ROLE: in the project's folder.
check_host() {
	((EUID == 0)) || refuse "reach must lead to root, and not to $(id -un)"
	require_programs fio rdma ip dmsetup modprobe unshare pgrep
	"check_$1"
	[ -x build/host/userspace/rdma-probe ] || refuse "there are no test programs: run 'make test-programs' in $PWD"
}
