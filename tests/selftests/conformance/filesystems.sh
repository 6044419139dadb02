#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A filesystem under stress is sound afterwards, on the target's own disk.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

setup() {
	target load_module "$MODULE"
	# XFS wants 300 MiB.
	target modprobe null_blk nr_devices=1 gb=1 memory_backed=1
	target iblock disk /dev/nullb0
	serve disk
	connect 1
}

# stressed MAKE CHECK
stressed() {
	local times
	times=$(amount 1 10)
	initiator eval "$1 $(disk 1) && mount $(disk 1) $MNT"
	REMOTE_TIMEOUT=1500 initiator stress-ng --quiet --verify --temp-path "$MNT" \
		--hdd 2 --hdd-bytes 8M --hdd-opts direct,wr-rnd,rd-rnd --hdd-ops $((200 * times)) \
		--dir 1 --dir-dirs 128 --dir-ops $((300 * times)) --rename 1 --rename-ops $((100 * times)) \
		--fallocate 1 --fallocate-bytes 4M --fallocate-ops $((2 * times))
	initiator eval "cp -a /usr/share/dbus-1 /usr/sbin/i* $MNT && umount $MNT"
	target eval "blockdev --flushbufs /dev/nullb0 && $2 /dev/nullb0 >/tmp/check 2>&1 || { cat /tmp/check; false; }"
	initiator eval "mount $(disk 1) $MNT && diff -r /usr/share/dbus-1 $MNT/dbus-1 && umount $MNT"
}

add_case "ext4" stressed 'mkfs.ext4 -qF -J size=8 -E nodiscard' 'e2fsck -fn'
add_long_case "XFS" stressed 'mkfs.xfs -qfK' 'xfs_repair -n'
run_cases setup
