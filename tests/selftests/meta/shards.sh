#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The shards have every test once, and the journal holds only passes, on the very same tree.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

# shellcheck source=tests/selftests/selection.sh
. tests/selftests/selection.sh
# shellcheck source=tests/selftests/journal.sh
. tests/selftests/journal.sh
# shellcheck source=tests/selftests/report.sh
. tests/selftests/report.sh

# No shard has two runs more of any program than another.
dealt() {
	local tests shards
	tests=$(list full | sed 's/^/6.12 /' && list debug | sed 's/^/debug /')
	shards=$(with_shards "$1" <<<"$tests")
	diff <(echo "$tests") <(cut -d' ' -f 2- <<<"$shards")
	expect "$(seq -s ' ' "$1")" xargs < <(cut -d' ' -f 1 <<<"$shards" | sort -nu)
	# shellcheck disable=SC2016 # for awk
	expect '' awk -v count="$1" '{ sub(/@.*/, "", $3); runs[$3]++; share[$3, $1]++ }
		END { for (name in runs) for (i = 1; i <= count; i++) if (share[name, i] >= runs[name] / count + 1) print name }' \
		<<<"$shards"
}

# A tree in which a/one has passed, and a/two has failed.
small_tree() {
	cd "$(mktemp -d)" || return
	REPORT=$(mktemp -d)
	echo text >file
	open_journal
	report one 3 1 >/dev/null
	record_result 6.12 a/one
	report two 2 0 0 1 >/dev/null
	record_result 6.12 a/two
}

only_passes() {
	small_tree
	open_journal
	has_passed 6.12 a/one
	refuses has_passed 6.12 a/two
	refuses has_passed 7.3 a/one
	report_earlier_pass 6.12 a/one >/dev/null
	expect '3 1 0 0' tail -n 1 "$REPORT/counts"
	complains $'shard 1/2: passed (1 of 1)\nshard 2/2: not passed (0 of 1)' show_shards 2 <<<$'1 6.12 a/one\n2 6.12 a/two'
}

# forgotten CHANGE: nor does a test count that ends after it.
forgotten() {
	small_tree
	eval "$1"
	report three 1 >/dev/null
	record_result 6.12 a/three
	refuses has_passed 6.12 a/three
	open_journal
	refuses has_passed 6.12 a/one
}

outlasts_lint() {
	small_tree
	: >.checkpatch-camelcase.git.0123abc
	open_journal
	has_passed 6.12 a/one
}

broken_off() {
	small_tree
	complains 'broke off after 2 of 3 results' end_report 3 logs
}

for count in 1 5 8; do add_case "the tests are dealt out evenly to $count" dealt $count; done
add_case "the journal holds passes, and no failure" only_passes
add_case "not once a file has changed" forgotten 'echo more >>file'
add_case "or has been added" forgotten ': >new'
add_case "nor with another seed" forgotten 'STRAIT_SEED+=7'
add_case "but still after make lint has left checkpatch's cache" outlasts_lint
add_case "a run that lacks a result has failed" broken_off
run_cases
