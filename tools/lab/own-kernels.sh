# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A user's own kernels: a built tree, or a folder of packages. The lab knows each as own-NAME.
# /lab/folders/SERIES lists what of the host the root has to see for it.

series_of_folder() {
	echo "own-$(basename -- "$(readlink -m -- "$1")" | tr -c 'A-Za-z0-9._\n' -)"
}

# Changes whenever the kernel is built again, or a package is replaced.
folder_digest() {
	find "$1" "$1/arch/x86/boot" -maxdepth 1 -type f -printf '%p %s %T@\n' 2>/dev/null | sort | cksum
}

# import_kernel SERIES FOLDER: a tree that was built with O= has its source elsewhere.
import_kernel() {
	local folder folders=("$2")
	[ ! -d "$2/source" ] || folders+=("$(readlink -f "$2/source")")
	for folder in "${folders[@]}"; do mkdir -p "$ROOT$folder"; done
	printf '%s\n' "${folders[@]}" >"$ROOT/lab/folders/$1"
	in_root --bind tools/lab/import-kernel "$1" "$2"
}

# update_own_kernel SERIES: from STRAIT_KERNEL_FOLDER, or else it stays as it was.
update_own_kernel() {
	local folder digest
	if [ -z "${STRAIT_KERNEL_FOLDER:-}" ]; then
		[ -e "$ROOT/lab/$1" ] || die "the lab does not know $1: give its folder as KERNEL"
		return
	fi
	[ -d "$STRAIT_KERNEL_FOLDER" ] || die "KERNEL names $STRAIT_KERNEL_FOLDER, which is no folder"
	folder=$(readlink -f -- "$STRAIT_KERNEL_FOLDER")
	digest=$(folder_digest "$folder" || true)
	[[ ! -e $ROOT/lab/$1 || $digest != "$(cat "$ROOT/lab/digests/$1" 2>/dev/null)" ]] || return 0

	mkdir -p "$ROOT"/lab/{folders,digests,lacks}
	rm -f "$ROOT/lab/$1"
	add_tools rpm2cpio zstd virtiofsd
	step "installing the kernel in $folder" import_kernel "$1" "$folder"
	echo "$digest" >"$ROOT/lab/digests/$1"
}

prepare_own_kernel() {
	update_own_kernel "$1"
	[ ! -s "$ROOT/lab/lacks/$1" ] ||
		echo "lab: the tests that use these will fail, since $1 lacks them: $(xargs <"$ROOT/lab/lacks/$1")" >&2
}
