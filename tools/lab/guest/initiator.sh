# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Logs the stock initiators in and out.

HUGE_PAGES=/sys/kernel/mm/transparent_hugepage/enabled

initiator_start() {
	modprobe -a sd_mod ib_srp
	IDLE_CONTEXTS=$(rdma resource show ctx dev "$RDMA_DEVICE")
}

# reload_initiator MODULE PARAMETER...: until reset_guest.
reload_initiator() {
	await unload_modules "$1" 2>/dev/null
	modprobe "$@"
	: >"/run/changed-$1"
}

# without_huge_pages COMMAND...: for a program whose buffers for SG_IO are not aligned to a page;
# see known-faults.md. A host of your own keeps its setting.
without_huge_pages() {
	local status=0
	if in_lab && grep -qsF '[always]' $HUGE_PAGES; then
		: >/run/no-huge-pages
		put $HUGE_PAGES madvise
	fi
	"$@" || status=$?
	restore_huge_pages
	return $status
}

restore_huge_pages() {
	[ -e /run/no-huge-pages ] || return 0
	put $HUGE_PAGES always
	rm -f /run/no-huge-pages
}

# host_of srp|iser|tcp INITIATOR: its SCSI host, such as host2.
host_of() {
	get "/run/host-$1-$2"
}

# await_disks HOST: until each has had its partitions read, which would upset the counters.
# Binding a disk to its driver fails, but only once the binding that is under way has ended.
await_disks() {
	local device
	put "/sys/class/scsi_host/$1/scan" '- - -'
	for device in /sys/class/scsi_device/"${1#host}":*; do
		put /sys/bus/scsi/drivers/sd/bind "${device##*/}" 2>/dev/null || true
	done
	[ ! -S /run/udev/control ] || udevadm settle
}

# imported_disks: the folders in sysfs of the disks that have come by SRP or iSCSI, and of no others.
imported_disks() {
	local host block
	for host in /sys/class/{srp,iscsi}_host/host*; do
		for block in /sys/class/scsi_device/"${host##*host}":*/device/block/*; do echo "$block"; done
	done
}

# Prints the first of them as a device.
imported_disk() {
	local disks
	disks=$(imported_disks) disks=${disks%%$'\n'*}
	[ -n "$disks" ] && echo "/dev/${disks##*/}"
}

# note_host TRANSPORT INITIATOR COMMAND...: remembers the SCSI host that COMMAND adds.
note_host() {
	local before=(/sys/class/scsi_host/*) host
	"${@:3}" || return
	for host in /sys/class/scsi_host/*; do
		[[ " ${before[*]} " == *" $host "* ]] || put "/run/host-$1-$2" "${host##*/}"
	done
	await_disks "$(host_of "$1" "$2")"
}

