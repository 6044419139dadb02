#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Random exports, unexports, edits and applies, under two initiators that stay logged in and never
# forget a disk. Without --force, none of them changes what is behind a LUN that an initiator has.
# shellcheck source=tests/selftests/ctl/lib.sh
. "$(dirname "$0")/lib.sh"

SEED=${STRAIT_SEED:-1}
DISKS=(d1 d2 d3 d4)
BOTH=(--srp --iser --target "$TARGET_IQN" --allow "$(port_id 1)" "$(iqn_of 1)"
	--chap-user me --chap-secret-file /tmp/secret)

# By SCSI address: the disk's name, its WWN's digest and its size; and whether it can be written.
declare -A IDENTITY ACCESS

setup() {
	local disk
	for disk in d0 "${DISKS[@]}" spare; do
		target put "/tmp/$disk" "$disk"
		target truncate -s 1M "/tmp/$disk"
	done
	target put_lines /tmp/secret sesame-sesame
	for disk in d0 d1 d2; do ctl export "/tmp/$disk" "${BOTH[@]}"; done
	target cp "$CONFIG" /tmp/applied.toml
	connect 1
	initiator iscsi_login iser 1 session.auth.{authmethod=CHAP,username=me,password=sesame-sesame} >/dev/null
}

# check [DISK]: only that one may have gone.
check() {
	local view address access identity
	view=$(initiator view_luns)
	while read -r address access identity; do
		if [ "$access" = gone ]; then
			[[ ${ACCESS[$address]} == gone || ${IDENTITY[$address]} == "${1:-} "* ]] ||
				fail "$address is gone, and was ${IDENTITY[$address]}"
		else
			[ "${IDENTITY[$address]:=$identity}" = "$identity" ] ||
				fail "$address was ${IDENTITY[$address]}, and is $identity"
			[[ ${ACCESS[$address]:-gone} == @(gone|"$access") ]] ||
				fail "$address was ${ACCESS[$address]}, and is $access"
		fi
		ACCESS[$address]=$access
	done <<<"$view"
	expect ${#ACCESS[@]} wc -l <<<"$view"
	expect 'refused 0x201' initiator iser_probe login,ext=1
}

# random_edit DISK: sets EDIT to a sed script.
random_edit() {
	local table="/^.disks.$1]/,/^\$/" exports="/^..disks.$1.exports/,/^\$/"
	local scripts=("$table s/^serial = \"/&$((RANDOM % 9 + 1))/" "$table s|/tmp/$1|/tmp/spare|"
		"$table s/^type.*/&\nsize = \"512k\"/" "$exports s/^lun = .*/lun = $((RANDOM % 8))/"
		"$exports s/^lun = .*/&\nread_only = true/" "$exports s/, read_only = true//"
		"s/(disks.)$1/\1renamed/; /^path = ..tmp.$1/{n;d}"
		's|/tmp/d1|/tmp/X|; s|/tmp/d2|/tmp/d1|; s|/tmp/X|/tmp/d2|'
		'/^chap_/d' '/^.targets.*initiators/s/:initiator1/:initiator9/'
		"$table {/^emulate_caw/d; s/^type.*/&\nemulate_caw = false/}" "$table {/^emulate_caw/d}")
	EDIT=${scripts[RANDOM % ${#scripts[@]}]}
}

random_run() {
	local round disk command forced printed done=0 refused=0
	echo "seed $SEED"
	RANDOM=$SEED
	check
	trap 'echo "${LAST:-}"' EXIT
	for ((round = 0; round < $(amount 24 300); round++)); do
		disk=${DISKS[RANDOM % ${#DISKS[@]}]} forced='' EDIT=''
		case $((RANDOM % 10)) in
		0 | 1) command=(export "/tmp/$disk" "${BOTH[@]}") ;;
		2) command=(export "/tmp/$disk" "${BOTH[@]}" --read-only) ;;
		3) command=(export "/tmp/$disk" "${BOTH[@]}" --lun $((RANDOM % 8))) ;;
		4) command=(unexport "$disk") ;;
		5 | 6) command=(unexport "$disk" --force) forced=$disk ;;
		7) random_edit "$disk" && command=(apply --wait) ;;
		*) random_edit "$disk" && command=(apply) ;;
		esac
		[ -z "$EDIT" ] || edit "$EDIT"

		if printed=$(target straitctl "${command[@]}" 2>&1); then
			done=$((done + 1))
			target cp "$CONFIG" /tmp/applied.toml
		else
			forced=''
			[[ $printed != *'harm: '* ]] || refused=$((refused + 1))
			# Now and then, an edit stays in the file for the next command to come upon.
			((RANDOM % 4 == 0)) || target cp /tmp/applied.toml "$CONFIG"
		fi
		LAST="in round $round: $EDIT; ${command[*]}: $printed"
		check "$forced"
	done
	trap - EXIT
	echo "$done were carried out, and $refused refused for their harm; ${#ACCESS[@]} LUNs were seen"
	((done >= round / 6 && refused >= round / 6))
}

add_case "no LUN changes under an initiator that has it" random_run
run_cases afresh setup
