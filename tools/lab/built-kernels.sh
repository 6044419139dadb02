# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What only the tests in tests/selftests/kernels need: the kernel's source, RPM's tools, and the
# compilers and kernel headers of other architectures. /lab/cross-ARCHITECTURE names the headers.

declare -A CROSS_FLAVOUR=([arm64]=arm64 [ppc64el]=powerpc64le-64k)

# These go with the lab's 6.12, whose common headers and build tools they use.
fetch_cross_headers() {
	local debs release options=(-o "APT::Architectures::=$1")
	release=$(<"$ROOT/lab/6.12")
	release=${release%amd64}${CROSS_FLAVOUR[$1]}
	update_suite trixie "${options[@]}"
	debs=$(mktemp -d -p "$CACHE")
	(cd "$debs" && suite_apt trixie apt-get "${options[@]}" download "linux-headers-$release:$1")
	unpack_debs "$debs"
	echo "/usr/src/linux-headers-$release" >"$ROOT/lab/cross-$1"
}

prepare_extras() {
	local architecture
	prepare_kernel debug
	add_tools rpm rpmlint gcc-14-{aarch64,powerpc64le}-linux-gnu
	for architecture in "${!CROSS_FLAVOUR[@]}"; do
		[ -e "$ROOT/lab/cross-$architecture" ] ||
			step "fetching the headers for $architecture (once)" fetch_cross_headers "$architecture"
	done
}
