# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# What has passed on this very tree: a folder named for the tree's content, with a file for each
# test that holds its counts. Journals of several machines can be copied into one.

# Of every file's name, content and right to run, and of the variables that change a test.
# checkpatch leaves a cache in the tree, which is no part of it.
tree_digest() {
	local files=(find . '(' -path ./build -o -path ./.git -o -path './.checkpatch-*' ')' -prune -o -type f)
	{
		"${files[@]}" -print0 | LC_ALL=C sort -z | xargs -0 sha256sum
		"${files[@]}" -perm -u+x -print | LC_ALL=C sort
		echo "${STRAIT_SEED:-} ${STRAIT_SOAK_MINUTES:-} ${STRAIT_FUZZ_SECONDS:-} ${STRAIT_FABRIC:-}"
	} | sha256sum | cut -c -16
}

open_journal() {
	JOURNAL=build/lab/journal/$(tree_digest)
}

# journal_file SERIES NAME: the packages are made from the last commit, and not from the tree.
journal_file() {
	local commit=
	[ "$2" != ctl/packages ] || commit=-$(git -c safe.directory='*' rev-parse --short=16 HEAD)
	echo "$JOURNAL/$1-${2//\//-}$commit"
}

# has_passed SERIES NAME
has_passed() {
	[ -n "${JOURNAL:-}" ] && [ -s "$(journal_file "$@")" ]
}

# record_result SERIES NAME: the report's last, if it is a pass and the tree is still the same.
record_result() {
	local counts
	[[ -n ${JOURNAL:-} && $(tree_digest) == "${JOURNAL##*/}" ]] || return 0
	counts=$(tail -n 1 "$REPORT/counts")
	mkdir -p "$JOURNAL"
	if [[ $counts == *' 0' ]]; then
		echo "$counts" >"$(journal_file "$@")"
	else
		rm -f "$(journal_file "$@")"
	fi
}

# report_earlier_pass SERIES NAME
report_earlier_pass() {
	local counts
	read -ra counts <"$(journal_file "$@")"
	report "$1: $2 # passed earlier on this tree" "${counts[@]}"
}

# show_shards COUNT: reads what with_shards prints. Fails unless all of it has passed.
show_shards() {
	local shard series name total=() passed=() verdict status=0
	while read -r shard series name; do
		total[shard]=$((${total[shard]:-0} + 1))
		! has_passed "$series" "$name" || passed[shard]=$((${passed[shard]:-0} + 1))
	done
	echo "The journal of this tree is $JOURNAL."
	for ((shard = 1; shard <= $1; shard++)); do
		verdict=passed
		((${passed[shard]:-0} == ${total[shard]:-0})) || verdict='not passed' status=1
		echo "shard $shard/$1: $verdict (${passed[shard]:-0} of ${total[shard]:-0})"
	done
	return $status
}
