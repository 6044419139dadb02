# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The stock multipathd in the lab's initiator, which joins all paths to a disk as /dev/mapper/mpatha.

# start_multipathd [FILE]: with that for its disks, or else with all paths alike. It learns of disks
# from udev. I/O waits while there is no path.
# shellcheck disable=SC2120 # tests pass it
start_multipathd() {
	local terms=('overrides {' 'path_grouping_policy multibus' 'no_path_retry queue' 'fast_io_fail_tmo 1'
		'dev_loss_tmo infinity' 'detect_prio no' 'prio const' 'hardware_handler "0"' '}')
	if (($#)); then
		modprobe scsi_dh_alua
		install -D "$1" /etc/multipath/conf.d/strait.conf
		terms=()
	fi
	put_lines /etc/multipath.conf 'defaults {' 'find_multipaths no' 'user_friendly_names yes' \
		'polling_interval 1' 'max_polling_interval 2' '}' "${terms[@]}"
	modprobe -a dm_multipath dm_service_time dm_round_robin
	mkdir -p /run/udev/rules.d
	# These would rename the adapter, and load modules that the tests have not asked for.
	ln -sf /dev/null /run/udev/rules.d/60-rdma-persistent-naming.rules
	ln -sf /dev/null /run/udev/rules.d/80-drivers.rules
	job_start udevd /usr/lib/systemd/systemd-udevd
	await test -S /run/udev/control
	job_start multipathd multipathd -d -s
	await grep -q multipathd /proc/net/unix
}

# has_good_paths COUNT
has_good_paths() {
	[ -b /dev/mapper/mpatha ] &&
		(($(dmsetup status mpatha | awk '{ print gsub(/[0-9]:[0-9]+ A /, "") }') == $1))
}

reads_of() {
	local fields
	read -ra fields <"/sys/block/$(basename "$(readlink -f "$1")")/stat"
	echo "${fields[0]}"
}

stop_multipathd() {
	local map
	[ -e /run/jobs/multipathd.pid ] || return 0
	job_stop multipathd >/dev/null
	for map in /dev/mapper/mpath*; do dmsetup --noudevsync remove --force --retry "${map##*/}"; done
	job_stop udevd >/dev/null
	rm -rf /run/udev /etc/multipath.conf /etc/multipath/* /dev/mapper/mpath*
}
