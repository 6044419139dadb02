#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Whichever change to configfs fails, all of configfs is then as it was, even what no file can say.
# The usual run fails every fifth, and the long one each.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

GONE=iqn.2026-01.org.example:gone

# table NAME SIZE TARGET LUN INITIATOR
table() {
	printf '%s\n' "[disks.$1]" 'type = "file"' "path = \"/tmp/$1\"" "size = \"$2\"" \
		"exports = { target = \"$3\", lun = $4, allow = \"$5\" }"
}

by_hand() {
	local kept gone tpg=$LIO/iscsi/$GONE/tpgt_1
	kept=$(target store kept) gone=$(target store gone)
	target mkdir "$kept/alua/remote"
	target put "$kept/alua/remote/tg_pt_gp_id" 17
	target put "$kept/alua/remote/alua_access_state" 2
	target put "$SRP_TPG/lun/lun_0/alua_tg_pt_gp" remote
	target put "$SRP_TPG/lun/lun_0/alua_tg_pt_offline" 1
	target put "$gone/alua/default_tg_pt_gp/alua_access_state" 2
	target put "$gone/alua/default_tg_pt_gp/alua_access_type" 1
	target put "$gone/attrib/emulate_caw" 0
	target put "$gone/alias" mine
	target put "$tpg/param/AuthMethod" None,CHAP
	target put "$tpg/../param/cmd_completion_affinity" 1
	target put "$tpg/acls/$IQN/attrib/random_r2t_offsets" 1
	target rm "$tpg/acls/$IQN/lun_0/strait"
	target ln -s "$tpg/lun/lun_0" "$tpg/acls/$IQN/lun_0/theirs"
}

setup() {
	target truncate -s 4M /tmp/{kept,gone,resized,new}
	configure "$(table kept 1M "$TARGET_GUID" 0 "$PORT_ID")" "$(table gone 1M "$GONE" 0 "$IQN")" \
		"$(table resized 1M "$TARGET_IQN" 0 "$IQN")" \
		"[targets.\"$GONE\".initiators.\"$IQN\"]" 'chap_user = "me"' 'chap_secret = "sesame-sesame"'
	ctl apply
	by_hand
	configure "$(table kept 2M "$TARGET_GUID" 1 "$(port_id 1)")" 'emulate_tpu = true' \
		"$(table resized 2M "$TARGET_IQN" 0 "$IQN")" 'write_back = true' \
		"$(table new 1M "$TARGET_GUID" 2 "$PORT_ID")" 'alua.near.id = 16' \
		"[targets.\"$TARGET_IQN\"]" "portals = \"$TARGET_IP\"" 'generate_node_acls = true' \
		'[srp]' 'rdma_cm_port = 5556'
}

every_step() {
	local before printed step failures=0
	before=$(configfs)
	for ((step = 1; ; step += $(amount 5 1))); do
		! printed=$(target env "LD_PRELOAD=$HOST_BUILD/userspace/libfail-once.so" \
			"STRAIT_FAIL_AT=$step" straitctl apply --force 2>&1) || break
		[[ $printed == *'No anode'*'All is as it was' ]] || fail "at step $step: $printed"
		diff <(echo "$before") <(configfs) || fail "at step $step: $printed"
		failures=$((failures + 1))
	done
	echo "$failures failures, up to step $step"
	((step > 40))
	says 'nothing to change' target straitctl apply
}

# What cannot be put back is not said to be.
ramdisk_is_lost() {
	configure '[disks.ram]' 'type = "ramdisk"' 'size = "1M"' \
		"exports = { target = \"$TARGET_GUID\", lun = 0, allow = \"$PORT_ID\" }"
	ctl apply
	connect 0
	configure "[targets.\"$TARGET_IQN\"]" "tcp_portals = \"$TARGET_IP\"" "[targets.\"$GONE\"]"
	complains 'may have had I/O errors, and the ramdisk ram may have lost its data' \
		target straitctl apply --force
}

add_case "a failure at any step leaves all of configfs as it was" every_step
add_case "a rollback owns up to what it cannot bring back" afresh ramdisk_is_lost
run_cases afresh setup
