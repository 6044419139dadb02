# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of strait-bench share.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

needs_soft_roce 'it reaches its hosts through QEMU, or replaces their ssh keys'

PATH=/src/build/lab/userspace:$PATH
# shellcheck disable=SC2034 # for the programs
WORK=$(mktemp -d)

# For a program whose plans boot guests through tools/lab/bench.
with_own_guests() {
	export KERNEL=$LAB_SERIES
	trap 'env -u LAB_RUN tools/lab/bench stop; rm -rf /tmp/bench' EXIT
}

# holds FILE EXPRESSION: in Python, over the results `j`, and the `runs` of all their boots.
holds() {
	python3 -c "import json, sys
j = json.load(open(sys.argv[1]))
runs = [run for boot in j['boots'] for run in boot['runs']]
sys.exit(not ($2))" "$1" || fail "not true of $1: $2"
}

# All of configfs, the storage modules' parameters, and the initiator's queues.
settings() {
	local queues='/sys/block/*/queue/{scheduler,nomerges,nr_requests}'
	local parameters='/sys/module/{strait*,ib_srpt,ib_isert,nvmet*,target_core_mod}/parameters'
	target find /sys/kernel/config -mindepth 1 | sort
	target eval "grep -rs '' $LIO/srpt/discovery_auth $parameters $queues /dev/null || true" | sort
	initiator eval "grep -s '' $queues /dev/null || true"
}

# leaves_settings COMMAND...
leaves_settings() {
	settings >"$WORK/settings"
	"$@"
	settings | diff "$WORK/settings" - || fail "the hosts are not as they were"
}

nothing_is_left() {
	target eval "none '$LIO/*/*/strait-bench-*' && none '/sys/kernel/config/n*/*strait-bench*'"
	target eval "none '/sys/kernel/config/nvmet/*/*' && none '/run/strait-bench/*/undo'"
	target test ! -e /sys/module/strait -a ! -e /sys/module/null_blk
	initiator eval "none '/sys/block/sd*' && none '/sys/block/nvme*' && none '/var/lib/iscsi/*/*'"
}
