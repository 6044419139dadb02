#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# connect reports no session as well that is not, and both ends say why a login has failed.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

SECRET=(--chap-user me --chap-secret-file /tmp/secret)

export_with_chap() {
	target put_lines /tmp/secret old-secret-123
	ctl export "$DISK_512" --iser --target "$TARGET_IQN" --allow "$IQN" "${SECRET[@]}"
	initiator start_iscsid
}

# log_in SECRET OPTION...: in place of the usual one.
log_in() {
	initiator put_lines /tmp/secret "$1"
	initiator straitctl connect "$TARGET_IP" --target "$TARGET_IQN" "${SECRET[@]}" "${@:2}"
}

change_secret() {
	edit "s/^chap_secret = .*/chap_secret = \"$1\"/"
	ctl apply
}

# LIO ends an initiator's sessions when this is changed.
break_session() {
	local depth=$ISCSI_TPG/acls/$IQN/cmdsn_depth
	target put "$depth" $(($(target get "$depth") + 1))
}

session_secret() {
	initiator eval 'cat /sys/class/iscsi_session/*/password'
}

new_secret() {
	local disk
	export_with_chap
	log_in old-secret-123 >/dev/null
	change_secret new-secret-123
	disk=$(json "j['disks'][0]['device']" log_in new-secret-123)
	expect new-secret-123 session_secret
	complains 'secret is missing or wrong' log_in wrong-secret-123
	expect new-secret-123 session_secret
	says '= new-secret-123' initiator iscsiadm -m node -T "$TARGET_IQN" --show
	break_session
	verified_io "$disk" "$DISK_512" 4096
}

new_secret_in_use() {
	local disk
	export_with_chap
	disk=$(json "j['disks'][0]['device']" log_in old-secret-123)
	initiator map_device holder "0 8 linear $disk 0"
	change_secret new-secret-123
	break_session
	initiator await grep -qx FAILED "$(initiator eval 'echo /sys/class/iscsi_session/*/state')"
	complains 'is down' initiator timeout 30 straitctl connect "$TARGET_IP" --target "$TARGET_IQN" --timeout 1
	complains 'has the old one' log_in new-secret-123
	initiator await unmap_device holder
	disk=$(json "j['disks'][0]['device']" log_in new-secret-123)
	expect new-secret-123 session_secret
	verified_io "$disk" "$DISK_512" 4096
}

last_refusal() {
	json "*[j['refused_logins'][0][k] for k in ('initiator', 'address', 'cause')]" target straitctl
}

# `timeout` only ends a wait that would otherwise take minutes.
refusals() {
	export_with_chap
	refuses log_in wrong-secret-123
	expect "$IQN $INITIATOR_IP its CHAP name or secret is missing or wrong" last_refusal
}

misspelt_target() {
	export_with_chap
	complains "has no target ${TARGET_IQN}x; it has $TARGET_IQN" \
		initiator timeout 60 straitctl connect "$TARGET_IP" --target "${TARGET_IQN}x"
	expect "$IQN $INITIATOR_IP no target ${TARGET_IQN}x is enabled on this portal" last_refusal
	refuses initiator iscsiadm -m node -T "${TARGET_IQN}x"
}

# Its address answers, and RDMA does not.
silent_target() {
	needs_lab 'it removes the adapter'
	initiator start_iscsid
	target remove_adapter
	complains 'has not answered the login after 2 s' \
		initiator timeout 60 straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" --timeout 2
	complains 'no answer has come within --timeout' \
		initiator timeout 60 straitctl connect "$TARGET_IP" --target "$TARGET_IQN" --timeout 2
	target add_adapter
	ctl export "$DISK_512" --srp --allow "$PORT_ID"
	initiator straitctl connect "$TARGET_IP" --guid "$TARGET_GUID" >/dev/null
}

add_case "a new secret reaches the session, and a wrong one does not" afresh new_secret
add_case "a session that is down, and whose disk is in use" afresh new_secret_in_use
add_case "a wrong secret is among the refused logins" afresh refusals
add_case "so is a misspelt target, which connect names" afresh misspelt_target
add_case "--timeout ends the wait for a silent target" afresh silent_target
run_cases
