#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Nobody gets in by mistake, and whoever was meant to does.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

ISER=(--iser --target "$TARGET_IQN")
CHAP=(session.auth.authmethod=CHAP session.auth.username=me session.auth.password=sesame-sesame)

export_with_chap() {
	target put_lines /tmp/secret sesame-sesame
	ctl export "$DISK_512" "${ISER[@]}" --allow "$(iqn_of 1)" --chap-user me --chap-secret-file /tmp/secret
}

misspelt() {
	export_with_chap
	edit '/^.targets.*initiators/s/:initiator1/:initiatr1/'
	target straitctl apply >/dev/null 2>&1 || true
	refuses initiator iscsi_login iser 1
	harmful 'example:initiatr1 has a CHAP secret but no LUN' apply
	initiator iscsi_login iser 1 "${CHAP[@]}" >/dev/null
	says unused_secret findings

	tear_down
	complains 'is a name misspelt?' target straitctl apply --wait
	complains 'has needed a CHAP secret' target straitctl apply --wait
	target test -L "$ISCSI_TPG/lun/lun_0/strait"
	refuses initiator iscsi_login iser 1

	edit 's/:initiatr1/:initiator1/'
	ctl apply
	edit '/^target = /s/:target/:targt/'
	harmful "has needed a CHAP secret for the disk $NAME_512" apply

	tear_down
	target forget_history
	edit 's/:targt/:target/; /^.targets/s/:target/:targt/'
	harmful "no LUN at ${TARGET_IQN%target}targt, while no secret protects $(iqn_of 1)" apply
}

newcomer() {
	export_with_chap
	target straitctl export "$DISK_512" "${ISER[@]}" --allow "$(iqn_of 2)" >/dev/null 2>&1 || true
	refuses initiator iscsi_login iser 2
	harmful 'needs no CHAP secret, unlike all other' export "$DISK_512" "${ISER[@]}" --allow "$(iqn_of 2)"
	ctl export "$DISK_512" "${ISER[@]}" --allow "$(iqn_of 2)" --read-only --force
	initiator iscsi_login iser 2 >/dev/null
	refuses initiator iscsi_login iser 1

	edit 's/, read_only = true//'
	harmful 'which it could only read' apply
	edit '/^chap_/d'
	harmful 'needs no CHAP secret any more' apply
}

allowed() {
	target straitctl status | sed -n "s/.* $TARGET_IQN  *0  *active  *//p"
}

demo_mode() {
	local disk
	configure '[disks.a]' "path = \"$DISK_512\"" "exports = { target = \"$TARGET_IQN\", lun = 0 }" \
		"[targets.\"$TARGET_IQN\"]" 'generate_node_acls = true' 'demo_mode_write_protect = false'
	ctl apply
	disk=$(initiator iscsi_login tcp 5)
	verified_io "$disk" "$DISK_512" 4096
	expect everyone allowed
	harmful "$(iqn_of 5) is connected" unexport a
	harmful "is open to everyone, who gets the disk $NAME_SPARE too" export "$DISK_SPARE" --iser --allow "$(iqn_of 1)"

	edit '/^demo_mode/d'
	ctl apply
	expect 'everyone (read-only)' allowed
	target put "$ISCSI_TPG/attrib/generate_node_acls" 0
	expect nobody allowed
	harmful 'everyone can read the LUNs' apply
}

spellings() {
	complains 'is an IP address' target straitctl export "$DISK_512" --srp --allow ::ffff:c000:202
	ctl export "$DISK_512" --srp --allow "2001:db8:0:1:$(sed -E 's/(^|:)0{1,3}/\1/g' <<<"$INITIATOR_GUID_NAME")" 0x2c90300d4e5f1 2:c903:d4:e5f2
	connect 0
	target test -d "$SRP_TPG/acls/0x00000000000000000002c90300d4e5f1" \
		-a -d "$SRP_TPG/acls/0x00000000000000000002c90300d4e5f2"
}

add_case "a misspelt CHAP table lets nobody in without a secret" afresh misspelt
add_case "nor does a new initiator, or an edit" afresh newcomer
add_case "a target in demo mode is shown and guarded as open" afresh demo_mode
add_case "--allow takes a GID or GUID as it is typed, but no address" afresh spellings
run_cases
