#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# targetcli's enable_iser works, so does what it saved under ib_isert, and that stays out.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

serves() {
	connect 1 session.auth.{authmethod=CHAP,username=someone,password=a-long-enough-secret}
	raises stats/express verified_io "$(disk 1)" "$DISK_512" 4096
	disconnect 1
	target test ! -e /sys/module/ib_isert
}

# create FILE
create() {
	local tpg=/iscsi/$TARGET_IQN/tpg1
	targetcli 'set global auto_save_on_exit=false auto_add_default_portal=false' \
		"/backstores/block create disk $DISK_512 wwn=00000000-0000-0000-0000-000000000001" \
		"/iscsi create $TARGET_IQN" "$tpg/portals create 0.0.0.0" \
		"$tpg/portals/0.0.0.0:3260 enable_iser true" "$tpg/luns create /backstores/block/disk" \
		"$tpg/acls create $(acl 1)" "$tpg set attribute authentication=1" \
		"$tpg/acls/$(acl 1) set auth userid=someone password=a-long-enough-secret" \
		"saveconfig $1" >/dev/null
	target grep -q '"iser": true' "$1"
}

restores_what_ib_isert_saved() {
	create /tmp/kernel.json
	refuses target load_module strait_iser
	expect_log "run 'modprobe -r ib_isert'"
	target remove_fabric iscsi
	target remove_backstores
	target await rmmod ib_isert

	target load_module strait_iser debug_level=0 sg_tablesize=256
	targetcli 'restoreconfig /tmp/kernel.json' 'saveconfig /tmp/restored.json' >/dev/null
	target diff /tmp/kernel.json /tmp/restored.json
	expect_log 'ib_isert was not loaded, because strait_iser is in its place'
	serves
}

creates() {
	target remove_fabric iscsi
	target remove_backstores
	create /tmp/strait.json
	serves
}

add_case "a configuration saved under ib_isert is restored" restores_what_ib_isert_saved
add_case "targetcli makes a new one" creates
run_cases