# disk_of HOST [LUN]
disk_of() {
	local block=(/sys/class/scsi_device/"${1#host}":0:0:"${2:-0}"/device/block/*)
	((${#block[@]})) && [ -b "/dev/${block[0]##*/}" ] && echo "/dev/${block[0]##*/}"
}

# disk TRANSPORT INITIATOR [LUN]
disk() {
	await disk_of "$(host_of "$1" "$2")" "${3:-0}"
}

# srp_login EXT [OPTION...]: prints the disk at LUN 0. DEST overrides the target's address.
srp_login() {
	srp_add_target "$1" "dest=${DEST:-$TARGET_IP}:$SRP_PORT" "${@:2}"
}

# The same by IB CM.
srp_login_by_path() {
	srp_add_target "$1" "dgid=$TARGET_GID" pkey=ffff "service_id=$TARGET_GUID" "${@:2}"
}

srp_add_target() {
	local ext=$1 options
	shift
	printf -v options '%s,' "id_ext=$TARGET_GUID" "ioc_guid=$TARGET_GUID" "initiator_ext=$(printf %x "$ext")" "$@"
	note_host srp "$ext" put "/sys/class/infiniband_srp/srp-$RDMA_DEVICE-$RDMA_PORT/add_target" \
		"${options%,}" && disk srp "$ext"
}

# srp_port_of EXT: the folder of its remote port.
srp_port_of() {
	local host
	host=$(host_of srp "$1") || return
	echo "/sys/class/srp_remote_ports/port-${host#host}:1"
}

# srp_transport EXT ATTRIBUTE VALUE
srp_transport() {
	local port
	port=$(srp_port_of "$1") || return
	put "$port/$2" "$3"
}

srp_is_up() {
	[ "$(<"$(srp_port_of "$1")/state")" = running ]
}

# srp_has_tried_again EXT: since its connection broke. Its state would not tell, for that is still
# "running" until it notices. Nor would Debian 13's sg_turs, which succeeds without sending anything.
srp_has_tried_again() {
	(($(get "$(srp_port_of "$1")/failed_reconnects") > 0)) ||
		prints good scsi-tool "$(disk_of "$(host_of srp "$1")")" send,cdb=000000000000 2>/dev/null
}

# Until its removal has ended, ib_srp refuses a new login with the same IDs.
srp_is_idle() {
	! grep -qs srp_remove_work /proc/[0-9]*/stack
}

srp_logout() {
	local host
	host=$(host_of srp "$1")
	srp_transport "$1" delete 1
	await test ! -e "/sys/class/scsi_host/$host"
	await srp_is_idle
}

# srp_probe STEP... and iser_probe: see tests/probe/main.cpp.
srp_probe() {
	rdma-probe srp "$TARGET_IP" "$SRP_PORT" "$TARGET_GUID" "$INITIATOR_GUID" "$@"
}

iser_probe() {
	rdma-probe iser "$TARGET_IP" "$ISCSI_PORT" "$TARGET_IQN" "$(iqn_of '')" "$@"
}

# ib_step STEP...: see tests/modules/ib_initiator.c.
ib_step() {
	[ -e /sys/module/strait_test_ib ] ||
		load_test_module ib "source=$INITIATOR_IP6" "target=$TARGET_IP6" "target_mac=$TARGET_MAC"
	put /sys/module/strait_test_ib/parameters/step "$*"
	get /sys/module/strait_test_ib/parameters/step
}

# The machine's own name is that of initiator 0.
start_iscsid() {
	[ ! -e /run/jobs/iscsid.pid ] || return 0
	modprobe -a ib_iser iscsi_tcp
	put /etc/iscsi/initiatorname.iscsi "InitiatorName=$(iqn_of 0)"
	# If it ends by itself, it kills its whole process group.
	job_start iscsid setsid iscsid --foreground
	await grep -q ISCSIADM /proc/net/unix
}

# iscsi_iface iser|tcp INITIATOR: makes the interface of that name, such as iser1.
iscsi_iface() {
	start_iscsid
	mkdir -p /var/lib/iscsi/ifaces
	printf '%s\n' "iface.iscsi_ifacename = $1$2" "iface.transport_name = $1" \
		"iface.initiatorname = $(iqn_of "$2")" >"/var/lib/iscsi/ifaces/$1$2"
	# Older releases of open-iscsi keep their records in /etc.
	in_lab || cp -r /var/lib/iscsi/ifaces /etc/iscsi
}

# login_to_node ISCSIADM_COMMAND...: once more if, and only if, the stock initiator has lost a race
# with itself between two login requests; see known-faults.md.
login_to_node() {
	local status=0
	mark_log login
	"$@" --login || status=$?
	[[ $status != 0 && $(log_since login) == *'Login/Text in progress'* ]] || return $status
	"$@" --login
}

# iscsi_login iser|tcp INITIATOR [SETTING=VALUE...]: prints the disk at LUN 0. The settings are
# those below "node.". IQN and PORTAL override the target and its address.
iscsi_login() {
	local node=(iscsiadm -m node -T "${IQN:-$TARGET_IQN}" -p "${PORTAL:-$TARGET_IP:$ISCSI_PORT}"
		-I "$1$2") setting settings=()
	iscsi_iface "$1" "$2"
	for setting in session.initial_login_retry_max=1 "${@:3}"; do
		settings+=(-n "node.${setting%%=*}" -v "${setting#*=}")
	done
	"${node[@]}" -o new >/dev/null
	"${node[@]}" -o update "${settings[@]}"
	note_host "$1" "$2" login_to_node "${node[@]}" >/dev/null && disk "$1" "$2"
}

# iscsi_session TRANSPORT INITIATOR: its folder in sysfs.
iscsi_session() {
	echo "/sys/class/scsi_host/$(host_of "$1" "$2")"/device/session*/iscsi_session/session*
}

iscsi_is_logged_in() {
	[ "$(<"$(iscsi_session "$1" "$2")/state")" = LOGGED_IN ]
}

iser_is_up() {
	iscsi_is_logged_in iser "$1"
}

iscsi_logout() {
	local session
	session=$(iscsi_session "$1" "$2")
	iscsiadm -m session -r "${session##*/session}" --logout >/dev/null
}

# iser_discover INITIATOR [PORTAL]
iser_discover() {
	iscsi_iface iser "$1"
	iscsiadm -m discovery -t sendtargets -p "${2:-$TARGET_IP:$ISCSI_PORT}" -I "iser$1" \
		-o nonpersistent
}

# Scans for new LUNs, and prints for each old and new one its address, and what the target says
# now: "gone", or else rw or ro, the first line of its data, and a digest of its WWN and size.
view_luns() {
	local host device answers name ready=send,cdb=000000000000
	for host in /run/host-*; do await_disks "$(<"$host")"; done
	for device in $(imported_disks); do
		mapfile -t answers < <(scsi-tool "/dev/${device##*/}" $ready $ready $ready \
			send,cdb=120183001800,in=24,save=/tmp/wwn send,cdb=25000000000000000000,in=8,save=/tmp/size \
			send,cdb=28000000000000000100,in=512,save=/tmp/data send,cdb=2a000000000100000100,out=/tmp/data)
		device=${device%/device/*}
		read -r name </tmp/data || true
		case "${answers[*]:3}" in
		'good good good good') echo "${device##*/} rw $name $(cat /tmp/{wwn,size} | cksum)" ;;
		'good good good check 7/27/00') echo "${device##*/} ro $name $(cat /tmp/{wwn,size} | cksum)" ;;
		*'check 5/25/00') echo "${device##*/} gone" ;;
		*) echo "${device##*/}: ${answers[*]}" >&2 && return 1 ;;
		esac
	done
}

