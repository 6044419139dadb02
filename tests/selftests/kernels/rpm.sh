#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The RPMs, from a fresh clone. They are built and installed on Debian, so without their dependencies.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

built() {
	clone_at HEAD
	says strait-bench make -C "$WORK/HEAD" rpm RPM_DIR="$WORK" RPMBUILD_FLAGS=--nodeps
	says ' 0 errors, 0 warnings' rpmlint --config packaging/rpm/rpmlint.toml "$WORK"/*.rpm
}

has_modules() {
	expect "strait/$(<VERSION), $RELEASE, x86_64: installed" in_tree dkms status
	says ib_core in_tree modinfo -k "$RELEASE" -F depends strait_srp
}

installed() {
	make_installed_tree "$LAB_SERIES" "$TREE" "$WORK"/*.rpm
	says '' in_tree sh -c 'rpm -i --nodeps /root/*.rpm'
	has_modules
	expect enabled in_tree systemctl is-enabled strait.service
	says export in_tree straitctl --help
	says cases in_tree strait-bench run --dry-run /usr/share/strait/plans/hardware.toml
}

reinstalled() {
	says '' in_tree sh -c 'rpm --reinstall --nodeps /root/*.rpm'
	has_modules
	expect enabled in_tree systemctl is-enabled strait.service
}

removed() {
	install -D -m 600 tests/samples/74c830d/strait.toml "$TREE$CONFIG"
	says '' in_tree rpm -e strait-{dkms,tools,bench}
	expect '' in_tree dkms status
	expect '' find "$TREE"/{etc/systemd,usr/{lib,src,bin,sbin,share}} -name 'strait*'
	cmp tests/samples/74c830d/strait.toml "$TREE$CONFIG"
}

add_case "they build, and rpmlint finds nothing" built
add_case "they install, and DKMS builds the modules" installed
add_case "installing them again leaves the modules and the service" reinstalled
add_case "removing them leaves only the configuration" removed
run_cases
