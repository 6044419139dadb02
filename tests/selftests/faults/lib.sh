# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What the tests of faults share. Initiator 1 suffers them, under a heavy load and two light ones
# that check what they read. Initiator 2 is a bystander, on IPv6, that must notice nothing.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

# add_fault DESCRIPTION COMMAND...: a case that is repeated, but not on the slow debug kernel.
add_fault() {
	add_case "$1" repeat "${@:2}"
}

repeat() {
	local round=1
	[ "$LAB_SERIES" = debug ] || round=$(amount 1 3)
	for (( ; round > 0; round--)); do "$@"; done
}

# start_checked NAME DISK SLOT [THREADS]: above the 16 MiB that start_fio writes to.
start_checked() {
	initiator job_start "$1" scsi-tool "$2" "load,slot=$((5000 + $3))${4:+,threads=$4}"
	initiator await job_printed "$1" 'read good'
}

# stop_checked NAME: prints its distinct answers, but for unit attentions.
stop_checked() {
	local answers
	answers=$(initiator job_stop "$1" | grep -v ' check 6/' | sort -u)
	[[ $answers != *WRONG* ]] || fail "$1: $answers"
	echo "$answers"
}

start_victim() {
	connect_eagerly 1
	start_checked slow "$(disk 1 0)" 0
	start_checked plain "$(disk 1 1)" 0
	start_fio "$(disk 1 "${1:-1}")" --continue_on_error=all --error_dump=0
}

# Its jobs may be waiting for a session that will not come back.
stop_victim() {
	await_safe_logout 1
	disconnect 1 || true
	stop_checked slow >/dev/null
	stop_checked plain >/dev/null
	initiator job_stop fio >/dev/null
}

# That its link is lost, which ib_srp does only when it sends something.
victim_notices() {
	initiator job_start poke scsi-tool "$(disk 1 1)" send,cdb=000000000000
	initiator await eval "! ${PROTOCOL}_is_up 1"
}

# Has the stock initiator 1 lose its connection, and log in again.
force_reconnect() {
	if [ "$PROTOCOL" = srp ]; then
		initiator sg_reset --no-esc --host "$(disk 1 0)" || true
	else
		# LIO ends an ACL's sessions when its depth changes.
		target eval "depth=$TPG/acls/$(acl 1)/cmdsn_depth; put \$depth \$((96 - \$(<\$depth)))"
	fi
}

# It has logged in again by itself, and its disks are as good as new.
victim_recovers() {
	initiator await "${PROTOCOL}_is_up" 1
	initiator job_stop fio >/dev/null
	verified_io "$(disk 1 0)" "$DISK_512" 4096 65536
}

# The debug kernel can take seconds to answer. So there the bystander is patient, and sends one
# command at a time, which keeps it clear of Soft-RoCE's fault with retries; see known-faults.md.
serve_with_bystander() {
	local threads='' settings=()
	[ "$LAB_SERIES" != debug ] || threads=1 settings=("${PATIENCE[@]}")
	serve_slow_and_plain
	if [ -n "$TARGET_IP6" ]; then connect_by_ipv6 2 "${settings[@]}"; else connect 2; fi
	start_checked bystander "$(disk 2 1)" 10 "$threads"
	target eval 'rdma resource show >/tmp/resources'
	! on_lab_infiniband || target eval "rdma resource show qp | grep -oP 'lqpn \K\d+' | sort -n | tail -n 1 >/tmp/last_qp"
}

bystander_is_served() {
	local file
	file=$(target session_of "$(acl 2)")/stats/commands
	target await eval "((\$(<$file) > $(target get "$file") + 8))"
}

only_the_bystander_is_left() {
	target await has_channels 1
	target await eval 'rdma resource show | cmp -s - /tmp/resources'
	bystander_is_served
}

bystander_noticed_nothing() {
	expect 'read good; write good' stop_checked bystander
}

# Of IPv4 alone, and silently: the target drops what fails the reverse-path check, and the initiator
# what a policy blocks. A false neighbour would not do, since RDMA CM tells its users of that. The
# initiator must still resolve the target's address, or ib_srp can crash it; see known-faults.md.
# On InfiniBand it is the connections that are younger than the bystander's, and any new one.
cut_link() {
	if on_lab_infiniband; then
		target hca_switch cut_above "$(target get /tmp/last_qp)"
		return
	fi
	initiator eval "ip neighbour replace $TARGET_IP lladdr $TARGET_MAC dev eth0 nud permanent
		ip xfrm policy add src $TARGET_IP dir in action block"
	target eval "put /proc/sys/net/ipv4/conf/eth0/rp_filter 1; ip route add $INITIATOR_IP dev lo"
}

mend_link() {
	if on_lab_infiniband; then
		target hca_switch cut_above 0
		return
	fi
	target ip route delete "$INITIATOR_IP" dev lo
	initiator eval "ip xfrm policy delete src $TARGET_IP dir in
		ip neighbour change $TARGET_IP lladdr $TARGET_MAC dev eth0 nud stale"
}

# Initiator 3 aborts its own reads of a LUN and resets that LUN, until stop_managing.
start_managing() {
	initiator job_start managing forever "${PROTOCOL}_probe" login,ext=3 \
		"command,lun=$1,count=4,cdb=$(read10 0 8),in=4096" "manage,lun=$1,function=1,task=2" \
		"manage,lun=$1,function=$LUN_RESET,tag=2000" time,text=tag=2000
	initiator await job_printed managing timed
}

stop_managing() {
	initiator end_forever managing
}
