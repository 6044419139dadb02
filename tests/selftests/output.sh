# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checks what a tool prints.

# json EXPRESSION COMMAND...: a Python expression over `j`, which is what the command prints.
json() {
	"${@:2}" --json | python3 -c "import json, sys; j = json.load(sys.stdin); print($1)"
}

# says TEXT COMMAND...: it succeeds, and either of its streams has the text.
says() {
	local output
	output=$("${@:2}" 2>&1) || fail "$output"
	[[ $output == *"$1"* ]] || fail "${*:2}"$'\n'"  gave: $output"$'\n'"wanted: $1"
}

# complains TEXT COMMAND...: it fails with the text.
complains() {
	local output
	! output=$("${@:2}" 2>&1) || fail "this should have been refused: ${*:2}"
	[[ $output == *"$1"* ]] || fail "${*:2}"$'\n'"  gave: $output"$'\n'"wanted: $1"
}
