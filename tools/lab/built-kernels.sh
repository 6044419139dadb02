# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The kernels that the lab builds from Debian's 6.12 source, as configs/ says: the debug kernel, and
# those of other architectures.

# shellcheck source=tools/lab/architectures.sh
. "$LAB_DIR/architectures.sh"

is_built_here() {
	[ -e "$LAB_DIR/configs/$1.config" ] && [ "$1" != guest ]
}

# unpack_source FOLDER TAR_OPTION...
unpack_source() {
	local debs
	update_suite trixie
	debs=$(mktemp -d -p "$CACHE")
	(cd "$debs" && suite_apt trixie apt-get download linux-source-6.12)
	mkdir "$debs/source"
	dpkg-deb --fsys-tarfile "$debs"/*.deb | tar -xO ./usr/src/linux-source-6.12.tar.xz |
		xz -d -T0 | tar -x -C "$debs/source" --no-same-owner "${@:2}"
	mv "$debs/source" "$1"
	rm -r "$debs"
}

prepare_source() {
	[ -e "$ROOT/usr/src/linux-$1" ] ||
		step "fetching the kernel's source (once)" unpack_source "$ROOT/usr/src/linux-$1" --strip-components=1
}

# What a target needs. The packages are only unpacked, since their programs cannot run here.
make_arm64_disk() {
	local tree=$ROOT/lab/tree
	rm -rf "$tree"
	mkdir "$tree"
	bootstrap "$(debian_mirror)" --variant=extract --architectures=arm64 \
		--include='?essential' --include=busybox-static,dmsetup,e2fsprogs,fio,iproute2,kmod,mawk,mount,procps |
		tar -x -C "$tree" --no-same-owner --exclude='./dev/*'
	mkdir -p "$tree"/{src,usr/lib/modules}
	ln -s mawk "$tree/usr/bin/awk"
	cp "$tree/usr/bin/busybox" "$ROOT/lab/busybox-arm64"
	make_disk_of_tree guest-arm64.img 1G
}

prepare_built_kernel() {
	prepare_source "$1"
	[ "$1" = debug ] || add_tools "gcc-${TRIPLET[$1]}"
	[ "$1" = arm64 ] || return 0
	add_tools qemu-system-arm
	[ -e "$ROOT/lab/guest-arm64.img" ] || step "making the disk of an arm64 guest (once)" make_arm64_disk
}

# The objects are kept, so a change of its settings builds only what it must. The build is long and
# touches only its own files, so it has its own lock, and the rest of the lab can be used meanwhile.
build_kernel() {
	local configs=("$LAB_DIR/configs/$1.config")
	flock 8
	[ "$1" = ppc64le ] || configs+=("$LAB_DIR/configs/guest.config")
	cat "${configs[@]}" >"$ROOT/usr/src/linux-$1/wanted.config"
	cmp -s "$ROOT/usr/src/linux-$1/wanted.config" "$ROOT/lab/$1.config" ||
		step "building the $1 kernel (once)" in_root --bind tools/lab/make-kernel "$1"
} 8>"$CACHE/$1.lock"

# Debian ships checkpatch only inside the kernel's source.
prepare_checkpatch() {
	[ -e "$ROOT/lab/checkpatch" ] ||
		step "fetching checkpatch (once)" unpack_source "$ROOT/lab/checkpatch" --strip-components=2 \
			linux-source-6.12/scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch}
}
