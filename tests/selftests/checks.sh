# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks what a command prints, and how it ends.

fail() {
	echo "$*" >&2
	return 1
}

# expect TEXT COMMAND...: the command succeeds and prints exactly this. Lines are joined by "; ".
expect() {
	local wanted=$1 got
	shift
	got=$("$@")
	got=${got//$'\n'/; }
	[ "$got" = "$wanted" ] || fail "$*"$'\n'"  gave: $got"$'\n'"wanted: $wanted"
}

# says TEXT COMMAND...: it succeeds, and either of its streams has the text.
says() {
	local output
	output=$("${@:2}" 2>&1) || fail "$output"
	[[ $output == *"$1"* ]] || fail "${*:2}"$'\n'"  gave: $output"$'\n'"wanted: $1"
}

# complains TEXT COMMAND...: it fails with the text. From status 124 on it has refused nothing: it
# has timed out, lost its guest, not been found, or been killed.
complains() {
	local output status=0
	output=$("${@:2}" 2>&1) || status=$?
	((status != 0)) || fail "this should have been refused: ${*:2}"
	((status < 124)) || fail "status $status is no refusal: ${*:2}"$'\n'"  gave: $output"
	[[ $output == *"$1"* ]] || fail "${*:2}"$'\n'"  gave: $output"$'\n'"wanted: $1"
}

# refuses COMMAND...
refuses() {
	complains '' "$@"
}

# json EXPRESSION COMMAND...: a Python expression over `j`, which is what the command prints.
json() {
	"${@:2}" --json | python3 -c "import json, sys; j = json.load(sys.stdin); print($1)"
}
