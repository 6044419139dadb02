# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# A run's KTAP report, and its totals. They are kept in the folder REPORT, since several labs may
# add to them: `counts` has a line for each result, and `recap` what went wrong.

# start_report PLANNED
start_report() {
	touch "$REPORT"/{counts,recap}
	echo "KTAP version 1"
	echo "1..$1"
}

# report TITLE PASSED [SKIPPED XFAILED FAILED]: these count cases.
report() {
	local verdict=ok
	((${5:-0} == 0)) || verdict='not ok'
	echo "$2 ${3:-0} ${4:-0} ${5:-0}" >>"$REPORT/counts"
	echo "$verdict $(wc -l <"$REPORT/counts") $1"
}

# recap TITLE DETAILS: keeps a failure for the end of the report, which is what is read.
recap() {
	echo "# Failed: $1"
	[ -z "$2" ] || echo "#   ${2//$'\n'/$'\n'#   }"
} >>"$REPORT/recap"

# report_failure TITLE DETAILS
report_failure() {
	recap "$@"
	report "$1" 0 0 0 1
}

# end_report PLANNED LOGS: fails unless there is each result, some case has passed and none has failed.
end_report() {
	local results passed skipped xfailed failed
	read -r results passed skipped xfailed failed < <(
		awk '{ for (i = 1; i <= 4; i++) n[i] += $i } END { print NR, n[1] + 0, n[2] + 0, n[3] + 0, n[4] + 0 }' \
			"$REPORT/counts"
	)
	if ((results != $1)); then
		recap "the run broke off after $results of $1 results" ''
		failed=$((failed + 1))
	fi
	((failed == 0)) || { cat "$REPORT/recap" && echo "# The kernels' logs are in $2."; }
	echo "$skipped skipped, $xfailed failed as expected"
	echo "$passed passed, $failed failed"
	((failed == 0 && passed > 0))
}
