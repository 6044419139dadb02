# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The disk of a guest that is like a user's machine: it has systemd, udev, a compiler and its
# kernel's headers, and of this tree only the guest's scripts. Runs in the lab's root.

# make_installed_tree SERIES TREE FILE...: the files go into its /root.
make_installed_tree() {
	local release tree=$2 unit
	release=$(<"/lab/$1")
	rm -rf "$tree"
	mkdir -p "$tree"/{boot,dev,home,proc,root,run,sys,tmp,src/tools/lab}
	tar -c -C / --exclude='usr/lib/llvm-*' --exclude='libLLVM*' --exclude='libclang*' \
		--exclude=usr/share/qemu --exclude='usr/bin/qemu-*' --exclude=usr/lib/modules \
		--exclude=usr/src/linux-{debug,arm64,ppc64le} --exclude=gcc-cross \
		bin etc lib lib64 sbin usr var | tar -x -C "$tree"
	(cd / && tar -c "usr/lib/modules/$release" boot/*-"$release") | tar -x -C "$tree"
	cp -r tools/lab/{guest,addresses.sh,settings.sh,lab.conf} "$tree/src/tools/lab"
	cp "${@:3}" "$tree/root"

	# The lab's root leaves manual pages out.
	rm "$tree"/etc/dpkg/dpkg.cfg.d/*
	echo 0 >"$tree/etc/address-delay"
	echo target >"$tree/etc/hostname"
	systemd-id128 new >"$tree/etc/machine-id"
	printf '%s\n' '[Service]' ExecStart=/src/tools/lab/guest/start-installed \
		>"$tree/etc/systemd/system/lab.service"
	ln -s ../lab.service "$tree/etc/systemd/system/multi-user.target.wants/"
	# tgt would take iSCSI's port, and the last three are for initiators and InfiniBand.
	for unit in serial-getty@ getty@ tgt multipathd opensm srp_daemon; do
		ln -s /dev/null "$tree/etc/systemd/system/$unit.service"
	done
	# The scripts know the adapter by its name, and load the RDMA modules that they want.
	for unit in 60-rdma-persistent-naming 90-rdma-{hw,ulp}-modules; do
		ln -s /dev/null "$tree/etc/udev/rules.d/$unit.rules"
	done
}

# make_installed_image TREE IMAGE
make_installed_image() {
	rm -f "$2"
	mke2fs -q -t ext4 -d "$1" "$2" 6G
}

# make_installed_disk SERIES IMAGE FILE...
make_installed_disk() {
	make_installed_tree "$1" "$2.tree" "${@:3}"
	make_installed_image "$2.tree" "$2"
	rm -rf "$2.tree"
}