no_program_uses_rdma() {
	local contexts
	contexts=$(rdma resource show ctx dev "$RDMA_DEVICE") && [ "$contexts" = "$IDLE_CONTEXTS" ]
}

# Back to the state after boot.
reset_guest() {
	local port file
	! in_lab || restore_link
	! on_lab_infiniband || restore_fabric
	[ ! -e /run/jobs/reconnect.pid ] || job_stop reconnect >/dev/null
	! in_lab || stop_multipathd
	! mountpoint -q "$MNT" || umount "$MNT"
	for file in /run/mapped/*; do unmap_device "${file##*/}" --force; done
	none '/sys/class/iscsi_session/*' || timeout 60 iscsiadm -m session --logout >/dev/null
	# Just after a logout, iscsid can miss a SIGTERM.
	[ ! -e /run/jobs/iscsid.pid ] || kill -KILL "$(</run/jobs/iscsid.pid)"
	stop_jobs
	restore_huge_pages
	await no_program_uses_rdma
	unload_modules strait_test_ib
	for port in /sys/class/srp_remote_ports/*; do put "$port/delete" 1; done
	await none '/sys/class/srp_host/*'
	await srp_is_idle
	for file in /run/changed-*; do reload_initiator "${file#*-}"; done
	# It would take every later disk, and send commands of its own.
	! in_lab || { await unload_modules scsi_dh_alua && remove_impairment && rm -rf /etc/strait; }
	rm -rf /run/{host,changed}-* /run/strait /tmp/* /var/lib/iscsi/* /etc/iscsi/{ifaces,nodes,send_targets}
}
