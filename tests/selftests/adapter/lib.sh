# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of adapters and their queues share.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

# The probe's steps for 20 path checks, one at a time.
ONE_BY_ONE=()
while ((${#ONE_BY_ONE[@]} < 40)); do ONE_BY_ONE+=('command,cdb=00' wait); done

# placed CPUS STEP...: where these logins land. They stay until `finish`.
placed() {
	target await has_channels 0
	start_probe "${@:2}" pause,name=placed
	reach placed
	expect "$1" target each_channel cpu
}

finish() {
	go_on placed
	probe_result >/dev/null
}
