# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Logs the stock initiators in and out.

initiator_start() {
	link_up "$INITIATOR_IP" "$INITIATOR_IP6"
	modprobe -a sd_mod ib_srp
}

# reload_srp PARAMETER...
reload_srp() {
	modprobe -r ib_srp
	modprobe ib_srp "$@"
	: >/run/srp-changed
}

# The SCSI host, such as host2, that logged in with initiator_ext EXT.
srp_host() {
	local host
	[ -e "/run/srp-host-$1" ] && host=$(<"/run/srp-host-$1") && echo "$host"
}

# disk_of HOST [LUN]
disk_of() {
	local block=(/sys/class/scsi_device/"${1#host}":0:0:"${2:-0}"/device/block/*)
	((${#block[@]})) && [ -b "/dev/${block[0]##*/}" ] && echo "/dev/${block[0]##*/}"
}

# srp_disk EXT [LUN]
srp_disk() {
	await disk_of "$(srp_host "$1")" "${2:-0}"
}

# srp_login EXT [OPTION...]: prints the disk at LUN 0. DEST overrides the target's address.
srp_login() {
	local ext=$1 before=(/sys/class/scsi_host/*) host options
	shift
	printf -v options '%s,' "id_ext=$TARGET_GUID" "ioc_guid=$TARGET_GUID" \
		"dest=${DEST:-$TARGET_IP}:$SRP_PORT" "initiator_ext=$(printf %x "$ext")" "$@"
	put /sys/class/infiniband_srp/srp-rxe0-1/add_target "${options%,}" || return
	for host in /sys/class/scsi_host/*; do
		[[ " ${before[*]} " == *" $host "* ]] || put "/run/srp-host-$ext" "${host##*/}"
	done
	srp_disk "$ext"
}

# srp_transport EXT ATTRIBUTE VALUE
srp_transport() {
	local host
	host=$(srp_host "$1")
	put "/sys/class/srp_remote_ports/port-${host#host}:1/$2" "$3"
}

srp_is_running() {
	local host
	host=$(srp_host "$1")
	[ "$(<"/sys/class/srp_remote_ports/port-${host#host}:1/state")" = running ]
}

# Until its removal has ended, ib_srp refuses a new login with the same IDs.
srp_is_idle() {
	! grep -qs srp_remove_work /proc/[0-9]*/stack
}

srp_logout() {
	local host
	host=$(srp_host "$1")
	srp_transport "$1" delete 1
	await test ! -e "/sys/class/scsi_host/$host"
	await srp_is_idle
	rm "/run/srp-host-$1"
}

# probe STEP...: see tests/probe/main.cpp.
probe() {
	srp-probe "$TARGET_IP" "$SRP_PORT" "$TARGET_GUID" "$INITIATOR_GUID" "$@"
}

iscsi_hosts() {
	local hosts=(/sys/class/iscsi_host/*)
	((${#hosts[@]})) && echo "${hosts[0]##*/}"
}

# iscsi_login IQN: over TCP. Prints the disk at LUN 0.
iscsi_login() {
	modprobe iscsi_tcp
	put /etc/iscsi/initiatorname.iscsi "InitiatorName=$1"
	job_start iscsid iscsid --foreground
	await iscsiadm -m node -o new -T "$TARGET_IQN" -p "$TARGET_IP:3260" >/dev/null
	await iscsiadm -m node -T "$TARGET_IQN" --login >/dev/null
	await disk_of "$(iscsi_hosts)"
}

# Back to the state after boot.
reset_guest() {
	local port
	! mountpoint -q /mnt || umount /mnt
	! iscsi_hosts >/dev/null || iscsiadm -m node --logout >/dev/null
	stop_jobs
	for port in /sys/class/srp_remote_ports/*; do put "$port/delete" 1; done
	await none '/sys/class/srp_host/*'
	await srp_is_idle
	[ ! -e /run/srp-changed ] || await reload_srp
	rm -rf /run/srp-* /tmp/*
}
