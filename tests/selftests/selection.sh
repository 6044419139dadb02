# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which selftests a run has: those of a list in list.mk, or those that TEST names.

# matches NAME [GROUP[/PROGRAM]][@VARIANT]: "@iser" stands for all four.
matches() {
	local path=${2%@*} variant=
	[[ $2 != *@* ]] || variant=@${2#*@}
	path=${path%.sh}
	[[ -z $path || ${1%@*} == "$path" || $1 == "${path%/}"/* ]] && [[ $1 == *"$variant"* ]]
}

list() {
	make -s --no-print-directory -C tests/selftests "list-$1" | xargs -rn 1
}

# select_tests SERIES full|again|usual|quick|debug|arm64: a whole name stands for that test alone.
select_tests() {
	local name names wanted found
	if [ -z "${TEST:-}" ]; then
		list "$2"
		return
	fi
	names=$({ list all && { [ "$1" != debug ] || list debug; }; } | awk '!seen[$0]++')
	for wanted in $TEST; do
		[[ $wanted != unit && $wanted != fuzz ]] || continue
		grep -xF "$wanted" <<<"$names" && continue
		found=
		for name in $names; do
			! matches "$name" "$wanted" || found+=" $name"
		done
		[ -n "$found" ] || die "there is no test or group '$wanted' in tests/selftests"
		xargs -n 1 <<<"$found"
	done
}

# with_shards COUNT: puts a shard's number before each line of "SERIES NAME". They are dealt out in
# the order of their names, so that each shard gets its share of every program, slow or quick.
# The unit tests and the fuzzers share a build, and are all in the first.
with_shards() {
	nl -w 1 -s ' ' | LC_ALL=C sort -k 3,3 -k 2,2 |
		awk -v count="$1" '{ print $1, $2 ~ /^(unit|fuzz)$/ ? 1 : count - dealt++ % count, $2, $3 }' |
		sort -n | cut -d' ' -f 2-
}
