#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# One disk over SRP, iSER and iSCSI/TCP: each affects the others as with the kernel's drivers.
# shellcheck source=tests/selftests/express/lib.sh
. "$(dirname "$0")/../express/lib.sh"

RESULTS=$(mktemp -d)
declare -A NUMBER=([srp]=1 [iser]=2 [tcp]=3)

export_thrice() {
	target load_module -a "$@"
	target iblock disk "$DISK_512"
	serve disk
	target srp_target
	target add_lun "$SRP_TPG" 0 disk
	target allow "$SRP_TPG" "$(port_id 1)"
	initiator srp_login 1 ch_count=1 >/dev/null
	connect 2
	initiator iscsi_login tcp 3 >/dev/null
}

path() {
	initiator disk "$1" "${NUMBER[$1]}"
}

# observe TITLE EVENT TRANSPORT=ANSWERS...: EVENT happens while these run a load, until each has
# got its ANSWERS. Whether a command is caught in flight, and aborted, is a matter of chance.
observe() {
	local pair awaited answer
	for pair in "${@:3}"; do
		clear_attentions "$(path "${pair%=*}")"
		initiator job_start "${pair%=*}" scsi-tool "$(path "${pair%=*}")" \
			"load,slot=$((NUMBER[${pair%=*}] * 10))"
	done
	for pair in "${@:3}"; do initiator await job_printed "${pair%=*}" 'read good'; done
	eval "$2"
	for pair in "${@:3}"; do
		IFS=, read -ra awaited <<<"${pair#*=}"
		for answer in "${awaited[@]}"; do initiator await job_printed "${pair%=*}" "$answer"; done
	done
	for pair in "${@:3}"; do
		echo "$1, ${pair%=*}: $(initiator job_stop "${pair%=*}" | grep -v aborted |
			sed -E 's/^(read|write) (check 6\/)/\2/' | sort -u | paste -sd,)"
	done
}

# The first acts, the second holds the reservation that it preempts, and the third looks on.
act() {
	local actor holder
	actor=$(path "$1") holder=$(path "$2")
	! resets_reach_all || observe "$1 resets" "initiator sg_reset --no-esc --device $actor >/dev/null" \
		"$2=check 6/29/03" "$3=check 6/29/03"

	persist "$actor" --register --param-sark=1
	observe "$1 reserves" "persist $actor --reserve --param-rk=1 --prout-type=1" \
		"$2=write conflict" "$3=write conflict"
	persist "$actor" --release --param-rk=1 --prout-type=1

	persist "$holder" --register --param-sark=2
	persist "$holder" --reserve --param-rk=2 --prout-type=1
	observe "$1 preempts $2" \
		"persist $actor --preempt-abort --param-rk=1 --param-sark=2 --prout-type=3" \
		"$2=read conflict,write conflict" "$3=read conflict"
	clear_attentions "$holder"
	expect conflict send "$holder" "cdb=$(write10 0 1),out=/tmp/block"
	persist "$actor" --clear --param-rk=1
}

# record NAME MODULE...
record() {
	export_thrice "${@:2}"
	random_file block 512
	{
		act srp iser tcp
		act iser tcp srp
		act tcp srp iser
	} >"$RESULTS/$1"
}

with_strait() {
	record strait strait_srp strait_iser
	expect 2 target eval "cat $SESSIONS/*/stats/express | grep -cvx 0"
	[[ $(<"$RESULTS/strait") != *WRONG* ]]
}

same_with_the_kernel() {
	initiator reset_guest
	target reset_guest
	record kernel ib_srpt ib_isert
	diff "$RESULTS/kernel" "$RESULTS/strait"
}

add_case "resets, reservations and preempts from each take effect on the others" with_strait
add_case "the kernel's drivers give the same answers" same_with_the_kernel
run_cases
