# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Compares the express lane with LIO.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

# Waits until the load has had this many more commands answered.
load_goes_on() {
	target await exceeds stats/commands $(($(target total stats/commands) + 12))
}

# under_load DISK REFUSAL ANSWERS IMPOSE LIFT
# While a load runs, IMPOSE brings a condition about and LIFT ends it. The load must get exactly
# ANSWERS, with the lane open as with it shut; the open lane must name REFUSAL, and be taken
# before and afterwards.
under_load() {
	local device=$1 refusal=$2 answers=$3 lane
	for lane in N Y; do
		target setting express $lane
		clear_attentions "$device"
		if [ $lane = Y ]; then
			raises stats/express start_load "$device" 100
			raises "refused/$refusal" eval "$4"
		else
			start_load "$device" 100
			eval "$4"
		fi
		load_goes_on
		eval "$5"
		load_goes_on
		[ $lane = N ] || raises stats/express true
		expect "$answers" stop_load
	done
}

# like_lio DISK REFUSAL ANSWER STEP: one command, refused the lane for this reason.
like_lio() {
	target setting express N
	expect "$3" send "$1" "$4"
	target setting express Y
	counts "refused/$2" 1 expect "$3" send "$1" "$4"
}

# both_ways DISK LBA BLOCKS: LIO reads what the lane has written there, and the other way round.
both_ways() {
	local bytes=$(($3 * 512)) lanes
	for lanes in 'Y N' 'N Y'; do
		random_file written "$bytes"
		target setting express "${lanes% *}"
		counts stats/express 1 cross "$@" "${lanes#* }"
		initiator cmp /tmp/written /tmp/read
	done
}

# cross DISK LBA BLOCKS LANE: writes, and reads with the lane set so.
cross() {
	expect good send "$1" "cdb=$(write10 "$2" "$3"),out=/tmp/written"
	target setting express "$4"
	expect good send "$1" "cdb=$(read10 "$2" "$3"),in=$(($3 * 512)),save=/tmp/read"
}
