#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# `make test-hosts`, by ssh, against two guests that have none of the lab's names, and that have
# things to lose. The lab's own agents set them up, and look on. STRAIT_HOSTS_TEST chooses the tests.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

needs_soft_roce 'it boots guests of its own'

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh

WORK=$(mktemp -d)
SELECTION=${STRAIT_HOSTS_TEST:-faults/lifecycle data/backstores@srp express/commands@iser-ny
	express/reservations@srp srp/observability srp/targetcli ctl/export adapter/priority@iser-yy}

cat >"$WORK/hosts.conf" <<-SETTINGS
	[target]
	reach = ssh -F $WORK/ssh -p 2201 127.0.0.1
	project = /opt/my strait
	device = roce_t
	address = 203.0.113.7
	address6 = 2001:DB8:7:0::7
	scratch_512 = /dev/scratch
	scratch_4096 = /dev/vdf
	scratch_spare = /dev/vde

	[initiator]
	reach = ssh -F $WORK/ssh -p 2202 127.0.0.1
	project = /mnt/strait
	device = roce_i
	address = 203.0.113.8
	address6 = 2001:db8:7::8
SETTINGS

# qemu_options ROLE SSH_PORT: an interface for ssh that reaches nothing else, and a /dev/sda.
qemu_options() {
	head -c 4M /dev/urandom >"$WORK/$1.sda"
	echo "-netdev user,id=ssh,restrict=on,hostfwd=tcp:127.0.0.1:$2-:22" \
		'-device virtio-net-pci,netdev=ssh,romfile=,addr=0x18 -device virtio-scsi-pci,addr=0x19' \
		"-drive file=$WORK/$1.sda,format=raw,if=none,id=sda -device scsi-hd,drive=sda"
}

boot() {
	local disks
	disks=$(for disk in 4:512 5:4096 6:512; do LAB_RUN=$WORK scratch_disk "${disk%:*}" "${disk#*:}"; done | xargs)
	truncate -s 320M "$WORK"/disk?
	read -ra TARGET_QEMU_OPTIONS <<<"$(qemu_options target 2201) $disks"
	read -ra INITIATOR_QEMU_OPTIONS <<<"$(qemu_options initiator 2202)"
	start_guests "$LAB_SERIES"
}

# rename ROLE DEVICE HOST_NUMBER PROJECT
rename() {
	"$1" eval "remove_adapter; ip address flush dev eth0; ip link set eth0 down
		ip link set eth0 name storage address 02:aa:00:00:07:0$3 up
		ip address add 203.0.113.$3/24 dev storage; ip address add 2001:db8:7::$3/64 dev storage nodad
		rdma link add $2 type rxe netdev storage
		mkdir -p '$4'; mount --move /src '$4'; hostname host$3"
}

start_ssh() {
	"$1" eval "ip address add 10.0.2.15/24 dev eth1; ip link set eth1 up; mkdir -p /root/.ssh
		put_lines /root/.ssh/authorized_keys '$(<"$WORK/key.pub")'
		dropbearkey -t ed25519 -f /root/key >/dev/null 2>&1
		job_start ssh dropbear -F -E -s -r /root/key -p 10.0.2.15:22; await job_printed ssh 'Not backgrounding'"
}

# Where reset_guest would look, in the lab.
OWN_FILES=(/tmp/mine /dev/shm/mine /etc/strait/strait.toml /var/lib/strait/history /run/strait/managed
	/etc/{target,rtslib-fb-target}/saveconfig.json /{etc/target,var/target,etc/rtslib-fb-target}/pr/aptpl_plain
	/{etc,var/lib}/iscsi/nodes/mine /etc/iscsi/initiatorname.iscsi /etc/machine-id)

add_belongings() {
	"$1" eval "for file in ${OWN_FILES[*]}; do mkdir -p \${file%/*}; put \$file mine; done
		modprobe -a virtio_scsi sd_mod; await test -b /dev/sda; map_device mine '0 2048 linear /dev/sda 0'
		mark_log mine"
}

# belongings ROLE
belongings() {
	"$1" eval "cksum ${OWN_FILES[*]}; dd if=/dev/sda bs=1M iflag=direct status=none | cksum
		dmsetup table; dmesg | grep -c 'selftests: mine'; cat /sys/kernel/config/target/dbroot 2>/dev/null || true
		find /tmp /dev/shm /etc/{strait,iscsi,*target} /var/lib/{strait,iscsi} /var/target /run/strait* \
			/sys/kernel/tracing/instances/ -maxdepth 2 | sort; ls /root /etc /var/lib"
}

