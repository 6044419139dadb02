#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# targetcli works unchanged, and so does what it saved under ib_srpt.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

WWN=ib.${TARGET_GID_NAME#0x}
ACL=ib.$(port_id 1 | cut -c 3-)

serves() {
	target put "$LIO/srpt/discovery_auth/rdma_cm_port" "$SRP_PORT"
	connect 1
	verified_io "$(disk 1)" "$DISK_512" 4096
}

# create FILE
create() {
	targetcli 'set global auto_save_on_exit=false' \
		"/backstores/block create disk $DISK_512 wwn=00000000-0000-0000-0000-000000000001" \
		"/srpt create $WWN" "/srpt/$WWN/luns create /backstores/block/disk" \
		"/srpt/$WWN/acls create $ACL" "saveconfig $1" >/dev/null
	target grep -q '"fabric": "srpt"' "$1"
}

restores_what_ib_srpt_saved() {
	target modprobe ib_srpt
	create /tmp/kernel.json
	target remove_fabric srpt
	target remove_backstores
	target rmmod ib_srpt

	target load_module strait_srp
	targetcli 'restoreconfig /tmp/kernel.json' 'saveconfig /tmp/restored.json' >/dev/null
	target diff /tmp/kernel.json /tmp/restored.json
	raises stats/commands serves
}

clears_and_creates() {
	targetcli 'clearconfig confirm=true' >/dev/null
	target none "$SESSIONS/*"
	disconnect 1
	create /tmp/strait.json
	serves
}

add_case "a configuration saved under ib_srpt is restored" restores_what_ib_srpt_saved
add_case "targetcli clears it, and makes a new one" clears_and_creates
run_cases
