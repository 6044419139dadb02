#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A machine with the first release's Debian packages is upgraded, and boots. Then its kernel is.
# The packages are installed outside a guest, whose CPU would take minutes for each build.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

RELEASED=74c830d
SAMPLES=tests/samples/$RELEASED

git -c safe.directory='*' cat-file -e $RELEASED 2>/dev/null || skip "needs the history back to $RELEASED"

# The first release needs R's library, which the lab has unpacked without dpkg's knowing. Linked
# statically, it is no dependency of the packages. They need not be optimised here.
mkdir -p "$WORK"/{dpkg,lib}
ln -s /usr/lib/libRmath.a "$WORK/lib"
echo no-check-builddeps >"$WORK/dpkg/buildpackage.conf"

install_packages() {
	export CMAKE_PREFIX_PATH=$WORK XDG_CONFIG_HOME=$WORK DEB_CXXFLAGS_SET=-O0
	clone_at "$1"
	says strait-tools make -C "$WORK/$1" deb DEB_DIR="$TREE/root/$1"
	says '' in_tree sh -c "dpkg -i --auto-deconfigure /root/$1/*.deb"
}

upgraded() {
	make_installed_tree "$LAB_SERIES" "$TREE" "$SAMPLES"/strait.toml
	echo "$MACHINE_ID" >"$TREE/etc/machine-id"
	install_packages "$RELEASED"
	sed '/^.disks.file/Q' "$SAMPLES"/strait.toml >"$WORK/strait.toml"
	install -D -m 600 "$WORK/strait.toml" "$TREE$CONFIG"
	install_packages HEAD
	cmp "$WORK/strait.toml" "$TREE$CONFIG"
	expect "strait/$(<VERSION), $RELEASE, x86_64: installed" in_tree dkms status
	expect "strait-bench: /usr/bin/strait-link" in_tree dpkg -S /usr/bin/strait-link
}

# booted COMMAND...
booted() {
	make_installed_image "$TREE" "$WORK/disk"
	LAB_LOGS=$LAB_LOGS/upgrade
	trap stop_guests EXIT
	start_guests "$LAB_SERIES" "$WORK/disk"
	target await eval "[[ \$(systemctl is-system-running) == @(running|degraded) ]]"
	"$@"
}

has_the_same_disks() {
	target await eval "[ \$(systemctl show -P SubState strait.service) = dead ]"
	expect "$(sed -n '2s/ [^ ]*$//p' "$SAMPLES"/seen.txt)" json "*[d['wwid'] for d in j['disks']]" \
		initiator straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" --channels 1
}

strait_serves() {
	has_the_same_disks
	target test -e /sys/module/strait_srp -a -e /sys/module/strait_iser
}

strait_is_loaded() {
	says 'Finished strait-replace@ib_srpt' target journalctl -b -u 'strait-replace@*'
	target test -e /sys/module/strait_srp -a -e /sys/module/strait_iser
}

# Without strait.service, which would replace them itself.
from_the_initramfs() {
	echo ib_srpt ib_isert >"$TREE/etc/early-modules"
	says '' in_tree systemctl disable strait.service
	ln -s /dev/null "$TREE/etc/systemd/system/strait.service"
	booted strait_is_loaded
}

# back_to DRIVER...: the kernel's, as the initramfs left them.
back_to() {
	target unload_modules strait_srp strait_iser strait
	target modprobe --ignore-install --all "$@"
	target systemctl reset-failed
}

# A module that is loaded anew gets another inode.
only_the_driver_goes() {
	local driver module before
	for driver in ib_srpt ib_isert; do
		for module in target_core_mod rdma_cm; do
			back_to "$driver"
			before=$(target stat -c %i "/sys/module/$module")
			target systemctl start "strait-replace@$driver"
			target test ! -e "/sys/module/$driver" -a -e /sys/module/strait
			expect "$before" target stat -c %i "/sys/module/$module"
		done
	done
}

# replace_both FIRST SECONDS SECOND: nothing orders the two units at boot.
replace_both() {
	back_to "$1" "$3"
	target eval "systemctl start strait-replace@$1 & sleep $2; systemctl start strait-replace@$3 && wait \$!"
	target test -e /sys/module/strait_srp -a -e /sys/module/strait_iser
}

in_any_order() {
	local delay
	for delay in 0 0.05 0.1 0.15 0.2 0.3; do
		replace_both ib_srpt "$delay" ib_isert
		replace_both ib_isert "$delay" ib_srpt
	done
}

kernel_serves() {
	has_the_same_disks
	target test -e /sys/module/ib_srpt -a -e /sys/module/ib_isert -a ! -e /sys/module/strait
	complains 'strait_srp could not be built for this kernel' target straitctl doctor
}

# The hook is what a kernel's package runs, and its failure would stop the others.
build_fails() {
	rm -f "$TREE"/etc/{early-modules,systemd/system/strait.service}
	says '' in_tree systemctl enable strait.service
	says '' in_tree dkms unbuild "strait/$(<VERSION)" -k "$RELEASE"
	in_tree sed -i s/target_submit_prep/target_prepare/ "/lib/modules/$RELEASE/source/include/target/target_core_fabric.h"
	says 'too old for Strait' in_tree /etc/kernel/postinst.d/dkms "$RELEASE"
	booted kernel_serves
}

add_case "the upgrade keeps the configuration and every command" upgraded
add_case "after a boot, Strait serves the same disks" booted strait_serves
add_case "Strait takes the place of drivers that the initramfs has loaded" from_the_initramfs
add_case "replacing a driver leaves the modules that it shares loaded" booted only_the_driver_goes
add_case "both drivers are replaced, whichever starts first" booted in_any_order
add_case "a kernel that Strait cannot be built for installs, and its own drivers serve" build_fails
run_cases