setup() {
	local role
	ssh-keygen -q -t ed25519 -N '' -f "$WORK/key"
	printf '%s\n' "IdentityFile $WORK/key" "UserKnownHostsFile $WORK/known" 'StrictHostKeyChecking no' \
		'BatchMode yes' 'LogLevel error' >"$WORK/ssh"
	rename target roce_t 7 '/opt/my strait'
	rename initiator roce_i 8 /mnt/strait
	target ln -s vdg /dev/scratch
	for role in target initiator; do
		start_ssh "$role"
		add_belongings "$role"
		belongings "$role" >"$WORK/$role.before"
	done
}

# on_hosts TESTS [SED_SCRIPT]: with the settings changed like that.
on_hosts() {
	sed -E "${2:-}" "$WORK/hosts.conf" >"$WORK/edited.conf"
	env -i "PATH=$PATH" make --no-print-directory test-hosts "HOSTS=$WORK/edited.conf" "TEST=$1"
}

# refused MESSAGE [SED_SCRIPT]
refused() {
	complains "$1" on_hosts faults/lifecycle@srp "${2:-}"
}

wrong_settings() {
	refused 'there is no RDMA device rxe0; it has: roce_t' s/roce_t/rxe0/
	refused 'the project is not in /src' 's,/opt/.*,/src,'
	refused 'no interface has the address 203.0.113.9' 's/113.7/113.9/'
	refused 'Connection refused' s/2201/2203/
	refused 'scratch_4096 (/dev/vdb) has blocks of 512 bytes' s/vdf/vdb/
	refused '/dev/vdg is named as two of the scratch disks' s/vde/vdg/
}

wrong_disks() {
	refused 'scratch_512 (/dev/vda) is mounted, on /' s,/dev/scratch,/dev/vda,
	refused 'scratch_512 (/dev/sda) is in use' s,/dev/scratch,/dev/sda,
	target job_start reader eval 'exec sleep infinity </dev/vdb'
	refused 'has it open' s,/dev/scratch,/dev/vdb,
	target job_stop reader >/dev/null
	target mkfs.ext4 -qF -E nodiscard /dev/vdb 4M >/dev/null
	refused 'scratch_512 (/dev/vdb) holds data (ext4)' s,/dev/scratch,/dev/vdb,
	target e2fsck -fn /dev/vdb >/dev/null 2>&1
}

has_configuration() {
	target backstore rd_mcp mine rd_pages=16
	refused 'it has a LIO configuration'
	expect 1 target get "$LIO/core/rd_mcp_0/mine/enable"
	target remove_backstores
}

# The initiator's session is with a target of its own.
has_session() {
	local node=(iscsiadm -m node -T "$TARGET_IQN" -p 127.0.0.1)
	initiator eval "mount -t tmpfs own /etc/iscsi; mount -t tmpfs own /var/lib/iscsi; : >/etc/iscsi/iscsid.conf
		modprobe iscsi_target_mod; mkdir -p $ISCSI_TPG/np/127.0.0.1:$ISCSI_PORT
		put $ISCSI_TPG/attrib/authentication 0; put $ISCSI_TPG/attrib/generate_node_acls 1; put $ISCSI_TPG/enable 1
		start_iscsid; ${node[*]} -o new; ${node[*]} --login" >/dev/null
	refused 'it has an iSCSI or SRP session'
	initiator "${node[@]}" --logout >/dev/null
	refused 'the tests need an iscsid of their own'
	initiator eval "kill -KILL \$(</run/jobs/iscsid.pid); job_stop iscsid; umount /etc/iscsi /var/lib/iscsi
		rmdir $ISCSI_TPG/np/* $ISCSI_TPG ${ISCSI_TPG%/*} $LIO/iscsi; await rmmod iscsi_target_mod target_core_mod" >/dev/null
}

selection() {
	on_hosts "$SELECTION" 's/$/\r/' 2>&1 | tee "$WORK/report"
	[ -n "${STRAIT_HOSTS_TEST:-}" ] || grep -q '^ok .* adapter/priority.* # SKIP needs the lab: ' "$WORK/report"
}

nothing_is_lost() {
	local role
	for role in target initiator; do diff "$WORK/$role.before" <(belongings "$role"); done
	target eval "none '$LIO/core/*_[0-9]*' && none '/sys/module/strait*'"
}

step "building what hosts need" alone make test-programs "RELEASE=$(<"/lab/$LAB_SERIES")" \
	"CMAKE_FLAGS=$(cmake_flags "$LAB_SERIES")"
LAB_LOGS+=/hosts
trap stop_guests EXIT
boot

add_case "a wrong setting is named" wrong_settings
add_case "a disk that is mounted, in use or holds data is refused" wrong_disks
add_case "so is a target that has a configuration" has_configuration
add_case "and an initiator that has a session" has_session
add_case "the selftests pass, or say why they need the lab" selection
add_case "the hosts have all that they had, and nothing more" nothing_is_lost
run_cases setup
