# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Sets the target guest up through configfs, and takes it apart again.

target_start() {
	mkdir -p /etc/strait /var/lib/strait {/var/target,/etc/target,/etc/rtslib-fb-target}/{pr,alua}
	modprobe -a target_core_mod target_core_iblock target_core_file
	IDLE_RESOURCES=$(rdma_resources)
}

# load_module NAME PARAMETER...
load_module() {
	[[ $1 != @(ib_srpt|ib_isert) ]] || ! on_lab_infiniband || stop_bouncing
	modprobe -d "$HOST_BUILD/$(</proc/sys/kernel/osrelease)/root" "$@" || return
	[[ $1 == -a || -e /sys/module/$1 ]] || broken "modprobe.d has put another module in the place of $1"
}

# setting NAME VALUE: a parameter of the core.
setting() {
	put "/sys/module/strait/parameters/$1" "$2"
}

# impose CONDITION...: on whatever is loaded and set up from now on; see testing.md.
impose() {
	local condition
	mkdir -p /run/modprobe.d
	for condition; do
		case $condition in
		mlx4 | mlx5) on_lab_infiniband || { put /run/profile "$condition" && add_adapter; } ;;
		latency | throughput) put /run/modprobe.d/preset.conf "options strait preset=$condition" ;;
		narrow) put /run/modprobe.d/narrow.conf 'options strait max_send_queue=8' ;;
		srq) : >/run/use_srq ;;
		ib | control | long | volume | ramdisk | file | direct) ;;
		*) echo "there is no condition '$condition'" >&2 && return 1 ;;
		esac
	done
}

# begin_test CONDITION...
begin_test() {
	forget_log
	# targetcli moves it.
	in_lab || put "$LIO/dbroot" "$LIO_DATABASE"
	impose "$@"
}

# Nothing may be using the adapter.
lift_conditions() {
	rm -f /run/{profile,use_srq} /run/modprobe.d/*
	[[ -e /sys/module/strait_test_adapter || -e /run/no_bounce ]] || return 0
	rm -f /run/no_bounce
	remove_adapter
	unload_modules strait_test_adapter
	add_adapter
}

# The configfs folder of the backstore NAME.
store() {
	echo "$LIO"/core/*/"$1"
}

# load_debug_disk PARAMETER...: prints scsi_debug's disk, which has whichever name was free.
load_debug_disk() {
	modprobe sd_mod
	modprobe scsi_debug "$@"
	await debug_disk
}

