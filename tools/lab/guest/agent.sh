# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Runs the commands that come on descriptor 3, and answers on 4; remote.sh is the other end.

# Sends a file to the host, each line behind the number of its stream.
relay() {
	local lines
	mapfile -t lines <"$2"
	((${#lines[@]} == 0)) || printf '%s\n' "${lines[@]/#/$1 }"
}

# What `broken` has to say. It fails the command with 127, even from a condition or a pipeline.
BROKEN=/run/broken

command_not_found_handle() {
	broken "$1: command not found"
}

while IFS= read -r command <&3; do
	(
		set -eEo pipefail
		trap '[ -z "${FUNCNAME[0]:-}" ] || echo "${FUNCNAME[0]}: failed: $BASH_COMMAND" >&2' ERR
		shopt -s inherit_errexit
		eval "$command"
	) </dev/null >/run/stdout 2>/run/stderr 3>&- 4>&-
	status=$?
	{
		relay 1 /run/stdout
		relay 2 /run/stderr
		if [ -e $BROKEN ]; then
			relay '!' $BROKEN
			rm $BROKEN
			status=127
		fi
		echo "= $status"
	} >&4
done
