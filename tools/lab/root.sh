# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Makes the lab's root, and runs commands in it.

ROOT_PACKAGES=$(sed 's/#.*//' "$LAB_DIR/packages" | xargs | tr ' ' ,)
ROOT=$CACHE/root-$(cksum <<<"$ROOT_PACKAGES" | cut -d' ' -f1)
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# in_root --bind|--ro-bind COMMAND...: the network is cut off, so test traffic cannot leave.
in_root() {
	local bind=$1 options=() name folder
	shift
	for name in TERM KERNEL TEST "${!STRAIT_@}"; do
		[ -z "${!name:-}" ] || options+=(--setenv "$name" "${!name}")
	done
	while read -r folder; do
		options+=(--ro-bind-try "$folder" "$folder")
	done < <(cat "$ROOT"/lab/folders/* 2>/dev/null)
	bwrap --unshare-user --uid 0 --gid 0 --unshare-net --unshare-pid --die-with-parent \
		"$bind" "$ROOT" / --dev /dev --dev-bind-try /dev/kvm /dev/kvm --proc /proc \
		--tmpfs /tmp --tmpfs /var/tmp --bind "$PROJECT" /src --chdir /src \
		--clearenv --setenv PATH /usr/sbin:/usr/bin --setenv HOME /tmp \
		--setenv LC_ALL C.UTF-8 "${options[@]}" "$@"
}

debian_mirror() {
	local mirror
	# shellcheck disable=SC2016 # APT expands these
	mirror=${STRAIT_LAB_MIRROR:-$(apt-get indextargets --no-release-info \
		--format '$(RELEASE) $(REPO_URI)' |
		awk '$1 ~ /^(bookworm|trixie|stable|oldstable)$/ && $2 ~ /debian/ { print $2; exit }')}
	[ -n "$mirror" ] || die "APT names no Debian mirror: set STRAIT_LAB_MIRROR"
	echo "$mirror"
}

install_host_tools() {
	local sudo=()
	if hash mmdebstrap bwrap newuidmap 2>/dev/null &&
		compgen -G '/usr/share/keyrings/debian-archive-trixie-*' >/dev/null; then
		return
	fi
	command -v apt-get >/dev/null || die "the lab needs Debian 12 or 13"
	if ((EUID)); then
		echo "lab: installing mmdebstrap, bubblewrap and uidmap needs sudo" >&2
		sudo -v || die "install mmdebstrap, bubblewrap, uidmap and debian-archive-keyring"
		sudo=(sudo)
	fi
	step "updating the package lists" "${sudo[@]}" apt-get update
	step "installing mmdebstrap and bubblewrap" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y --no-install-recommends mmdebstrap bubblewrap uidmap \
		debian-archive-keyring xz-utils
}

# bootstrap MIRROR OPTION...: prints an archive, so that the files belong to the caller, root or not.
bootstrap() {
	local mirror=$1 options=() line
	while read -r line; do options+=("--aptopt=$line"); done < <(
		apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)'
	)
	mmdebstrap --format=tar --keyring="$KEYRING" "${@:2}" \
		--dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/man/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' "${options[@]}" \
		trixie - "deb $mirror trixie main"
}

bootstrap_root() {
	mkdir -p "$ROOT"
	bootstrap "$1" --variant=apt --include="$ROOT_PACKAGES" |
		tar -x -C "$ROOT" --no-same-owner --exclude='./dev/*'
	mkdir -p "$ROOT"/{src,lab,usr/lib/modules}
}

# make_disk_of_tree NAME SIZE: /lab/tree becomes that image.
make_disk_of_tree() {
	in_root --bind mke2fs -q -t ext4 -O ^has_journal -d /lab/tree /lab/disk "$2"
	mv "$ROOT/lab/disk" "$ROOT/lab/$1"
	rm -rf "$ROOT/lab/tree"
}

# Guests start programs faster from a disk than over 9p. They need no compilers.
make_guest_disk() {
	local tree=$ROOT.guest
	rm -rf "$tree"
	cp -al "$ROOT" "$tree"
	rm -rf "$tree"/usr/{include,libexec/gcc,lib/gcc,lib/llvm-*,share/qemu} \
		"$tree"/usr/lib/x86_64-linux-gnu/lib{LLVM,clang}* "$tree"/usr/bin/qemu-*
	mv "$tree" "$ROOT/lab/tree"
	make_disk_of_tree guest.img 2G
}

prepare_root() {
	local mirror
	install_host_tools
	[ ! -e "$ROOT/.complete" ] || return 0
	mirror=$(debian_mirror)
	rm -rf "$CACHE"/root-*
	step "making a Debian 13 root in $CACHE (once)" bootstrap_root "$mirror"
	step "making the guests' disk (once)" make_guest_disk
	touch "$ROOT/.complete"
}
