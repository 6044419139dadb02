# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Messages, and slow steps that show that they are alive.

die() {
	echo "lab: $*" >&2
	exit 1
}

# step TITLE COMMAND...: runs COMMAND quietly, and shows its output only if it fails.
step() {
	local title=$1 log pid started=$SECONDS shown=$SECONDS
	shift
	log=$(mktemp)
	printf 'lab: %s ' "$title" >&2
	"$@" >"$log" 2>&1 </dev/null &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		if ((SECONDS - shown >= 3)); then
			printf . >&2
			shown=$SECONDS
		fi
	done
	if ! wait "$pid"; then
		echo ' failed:' >&2
		tail -n 40 "$log" >&2
		rm -f "$log"
		exit 1
	fi
	rm -f "$log"
	echo " $((SECONDS - started)) s" >&2
}
