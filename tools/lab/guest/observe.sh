# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads what the target guest has to say about itself.

# total FILE: over all sessions, for example stats/express or refused/alua.
total() {
	local file sum=0 value
	for file in "$SESSIONS"/*/"$1"; do
		read -r value <"$file" && sum=$((sum + value))
	done
	echo $sum
}

# exceeds FILE NUMBER
exceeds() {
	(($(total "$1") > $2))
}

# cq_total FILE: over all completion queues, for example notifications.
cq_total() {
	SESSIONS=$ADAPTER total "$1"
}

# Of every channel, oldest session first: what FILE holds, such as cpu or cq/vector.
each_channel() {
	local session channel values=()
	for session in $(printf '%s\n' "$SESSIONS"/* | sort -V); do
		for channel in "$session"/channel*; do values+=("$(<"$channel/$1")"); done
	done
	echo "${values[*]}"
}

# poller_status CPU FIELD: from /proc, such as State or voluntary_ctxt_switches.
poller_status() {
	sed -n "s/^$2:\t//p" "/proc/$(pgrep -x "strait/$1")/status"
}

poller_sleeps() {
	[[ $(poller_status "$1" State) == I* ]]
}

# The folder of the newest session of the initiator NAME. Others may end while it looks.
session_of() {
	local session name newest=0
	for session in "$SESSIONS"/*; do
		read -r name 2>/dev/null <"$session/initiator" || continue
		[[ $name, != "$1",* ]] || ((${session##*/} < newest)) || newest=${session##*/}
	done
	((newest)) && echo "$SESSIONS/$newest"
}

count_channels() {
	local channels=("$SESSIONS"/*/channel*)
	echo ${#channels[@]}
}

has_channels() {
	(($(count_channels) == $1))
}

# sleeps_in FUNCTION: whether some task is waiting there.
sleeps_in() {
	grep -qsF " $1+" /proc/[0-9]*/stack
}

# flushes DEVICE
flushes() {
	local fields
	read -ra fields <"/sys/block/${1##*/}/stat"
	echo "${fields[15]}"
}

# Free pages include those that wait on the per-CPU lists.
free_kib() {
	awk '/nr_free_pages / { n += $2 } /^ +count:/ { n += $2 } END { print n * 4 }' /proc/zoneinfo
}

# logged TEXT: since the last forget_log.
logged() {
	[[ $(dmesg) == *"$1"* ]]
}

forget_log() {
	dmesg -C
}

# One line for each session, with the counters that are not 0.
show_counters() {
	local session file line
	for session in "$SESSIONS"/*; do
		line="$(<"$session/initiator"):"
		for file in "$session"/{stats,refused}/*; do
			[ "$(<"$file")" = 0 ] || line+=" ${file##*/}=$(<"$file")"
		done
		echo "$line"
	done
}

# On the debug kernel. An object is reported once two scans have found it unchanged.
report_leaks() {
	local leaks=/sys/kernel/debug/kmemleak found
	[ -e $leaks ] || return 0
	sleep 5
	put $leaks scan
	put $leaks scan
	found=$(head -n 80 $leaks)
	put $leaks clear
	[ -z "$found" ] || { echo "$found" && false; }
}
