# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of straitctl share.

# shellcheck source=tests/selftests/lib.sh
. /src/tests/selftests/lib.sh

CONFIG=/etc/strait/strait.toml
PORT_ID=$(port_id 0) IQN=$(iqn_of 0)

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

# follow OUTPUT PROTOCOL [OPTION...]: runs the command that `export` has printed; prints its table.
follow() {
	initiator eval "$(grep -m 1 "^  straitctl connect .* --$2 " <<<"$1") ${*:3}" | tail -n +2
}

# The folders of the target, with the inodes that tell one that was made anew.
shape() {
	target find "$LIO" -mindepth 2 '(' -name 'lun_*' -o -name 'tpgt_*' -o -name wwn ')' \
		-printf '%p %i\n' | sort
}
