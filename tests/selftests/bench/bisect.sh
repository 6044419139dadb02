#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# strait-bench bisect, over a made-up history of Strait itself, with guests of its own.
# shellcheck source=tests/selftests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

with_own_guests

TREE=$WORK/tree
LANE=drivers/strait/core/express/admission.c

in_tree() {
	git -C "$TREE" -c user.name=Test -c user.email=test@example.org "$@"
}

# plant STATEMENT: on the path of every command.
plant() {
	sed -i "s/^\t\trefusal = check_request(io->task, &rw);/\t\t$1\n&/" "$TREE/$LANE"
	says "$1" in_tree diff
}

# 525 instructions are 15% of a write.
write_history() {
	local i
	rm -rf "$TREE"
	mkdir "$TREE"
	cp -r Makefile Kbuild drivers include "$TREE"
	in_tree init -qb main
	echo "$RANDOM" >"$TREE/salt"
	for ((i = 0; i <= 16; i++)); do
		case $i in
		8) plant 'this does not build;' ;;
		9) sed -i '/this does not build/d' "$TREE/$LANE" && plant 'BUG_ON(io);' ;;
		10) sed -i '/BUG_ON(io)/d' "$TREE/$LANE" ;;
		12) plant 'asm volatile(".rept 525; nop; .endr");' ;;
		esac
		echo "$i" >"$TREE/number"
		((i == 2)) || echo "MODULE_INFO(commit_$i, \"\");" >>"$TREE/drivers/strait/core/main.c"
		in_tree add .
		in_tree commit -qm "Commit $i"
		in_tree tag "c$i"
	done
}

# Git breaks ties by the commits' IDs, and so it may never come by the one that crashes.
comes_by_the_crash() {
	local visited
	in_tree bisect start --no-checkout c16 c0
	# shellcheck disable=SC2016 # for that shell
	in_tree bisect run sh -c 'n=$(git show BISECT_HEAD:number); case $n in 8 | 9) exit 125 ;; esac; [ $n -lt 12 ]'
	visited=$(in_tree bisect log)
	in_tree bisect reset
	[[ $visited == *'] Commit 9'* ]]
}

make_history() {
	write_history
	until comes_by_the_crash >/dev/null; do write_history; done
}

# bisect GOOD BAD OPTION...
bisect() {
	exec env -u LAB_RUN strait-bench bisect tools/bench/plans/lab-commits.toml --repository "$TREE" \
		--good "$1" --bad "$2" --folder "$WORK/$1-$2" "${@:3}"
}

finds_the_culprit() {
	local running output
	: >"$WORK/log"
	bisect c0 c16 2>"$WORK/log" &
	running=$!
	until grep -q 'boot 2:' "$WORK/log"; do
		kill -0 "$running"
		sleep 1
	done
	kill -TERM "$running"
	! wait "$running" || fail "the bisection has succeeded"
	says 'boots are kept' cat "$WORK/log"

	output=$(bisect c0 c16)
	echo "$output"
	grep -q '^The culprit is .*"Commit 12"' <<<"$output"
	grep -q '^Skipped .*"Commit 8".*the build command has failed' <<<"$output"
	grep -q '^Skipped .*"Commit 9"' <<<"$output"
	grep -q 'error:' "$WORK/c0-c16/logs/$(in_tree rev-parse c8).log"
	grep -q 'kernel BUG at' "$WORK/c0-c16/logs/$(in_tree rev-parse c9).log"
	expect '## main' in_tree status -sb
}

finds_nothing() {
	local output
	output=$(bisect c0 c1 --smallest-change 10)
	echo "$output"
	says 'No difference between the ends' echo "$output"
	says 'no difference' strait-bench compare "$WORK/c0-c1/results.json" --smallest-change 10 \
		-a "label=$(in_tree rev-parse c0)" -b "label=$(in_tree rev-parse c1)"
}

# Commit 2 changes no code.
same_modules() {
	complains 'have run the very same kernel and modules' eval '(bisect c1 c2)'
}

add_case "a slowdown is found among 16 commits, past two broken ones and an interruption" finds_the_culprit
add_case "two builds of the same code do not differ" finds_nothing
add_case "ends that run the same modules are refused" same_modules
run_cases make_history
