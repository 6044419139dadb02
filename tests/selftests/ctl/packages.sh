#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The packages, from a fresh clone, on a guest that boots with systemd and has no checkout.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

needs_soft_roce 'it boots a guest of its own'

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh
# shellcheck source=tools/lab/installed.sh
. tools/lab/installed.sh

WORK=/src/build/lab/packages
# An emulated CPU takes minutes to build the modules.
export REMOTE_TIMEOUT=3000

make_packages() {
	git -c safe.directory='*' clone -q /src "$WORK/clone"
	make -C "$WORK/clone" deb DEB_DIR="$WORK"
}

installed() {
	target test ! -e /src/Makefile
	target eval 'dpkg -i /root/strait-*.deb >/root/dpkg.log 2>&1 || { tail -n 30 /root/dpkg.log && false; }'
	says installed target dkms status strait
	target ls /usr/share/man/man{8/straitctl.8,1/strait-{bench,link}.1}.gz >/dev/null
	says cases target strait-bench run --dry-run /usr/share/strait/plans/hardware.toml
	says serve target strait-link --help
	# shellcheck disable=SC2016 # for the guest
	expect 'export; --read-only' target bash -c '. /usr/share/bash-completion/completions/straitctl
		COMP_WORDS=(straitctl ex) COMP_CWORD=1; _strait; echo "${COMPREPLY[*]}"
		COMP_WORDS=(straitctl export --re) COMP_CWORD=2; _strait; echo "${COMPREPLY[*]}"'
}

in_the_kernel_drivers_place() {
	target modprobe -a ib_srpt ib_isert
	target test -e /sys/module/strait_srp -a -e /sys/module/strait_iser -a ! -e /sys/module/ib_srpt
	target modprobe -r strait_srp strait_iser
}

# Leaves the disk's WWID and the digest of its start in $WORK/PROTOCOL.
use_disk() {
	local disk wwid
	read -r disk _ _ wwid _ <<<"$(follow "$(<"$WORK/printed")" "$1")"
	"${@:2}" "$disk" "$DISK_512" 4096 65536
	echo "$wwid $(initiator eval "dd if=$disk bs=1M count=2 iflag=direct status=none | cksum")" >"$WORK/$1"
	initiator straitctl disconnect "$TARGET_IP" >/dev/null
}

two_commands() {
	initiator start_iscsid
	target straitctl export "$DISK_512" --srp --iser --address "$TARGET_IP" --allow "$PORT_ID" "$IQN" >"$WORK/printed"
	target grep -q 'path = "/dev/disk/by-' "$CONFIG"
	use_disk srp verified_io
	use_disk iser verified_io
	cp "$WORK/iser" "$WORK/before"
}

service_is() {
	target await eval "[ \$(systemctl show -P SubState strait.service) = $1 ]"
}

after_a_reboot() {
	target put /etc/address-delay 20
	target systemd-run --quiet --on-active=1 systemctl reboot
	until grep -q 'reboot: Restarting' "$LAB_LOGS/target.log"; do sleep 1; done
	target await test -e "$LIO/iscsi/iqn.2003-01.org.linux-iscsi.target:strait/tpgt_1/np/$TARGET_IP:$ISCSI_PORT"
	service_is dead
	says "waiting: $CONFIG" target journalctl -b -u strait.service
	use_disk srp true
	use_disk iser true
	cmp "$WORK/before" "$WORK/srp"
	cmp "$WORK/before" "$WORK/iser"
}

a_new_adapter() {
	target remove_fabric srpt
	target remove_adapter
	target add_adapter
	target await grep -sqx 1 "$SRP_TPG/enable"
	use_disk srp true
}

removed() {
	target straitctl unexport "$DISK_512" >/dev/null
	target rmdir "$LIO/srpt"
	target modprobe -r strait_srp strait_iser
	target eval 'dpkg -r strait-dkms strait-tools strait-bench >/dev/null 2>&1'
	target modprobe -a ib_srpt ib_isert
	target test -e /sys/module/ib_srpt -a -e /sys/module/ib_isert -a ! -e /sys/module/strait
}

rm -rf "$WORK"
mkdir -p "$WORK"
step "building the packages" make_packages
step "making the guest's disk" make_installed_disk "$LAB_SERIES" "$WORK/disk" "$WORK"/*.deb
LAB_LOGS=$LAB_LOGS/packages
trap 'stop_guests; rm -rf "$WORK"' EXIT
start_guests "$LAB_SERIES" "$WORK/disk"

add_case "they install, and DKMS builds the modules" installed
add_case "asking for the kernel's drivers loads Strait" in_the_kernel_drivers_place
add_case "export and the printed commands give verified I/O" two_commands
add_case "after a reboot with the address 20 s late, the same disk is back" after_a_reboot
add_case "a new adapter has the configuration applied again" a_new_adapter
add_case "removing them gives the kernel's drivers back" removed
run_cases