debug_disk() {
	local block=(/sys/bus/pseudo/drivers/scsi_debug/adapter*/host*/target*/*/block/*)
	((${#block[@]})) && [ -b "/dev/${block[0]##*/}" ] && echo "/dev/${block[0]##*/}"
}

# whole_disk DEVICE: the folder in sysfs of the disk that it is, or is a partition of.
whole_disk() {
	local folder=/sys/class/block/${1##*/}
	[ ! -e "$folder/partition" ] || folder+=/..
	echo "$folder"
}

# require_scratch PATH: a file in the tests' folders, a scratch disk, or a disk that they have made.
require_scratch() {
	local disk
	[[ -b $1 || $1 != @(/tmp|"$MNT")/* || $1 == *..* ]] || return 0
	[[ $1 != /dev/mapper/* || ! -e /run/mapped/${1##*/} ]] || return 0
	for disk in "$DISK_512" "$DISK_4096" "$DISK_SPARE" /dev/nullb*; do [ ! "$1" -ef "$disk" ] || return 0; done
	[ ! "$1" -ef "$(debug_disk || true)" ] || return 0
	! in_lab || [[ $1 != /dev/nbd* ]] || return 0
	broken "$1 is not named as scratch"
}

# backstore HBA NAME CONTROL [ATTRIBUTE=VALUE...]
backstore() {
	local directory=$LIO/core/$1_0/$2 attribute
	[[ ! $3 =~ (udev_path|fd_dev_name)=([^,]*) ]] || require_scratch "${BASH_REMATCH[2]}" || return
	mkdir -p "$directory"
	put "$directory/control" "$3"
	put "$directory/enable" 1
	put "$directory/wwn/vpd_unit_serial" "$2"
	for attribute in "${@:4}"; do put "$directory/attrib/${attribute%=*}" "${attribute#*=}"; done
}

# iblock NAME DEVICE [ATTRIBUTE=VALUE...]
iblock() {
	backstore iblock "$1" "udev_path=$2" "${@:3}"
}

# A disk that can be stalled and broken at will. mapped_disk NAME DEVICE [SECTORS]
mapped_disk() {
	require_scratch "$2" && map_device "$1" "0 ${3:-131072} linear $2 0"
}

stall() {
	on_mapped "$1" suspend --noflush --nolockfs
}

resume() {
	on_mapped "$1" resume
}

# remap NAME TABLE
remap() {
	on_mapped "$1" reload --table "$2"
	resume "$1"
}

# new_filesystem TYPE DEVICE: mounted at MNT.
new_filesystem() {
	require_scratch "$2" || return
	if [ "$1" = xfs ]; then mkfs.xfs -qfK "$2"; else "mkfs.$1" -qF -E nodiscard "$2"; fi && mount "$2" "$MNT"
}

# srp_target [TPG]: listens, with whichever driver is loaded.
srp_target() {
	local tpg=${1:-$SRP_TPG}
	mkdir -p "$tpg"
	put "$LIO/srpt/discovery_auth/rdma_cm_port" "$SRP_PORT"
	[ ! -e /run/use_srq ] || put "$tpg/attrib/use_srq" 1
	put "$tpg/enable" 1
}

# iscsi_target [KEY=VALUE...]: over TCP. TPG overrides the portal group, and PORTAL its address.
iscsi_target() {
	local tpg=${TPG:-$ISCSI_TPG} key
	modprobe iscsi_target_mod
	mkdir -p "$tpg/np/${PORTAL:-$TARGET_IP:$ISCSI_PORT}"
	for key; do put "$tpg/param/${key%=*}" "${key#*=}"; done
	put "$tpg/attrib/authentication" 0
	[ "$(<"$tpg/enable")" = 1 ] || put "$tpg/enable" 1
}

# The same with iSER too, by whichever driver is loaded.
iser_target() {
	iscsi_target "$@"
	put "${TPG:-$ISCSI_TPG}/np/${PORTAL:-$TARGET_IP:$ISCSI_PORT}/iser" 1
}

start_dbus() {
	[ -e /run/jobs/dbus.pid ] && return
	rm -f /run/dbus/system_bus_socket
	job_start dbus dbus-daemon --system --nofork --nopidfile
	await test -S /run/dbus/system_bus_socket
}

# add_lun TPG NUMBER BACKSTORE
add_lun() {
	mkdir "$1/lun/lun_$2"
	ln -s "$LIO"/core/*/"$3" "$1/lun/lun_$2/store"
}

# map_lun TPG ACL NUMBER
map_lun() {
	mkdir -p "$1/acls/$2/lun_$3"
	ln -s "$1/lun/lun_$3" "$1/acls/$2/lun_$3/lun"
}

# unmap_lun TPG ACL NUMBER
unmap_lun() {
	remove_links "$1/acls/$2/lun_$3"/*
	rmdir "$1/acls/$2/lun_$3"
}

# allow TPG ACL...: with every LUN.
allow() {
	local tpg=$1 acl lun
	for acl in "${@:2}"; do
		mkdir "$tpg/acls/$acl"
		for lun in "$tpg"/lun/lun_*; do map_lun "$tpg" "$acl" "${lun##*_}"; done
	done
}

remove_links() {
	local path links=()
	for path; do [ ! -L "$path" ] || links+=("$path"); done
	((${#links[@]} == 0)) || rm "${links[@]}"
}

remove_folders() {
	local path folders=()
	for path; do [ ! -d "$path" ] || folders+=("$path"); done
	((${#folders[@]} == 0)) || rmdir "${folders[@]}"
}

# remove_acl TPG ACL
remove_acl() {
	remove_links "$1/acls/$2"/lun_*/*
	remove_folders "$1/acls/$2"/lun_* "$1/acls/$2"
}

remove_tpg() {
	remove_links "$1"/acls/*/lun_*/* "$1"/lun/*/*
	remove_folders "$1"/acls/*/lun_* "$1"/acls/* "$1"/lun/* "$1"/np/* "$1"
}

remove_fabric() {
	local fabric=$LIO/$1 tpg
	for tpg in "$fabric"/*/*/acls; do remove_tpg "${tpg%/acls}"; done
	for tpg in "$fabric"/*/fabric_statistics; do rmdir "${tpg%/*}"; done
	remove_folders "$fabric"
}

remove_backstores() {
	local enable group
	for enable in "$LIO"/core/*/*/enable; do
		for group in "${enable%/*}"/alua/*; do
			[ "${group##*/}" = default_tg_pt_gp ] || rmdir "$group"
		done
		rmdir "${enable%/*}"
	done
	remove_folders "$LIO"/core/*_[0-9]*
}

forget_history() {
	empty_folders /var/lib/strait
}

# All that straitctl, targetcli and LIO have saved.
forget_configuration() {
	rm -rf /run/strait /etc/{target,rtslib-fb-target}/saveconfig.*
	empty_folders /{etc,var/lib}/strait {/var/target,/etc/target,/etc/rtslib-fb-target}/{pr,alua}
}

# Lets stalled I/O end, so that neither guest is left waiting for it.
resume_all() {
	local name
	for name in /run/mapped/*; do resume "${name##*/}"; done
	[ ! -e /sys/module/scsi_debug ] || put /sys/bus/pseudo/drivers/scsi_debug/every_nth 0
}

# As in "qp 1 cm_id 0".
rdma_resources() {
	[[ $(rdma resource show "$RDMA_DEVICE") =~ qp\ [0-9]+\ cm_id\ [0-9]+ ]] && echo "${BASH_REMATCH[0]}"
}

# has_queue_pairs COUNT: more than before the tests.
has_queue_pairs() {
	local idle
	read -r _ idle _ <<<"$IDLE_RESOURCES"
	[[ $(rdma_resources) == "qp $((idle + $1)) "* ]]
}

# Back to the state after boot. Fails if anything was left behind.
reset_guest() {
	local name
	! in_lab || restore_link
	! on_lab_infiniband || restore_fabric
	stop_jobs
	unload_modules strait_test_starve strait_test_late_wakeup
	remove_fabric srpt
	remove_fabric iscsi
	remove_backstores
	! mountpoint -q "$MNT" || await umount "$MNT"
	await unload_modules strait_srp strait_iser strait ib_srpt ib_isert iscsi_target_mod
	for name in /run/mapped/*; do await unmap_device "${name##*/}"; done
	await unload_modules scsi_debug null_blk
	rm -rf /tmp/* /dev/shm/*
	forget_configuration
	if in_lab; then
		[ ! -e /sys/devices/system/cpu/cpu1/online ] || put /sys/devices/system/cpu/cpu1/online 1
		remove_impairment
		add_adapter
	fi
	[ "$(rdma_resources)" != "$IDLE_RESOURCES" ] || return 0
	echo "RDMA resources were left behind: $(rdma resource show "$RDMA_DEVICE")" >&2
	return 1
}
