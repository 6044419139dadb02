#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shipped units, on an initiator that boots with systemd.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

# shellcheck source=tools/lab/guests.sh
. tools/lab/guests.sh
# shellcheck source=tools/lab/installed.sh
. tools/lab/installed.sh

WORK=/src/build/lab/reboot
export REMOTE_TIMEOUT=600

make_disk() {
	make_installed_tree "$LAB_SERIES" "$WORK/tree" /dev/null
	DESTDIR=$WORK/tree cmake --install build/lab/userspace --component tools
	echo "InitiatorName=$IQN" >"$WORK/tree/etc/iscsi/initiatorname.iscsi"
	make_installed_image "$WORK/tree" "$WORK/disk"
}

connected() {
	target put /tmp/secret sesame-sesame
	initiator put /root/secret sesame-sesame
	ctl export "$DISK_512" --srp --allow "$PORT_ID"
	ctl export "$DISK_SPARE" --iser --target "$TARGET_IQN" --allow "$IQN" --chap-user me --chap-secret-file /tmp/secret
	says '' initiator straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" --persist
	says '' initiator straitctl connect "$TARGET_IP" --iser --chap-user me --chap-secret-file /root/secret --persist
	initiator rm /root/secret
	paths wwid >"$WORK/before"
	expect 2 wc -w <"$WORK/before"
}

rebooted() {
	local disks
	initiator put /etc/address-delay 15
	initiator systemd-run --quiet --on-active=1 systemctl reboot
	until grep -q 'reboot: Restarting' "$LAB_LOGS/initiator.log"; do sleep 1; done
	initiator true
	eventually "$(<"$WORK/before")" paths wwid
	read -ra disks <<<"$(paths device)"
	verified_io "${disks[0]}" "$DISK_512" 4096
	verified_io "${disks[1]}" "$DISK_SPARE" 4096
}

timer_writes_metrics() {
	initiator systemctl enable --quiet --now strait-metrics.timer
	initiator await grep -sqx 'strait_loaded 0' /var/lib/prometheus/node-exporter/strait.prom
	initiator rm /var/lib/prometheus/node-exporter/strait.prom
	initiator await test -e /var/lib/prometheus/node-exporter/strait.prom
	says '<resource-agent' initiator /usr/local/lib/ocf/resource.d/strait/Target meta-data
}

rm -rf "$WORK"
mkdir -p "$WORK"
step "making the initiator's disk" make_disk
LAB_LOGS=$LAB_LOGS/reboot
trap 'stop_guests; rm -rf "$WORK"' EXIT
INITIATOR_IMAGE=$WORK/disk start_guests "$LAB_SERIES"

add_case "it connects over both protocols" connected
add_case "after a reboot with its address 15 s late, it has both disks" rebooted
add_case "the timer writes the metrics again and again" timer_writes_metrics
run_cases
