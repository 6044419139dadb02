# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of straitctl share.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

CONFIG=/etc/strait/strait.toml
# The serial numbers in tests/samples follow from it.
MACHINE_ID=0123456789abcdef0123456789abcdef
PORT_ID=$(port_id 0) IQN=$(iqn_of 0)
# shellcheck disable=SC2034 # what straitctl calls the scratch disks
NAME_512=${DISK_512##*/} NAME_SPARE=${DISK_SPARE##*/}

# follow OUTPUT PROTOCOL [OPTION...]: runs the command that `export` has printed; prints its table.
follow() {
	initiator eval "$(grep -m 1 "^  straitctl connect .* --$2 " <<<"$1") ${*:3}" | tail -n +2
}

# The folders of the target, with the inodes that tell one that was made anew.
shape() {
	target find "$LIO" -mindepth 2 '(' -name 'lun_*' -o -name 'tpgt_*' -o -name wwn ')' \
		-printf '%p %i\n' | sort
}

# ctl ARGUMENT...: on the target, for its effect alone. It says why if it fails.
ctl() {
	says '' target straitctl "$@"
}

# As a reboot of the target would leave it, with the initiator logged out first.
tear_down() {
	initiator reset_guest
	target remove_fabric srpt
	target remove_fabric iscsi
	target remove_backstores
	target rm -rf /run/strait
}

# On a host that is not the lab's, the file is a copy.
set_machine_id() {
	target eval "! in_lab && [ ! -e /etc/machine-id ] || put /etc/machine-id $MACHINE_ID"
}

# afresh COMMAND...: a case that starts on a target that has never had a configuration.
afresh() {
	tear_down
	target forget_configuration
	set_machine_id
	target mkdir -p "${CONFIG%/*}"
	"$@"
}

configure() {
	target put_lines "$CONFIG" 'version = 1' "$@"
}

edit() {
	target sed -i -E "$@" "$CONFIG"
}

# Every name, link and value in LIO's configfs, but for the counters: of commands, of sessions, and
# of the HBAs and backstores that have ever been made.
configfs() {
	target eval "cd $LIO; { find . -name '*statistics' -prune -o -printf '%p %l\n'
		grep -ras --exclude-dir='*statistics' --exclude=hba_info '' . || true; } | tr -d '\0' |
		sed -E '/.acls.*.info:/d; /.info:/s/ ID: [0-9]+//' | sort"
}

# harmful TEXT ARGUMENT...: straitctl names the harm, and changes neither the target nor the file.
harmful() {
	local before after
	before=$(target cat "$CONFIG" && shape)
	complains "$1" target straitctl "${@:2}"
	after=$(target cat "$CONFIG" && shape)
	diff <(echo "$before") <(echo "$after")
}

findings() {
	json "*[f['check'] for f in j['findings']]" target straitctl doctor || (($? == 3))
}

# One host, over the variant's protocol.
HOST=$(acl 0)
if [ "$PROTOCOL" = srp ]; then
	TITLE=$TARGET_GUID WAY=(--srp) LOGIN=(--guid "$TARGET_GUID" --channels 1)
else
	TITLE=$TARGET_IQN WAY=(--iser --target "$TARGET_IQN") LOGIN=(--target "$TARGET_IQN")
fi

offer() {
	ctl export "$@" "${WAY[@]}" --allow "$HOST"
}

log_in() {
	[ "$PROTOCOL" = srp ] || initiator start_iscsid
	initiator straitctl connect "$TARGET_IP" "${LOGIN[@]}" "$@"
}

# seen LUN FIELD: logs in, or looks again, and prints that of the disk.
seen() {
	json "*[d['$2'] for d in j['disks'] if d['lun'] == $1]" log_in
}
