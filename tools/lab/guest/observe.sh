# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads what the target guest has to say about itself.

# has_counter SESSION FILE: a session's folder is there a moment before its files, and after them.
has_counter() {
	local look
	for ((look = 0; look < 40; look++)); do
		[[ -d $1 && ! -e $1/$2 ]] || return 0
		pause
	done
	broken "there is no counter $2 in $1"
}

# total_or_zero FILE: over all sessions, if there are any.
total_or_zero() {
	local session sum=0 value
	for session in "$SESSIONS"/*/; do
		if read -r value 2>/dev/null <"$session$1"; then
			sum=$((sum + value))
		else
			has_counter "${session%/}" "$1" || return
		fi
	done
	echo $sum
}

# total FILE: over all sessions, for example stats/express or refused/alua.
total() {
	! none "$SESSIONS/*/" || broken "there is no counter $1: $SESSIONS is empty" || return
	total_or_zero "$1"
}

# exceeds FILE NUMBER
exceeds() {
	local sum
	sum=$(total_or_zero "$1") && ((sum > $2))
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
	local pid
	pid=$(pgrep -x "strait/$1") || return
	grep -oP "^$2:\t\K.*" "/proc/$pid/status" || broken "there is no field $2 in /proc/$pid/status"
}

poller_nice() {
	ps -o ni= -p "$(pgrep -x "strait/$1")" | xargs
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

# has_channels COUNT: and no session is left without one, since a login would still find it.
has_channels() {
	local session
	(($(count_channels) == $1)) || return
	for session in "$SESSIONS"/*/; do ! none "${session}channel*" || return; done
}

# sleeps_in FUNCTION: whether some task is waiting there.
sleeps_in() {
	grep -qsF " $1+" /proc/[0-9]*/stack
}

# flushes DEVICE
flushes() {
	local fields
	read -ra fields <"$(whole_disk "$1")/stat"
	echo "${fields[15]}"
}

# Free pages include those that wait on the per-CPU lists.
free_kib() {
	awk '/nr_free_pages / { n += $2 } /^ +count:/ { n += $2 } END { print n * 4 }' /proc/zoneinfo
}

# Shrinking a slab cache also releases what KASAN has kept of it in quarantine.
shrink_caches() {
	local cache
	put /proc/sys/vm/drop_caches 3
	for cache in /sys/kernel/slab/*; do [ -L "$cache" ] || put "$cache/shrink" 1; done
}

forget_log() {
	mark_log forgotten
}

recent_log() {
	log_since forgotten
}

# logged TEXT: since the last forget_log.
logged() {
	[[ $(recent_log) == *"$1"* ]]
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
	[[ $(</proc/sys/kernel/osrelease) == *-debug ]] || return 0
	sleep 5
	put $leaks scan
	put $leaks scan
	found=$(head -n 80 $leaks)
	put $leaks clear
	[ -z "$found" ] || { echo "$found" && false; }
}
