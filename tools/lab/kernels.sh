# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpacks stock Debian kernels into the lab's root. /lab/SERIES then names the release.

declare -A KERNEL_SUITE=([6.1]=bookworm [6.12]=trixie [7.3]=trixie-backports)

check_series() {
	[ -n "${KERNEL_SUITE[$1]:-}" ] ||
		die "there is no kernel '$1' in the lab: choose one of ${!KERNEL_SUITE[*]}"
}

# suite_apt SUITE TOOL ARG...: APT on one suite, with the host's settings but none of its state.
suite_apt() {
	local state=$CACHE/apt/$1 tool=$2
	shift 2
	"$tool" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State="$state" -o Dir::State::Status=/dev/null -o Dir::Cache="$state" \
		-o APT::Sandbox::User="$(id -un)" "$@"
}

update_suite() {
	mkdir -p "$CACHE/apt/$1/lists/partial"
	echo "deb [signed-by=$KEYRING] $(debian_mirror) $1 main" >"$CACHE/apt/$1/sources.list"
	suite_apt "$1" apt-get update --error-on=any
}

# Exact versions leave the archive, so a series resolves to its newest release.
fetch_kernel() {
	local series=$1 suite=${KERNEL_SUITE[$1]} release debs packages deb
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
	debs=$(mktemp -d -p "$CACHE")
	(cd "$debs" && suite_apt "$suite" apt-get download "${packages[@]}")
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$ROOT" --keep-directory-symlink --no-same-owner
	done
	rm -r "$debs"
	in_root --bind tools/lab/make-initrd "$release"
	echo "$release" >"$ROOT/lab/$series"
}

prepare_kernel() {
	[ -e "$ROOT/lab/$1" ] || step "fetching Linux $1 (once)" fetch_kernel "$1"
}

# Debian ships checkpatch only inside the kernel's source.
fetch_checkpatch() {
	local debs
	update_suite trixie
	debs=$(mktemp -d -p "$CACHE")
	(cd "$debs" && suite_apt trixie apt-get download linux-source-6.12)
	mkdir -p "$debs/scripts"
	dpkg-deb --fsys-tarfile "$debs"/*.deb | tar -xO ./usr/src/linux-source-6.12.tar.xz |
		xz -d -T0 | tar -x -C "$debs/scripts" --strip-components=2 \
		linux-source-6.12/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
	mv "$debs/scripts" "$ROOT/lab/checkpatch"
	rm -r "$debs"
}

prepare_checkpatch() {
	[ -e "$ROOT/lab/checkpatch" ] || step "fetching checkpatch (once)" fetch_checkpatch
}
