# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the tests of strait-link share.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh

# start_server COMMAND...: in place of the last.
start_server() {
	target stop_jobs
	target job_start server "$@"
	target await job_printed server listening
}

link() {
	initiator strait-link "$TARGET_IP" "$@"
}

# Of the queue pairs on the target, beyond those that were there before the tests.
server_has() {
	target await has_queue_pairs "$1"
}
