# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks stock Debian kernels into the lab's root. /lab/SERIES then names the release.
# For bisection, one release of the backports, such as 6.18.5, can stand in place of a series.

declare -A KERNEL_SUITE=([6.1]=bookworm [6.12]=trixie [7.3]=trixie-backports)
# No guest has such hardware, and these modules would be most of depmod's work.
UNUSED_MODULES=(sound drivers/{bluetooth,comedi,gpu,hid,hwmon,iio,input,media,platform,staging,usb}
	drivers/net/{ethernet,wireless})

check_series() {
	[[ -n ${KERNEL_SUITE[$1]:-} || $1 == own-* || $1 =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || is_built_here "$1" ||
		die "there is no kernel '$1' in the lab: choose one of ${!KERNEL_SUITE[*]} debug arm64, or a path such as ./linux"
}

# suite_apt SUITE TOOL ARG...: APT on one suite, with the host's settings but none of its state.
suite_apt() {
	local state=$CACHE/apt/$1 tool=$2
	shift 2
	"$tool" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State="$state" -o Dir::State::Status=/dev/null -o Dir::Cache="$state" \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

# update_suite SUITE
update_suite() {
	mkdir -p "$CACHE/apt/$1/lists/partial"
	echo "deb [signed-by=$KEYRING] $(debian_mirror) $1 main" >"$CACHE/apt/$1/sources.list"
	suite_apt "$1" apt-get update --error-on=any
}

# unpack_debs FOLDER [TAR_OPTION...]: into the root. Removes the folder.
unpack_debs() {
	local deb
	for deb in "$1"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$ROOT" --keep-directory-symlink --no-same-owner "${@:2}"
	done
	rm -r "$1"
}

# download_tools FOLDER PACKAGE...: with all that they need, and that the root lacks.
download_tools() {
	update_suite trixie
	suite_apt trixie apt-get install -y --download-only --no-install-recommends -o Debug::NoLocking=1 \
		-o Dir::State::Status="$ROOT/var/lib/dpkg/status" -o Dir::Cache::Archives="$1" "${@:2}"
}

archive_tools() {
	local debs deb
	debs=$(mktemp -d -p "$CACHE")
	download_tools "$debs" "${@:2}"
	for deb in "$debs"/*.deb; do dpkg-deb --extract "$deb" "$debs/tree"; done
	tar -cf "$debs/tree.tar" -C "$debs/tree" --owner=0 --group=0 --exclude=./usr/share/{doc,man,locale} .
	mv "$debs/tree.tar" "$ROOT/lab/$1.tar"
	rm -r "$debs"
}

# add_guest_tools NAME PACKAGE...: their files go into /lab/NAME.tar, for the few guests that need them.
add_guest_tools() {
	[ -e "$ROOT/lab/$1.tar" ] || step "fetching ${*:2} (once)" archive_tools "$@"
}

unpack_tools() {
	local debs
	debs=$(mktemp -d -p "$CACHE")
	download_tools "$debs" "$@"
	unpack_debs "$debs"
	mkdir -p "$ROOT/lab/tools"
	touch "${@/#/$ROOT/lab/tools/}"
}

# add_tools PACKAGE...: what few runs need. They are only unpacked, and the guests do not get them.
add_tools() {
	ls "${@/#/$ROOT/lab/tools/}" >/dev/null 2>&1 || step "fetching $* (once)" unpack_tools "$@"
}

# unpack_kernel NAME RELEASE SUITE PACKAGE...
unpack_kernel() {
	local release=$2 suite=$3 debs
	debs=$(mktemp -d -p "$CACHE")
	(cd "$debs" && suite_apt "$suite" apt-get download "${@:4}")
	unpack_debs "$debs" "${UNUSED_MODULES[@]/#/--exclude=lib/modules/$release/kernel/}"
	in_root --bind tools/lab/make-initrd "$release"
	echo "$release" >"$ROOT/lab/$1"
}

# Exact versions leave the archive, so a series resolves to its newest release.
fetch_kernel() {
	local series=$1 suite=${KERNEL_SUITE[$1]} release packages
	update_suite "$suite"
	release=$(suite_apt "$suite" apt-cache pkgnames "linux-headers-$series." |
		sed -nE '/-(cloud|rt)-/d; s/^linux-headers-(.*-amd64)$/\1/p' | sort -V | tail -n 1)
	[ -n "$release" ] || die "Debian's $suite has no Linux $series"
	mapfile -t packages < <(
		suite_apt "$suite" apt-cache depends --recurse --important "linux-headers-$release" |
			grep -E "^linux-(headers|kbuild|base)-$series"
		# One package in older suites, and two in newer ones.
		suite_apt "$suite" apt-cache pkgnames linux- | grep -Fx -e "linux-image-$release-unsigned" \
			-e "linux-binary-unsigned-$release" -e "linux-modules-$release"
	)
	unpack_kernel "$series" "$release" "$suite" "${packages[@]}"
}

# The archive keeps no headers for most of these, so only the kernel's own targets run on them.
fetch_release() {
	local suite=trixie-backports release packages
	update_suite $suite
	release=$(suite_apt $suite apt-cache pkgnames "linux-image-$1+" |
		sed -nE '/-(cloud|rt)-/d; s/^linux-image-(.*-amd64)$/\1/p')
	[ -n "$release" ] || die "Debian's $suite has no Linux $1"
	mapfile -t packages < <(
		suite_apt $suite apt-cache pkgnames linux- |
			grep -Fx --regexp=linux-{image,binary,modules,base}-"$release"
	)
	[[ ${packages[*]} != *linux-binary-* || ${packages[*]} == *linux-modules-* ]] ||
		die "Debian's $suite no longer has the modules of Linux $1"
	unpack_kernel "$1" "$release" $suite "${packages[@]}"
}

update_initrd() {
	local release
	release=$(cat "$ROOT/lab/$1" 2>/dev/null) || return 0
	[ ! -e "$ROOT/lab/initrd-$release" ] || cmp -s "$LAB_DIR/guest/init" "$ROOT/lab/init-$release" ||
		step "making the initramfs of Linux $1" in_root --bind tools/lab/make-initrd "$release"
}

prepare_kernel() {
	local fetch=fetch_kernel
	# Some tests of these have their initiator on 6.12, or its headers.
	[[ $1 == [0-9]* && $1 != 6.1 ]] || prepare_kernel 6.12
	if is_built_here "$1"; then
		prepare_built_kernel "$1"
	elif [[ $1 == own-* ]]; then
		prepare_own_kernel "$1"
	elif [ ! -e "$ROOT/lab/$1" ]; then
		[ -n "${KERNEL_SUITE[$1]:-}" ] || fetch=fetch_release
		step "fetching Linux $1 (once)" $fetch "$1"
	fi
	update_initrd "$1"
}
