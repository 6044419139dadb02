# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the tests of straitctl share.

# shellcheck source=tests/selftests/lib.sh
. /src/tests/selftests/lib.sh

CONFIG=/etc/strait/strait.toml
PORT_ID=$(port_id 0) IQN=$(iqn_of 0)

# follow OUTPUT PROTOCOL [OPTION...]: runs the command that `export` has printed; prints its table.
follow() {
	initiator eval "$(grep -m 1 "^  straitctl connect .* --$2 " <<<"$1") ${*:3}" | tail -n +2
}

# The folders of the target, with the inodes that tell one that was made anew.
shape() {
	target find "$LIO" -mindepth 2 '(' -name 'lun_*' -o -name 'tpgt_*' -o -name wwn ')' \
		-printf '%p %i\n' | sort
}
