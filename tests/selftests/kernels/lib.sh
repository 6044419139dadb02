# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of other kernels and of packages share.

# shellcheck source=tests/selftests/ctl/lib.sh
. tests/selftests/ctl/lib.sh

needs_soft_roce 'it builds for other kernels'

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh
# shellcheck source=tools/lab/installed.sh
. tools/lab/installed.sh

RELEASE=$(<"/lab/$LAB_SERIES")
KDIR=/lib/modules/$RELEASE/build
HEADERS=$(readlink -f "/lib/modules/$RELEASE/source/include")
# The guests can read this folder, and they remember what they have read.
WORK=$(mktemp -d -p /src/build/lab kernels.XXXX)
TREE=$WORK/tree
trap 'rm -rf "$WORK"' EXIT

# build_in NAME MAKE_ARGUMENT...: Strait's modules.
build_in() {
	make -s -j"$(nproc)" modules KDIR="$KDIR" MODULE_DIR="$WORK/$1" KCFLAGS=-g0 \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:2}"
}

# clone_at COMMIT: into a folder of that name.
clone_at() {
	git -c safe.directory='*' clone -q --no-checkout /src "$WORK/$1"
	git -C "$WORK/$1" checkout -q "$1"
}

# in_tree COMMAND...: as root of the machine that make_installed_tree has made.
in_tree() {
	# shellcheck disable=SC2016 # for that shell
	unshare --map-root-user --mount sh -ec \
		'mount --bind "$0" "$0"; mount --rbind /dev "$0/dev"
		mount --rbind /proc "$0/proc"; exec env -u TMPDIR chroot "$0" "$@"' "$TREE" "$@"
}
