#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# How the time that straitctl takes grows with the number of LUNs.
# shellcheck source=tests/measure/lib.sh
. "$(dirname "$0")/lib.sh"

seconds() {
	REMOTE_TIMEOUT=900 target eval "TIMEFORMAT='%R s (%U in straitctl)'; time straitctl apply $1 >/dev/null" 2>&1
}

target load_module "$MODULE"
for luns in 100 1000; do
	describe_ramdisks $luns
	times="making $(seconds /tmp/luns.toml); again $(seconds /tmp/luns.toml)"
	target put_lines /tmp/luns.toml 'version = 1'
	echo "$PROTOCOL, $luns LUNs: $times; removing $(seconds /tmp/luns.toml)"
done
