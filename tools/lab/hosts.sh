# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# In place of guests.sh, for two hosts that a settings file names: starts and ends the agent on
# each, through its `reach` command. guest/start-host is the other end.
#
# shellcheck source=tools/lab/progress.sh
. tools/lab/progress.sh
# shellcheck source=tools/lab/settings.sh
. tools/lab/settings.sh

GUEST_PIDS=()
declare -A INPUT_PID

# reach_host ROLE: a shell there, which reads standard input.
reach_host() {
	local reach=${1^^}_REACH words
	read -ra words <<<"${!reach}"
	[ "${words[*]}" != local ] || words=()
	exec "${words[@]}" bash -s
}

# opening_line ROLE ACTION: for that shell.
opening_line() {
	local project=${1^^}_PROJECT variable start
	start=${!project}/tools/lab/guest/start-host
	for variable in OWN_HOSTS TARGET_GUID TARGET_GID INITIATOR_GUID "${SETTING_VARIABLE[@]}"; do
		printf 'export %s=%q; ' "$variable" "${!variable:-}"
	done
	printf '[ -x %q ] || { echo %q >&2; exit 1; }; exec %q %s %s\n' \
		"$start" "the project is not in ${!project}" "$start" "$1" "$2"
}

# describe_host ROLE: prints its boot ID, its GUID, its GID and any scratch disks.
describe_host() {
	local output reach=${1^^}_REACH
	output=$(opening_line "$1" describe | reach_host "$1" 2>&1) || die "the $1 (${!reach}) cannot be used: $output"
	grep -oP '^host \K.*' <<<"$output" || die "the $1 (${!reach}) has not run bash: $output"
}

# use_hosts FILE: looks at both before either is changed, and exports what addresses.sh needs.
use_hosts() {
	local target initiator gid
	read_settings "$1" || exit
	[[ $TARGET_REACH != lab && $INITIATOR_REACH != lab ]] || die "$1 names the lab's guests, which 'make test' starts"
	export OWN_HOSTS=yes
	target=$(describe_host target) || exit
	initiator=$(describe_host initiator) || exit
	[ "${target%% *}" != "${initiator%% *}" ] || die "the target and the initiator are the same host"
	# shellcheck disable=SC2034 # exported below
	read -r _ TARGET_GUID TARGET_GID DISK_512 DISK_4096 DISK_SPARE <<<"$target"
	read -r _ _ gid <<<"$initiator"
	INITIATOR_GUID=${gid:16}
	# As the kernel spells them.
	[ -z "$TARGET_IP6" ] || read -r TARGET_IP6 INITIATOR_IP6 < <(
		python3 -c 'import ipaddress, sys; print(*map(ipaddress.ip_address, sys.argv[1:]))' "$TARGET_IP6" "$INITIATOR_IP6"
	)
	export TARGET_GUID TARGET_GID INITIATOR_GUID "${SETTING_VARIABLE[@]}"
}

# The agent's input stays open for as long as the process in INPUT_PID lives.
start_agent() {
	mkfifo "$LAB_RUN/$1".{in,out}
	: >"$LAB_LOGS/$1.log"
	{ opening_line "$1" serve && exec tail -f --pid=$$ /dev/null; } >"$LAB_RUN/$1.in" &
	INPUT_PID[$1]=$!
	reach_host "$1" <"$LAB_RUN/$1.in" 1<>"$LAB_RUN/$1.out" 2>"$LAB_LOGS/$1.errors" &
	GUEST_PIDS+=($!)
	echo $! >"$LAB_RUN/$1.pid"
}

start_guests() {
	local role
	LAB_RUN=$(mktemp -d)
	export LAB_RUN LAB_LOGS
	mkdir -p "$LAB_LOGS"
	for role in target initiator; do start_agent $role; done
	for role in target initiator; do await_agent $role; done
}

# No command may be sent before the opening line has been.
await_agent() {
	local line deadline=$((SECONDS + 300))
	until read -r -t 1 line && [ "$line" = ready ]; do
		guest_alive "$1" && ((SECONDS < deadline)) && continue
		die "the $1 cannot be used: $(<"$LAB_LOGS/$1.errors")"
	done <>"$LAB_RUN/$1.out"
}

# Each agent clears up when its input ends. The initiator goes first, with no disk left stalled.
stop_guests() {
	local role deadline
	((${#GUEST_PIDS[@]})) || return 0
	echo resume_all 1<>"$LAB_RUN/target.in"
	for role in initiator target; do
		kill "${INPUT_PID[$role]}" 2>/dev/null || true
		deadline=$((SECONDS + 300))
		while guest_alive $role && ((SECONDS < deadline)); do sleep 0.2; done
		! guest_alive $role || echo "lab: the $role has not cleared up yet; see $LAB_LOGS/$role.errors" >&2
	done
	kill "${GUEST_PIDS[@]}" 2>/dev/null || true
	GUEST_PIDS=()
	rm -rf "$LAB_RUN"
}

# These hosts have no console to read.
fetch_kernel_logs() {
	local role
	for role in target initiator; do remote $role new_kernel_log >>"$LAB_LOGS/$role.log" || return; done
}
