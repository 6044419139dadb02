# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Runs a command in a guest: `target COMMAND...` and `initiator COMMAND...`. A command is a
# program or a function from guest/, and its output and status come back as if it ran here.
# One command at a time per guest; guest/common.sh has jobs for more.
#
# shellcheck source=tools/lab/addresses.sh
. "$(dirname "${BASH_SOURCE[0]}")/addresses.sh"

guest_alive() {
	local state
	read -r _ _ state _ 2>/dev/null <"/proc/$(<"$LAB_RUN/$1.pid")/stat" && [ "$state" != Z ]
}

# A guest that stops answering is marked as lost, since its next line could answer anything.
remote() {
	local role=$1 deadline=$((SECONDS + ${REMOTE_TIMEOUT:-180})) line part
	shift
	[ ! -e "$LAB_RUN/lost" ] || return 125
	echo "${*@Q}" 1<>"$LAB_RUN/$role.in"
	line=
	while ((SECONDS < deadline)); do
		if ! IFS= read -r -t 2 part; then
			line+=$part
			guest_alive "$role" || break
			! "${GIVE_UP_IF:-false}" || break
			continue
		fi
		line+=$part
		case $line in
		'1 '*) printf '%s\n' "${line:2}" ;;
		'2 '*) printf '%s\n' "${line:2}" >&2 ;;
		'= 126' | '= 127')
			# A test may ignore a status, but not that it has called what does not exist.
			[ -z "${CASE_NOTES:-}" ] || echo "$role: $*" >>"$CASE_NOTES/broken"
			return "${line:2}"
			;;
		'! '*)
			echo "${line:2}" >&2
			[ -z "${CASE_NOTES:-}" ] || echo "$role: ${line:2}" >>"$CASE_NOTES/broken"
			;;
		'= '*) return "${line:2}" ;;
		esac
		line=
	done <>"$LAB_RUN/$role.out"
	echo "the $role guest hung or crashed in: $*" | tee "$LAB_RUN/lost" >&2
	return 125
}

target() {
	remote target "$@"
}

initiator() {
	remote initiator "$@"
}
