# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A measurement has the selftests' means, prints figures instead of verdicts, and stops at an error.

# shellcheck source=tests/selftests/lib.sh
. tests/selftests/lib.sh
set -e

# Of the numbers on standard input.
median() {
	sort -g | awk '{ values[NR] = $1 } END { print values[int((NR + 1) / 2)] }'
}

ratio() {
	awk "BEGIN { printf \"%.3f\\n\", $1 / $2 }"
}

# serve_null_disk MODULE INITIATORS
serve_null_disk() {
	local i acls=()
	target load_module "$1"
	target modprobe null_blk nr_devices=1 gb=1 poll_queues=2
	target iblock null /dev/nullb0
	listen
	target add_lun "$TPG" 0 null
	for ((i = 1; i <= $2; i++)); do acls+=("$(acl $i)"); done
	target allow "$TPG" "${acls[@]}"
}

# describe_ramdisks COUNT: in the target's /tmp/luns.toml, each a LUN of initiator 1.
describe_ramdisks() {
	local i title=$TARGET_IQN allowed file=/src/build/lab/$PROTOCOL-$1-$$.toml
	[ "$PROTOCOL" != srp ] || title=$TARGET_GUID
	allowed=$(acl 1)
	echo 'version = 1' >"$file"
	for ((i = 0; i < $1; i++)); do
		printf '%s\n' "[disks.d$i]" 'type = "ramdisk"' 'size = 4096' "serial = \"d${i}f\"" "[[disks.d$i.exports]]" \
			"target = \"$title\"" "lun = $i" "allow = \"$allowed\""
	done >>"$file"
	target cp "$file" /tmp/luns.toml
	rm "$file"
}

# start_reads INITIATOR LUN SIZE DEPTH SECONDS: after two seconds that do not count.
start_reads() {
	initiator job_start "reads$1" fio --name=reads "--filename=$(disk "$1" "$2")" --direct=1 \
		--ioengine=libaio --rw=randread --norandommap "--bs=$3" "--iodepth=$4" --ramp_time=2 \
		--time_based "--runtime=$5" --thread --output-format=json
}

# read_rate INITIATOR FIELD: waits for them, and prints a field of fio's, such as iops.
read_rate() {
	initiator job_wait "reads$1" |
		python3 -c "import json, sys; print(round(json.load(sys.stdin)['jobs'][0]['read']['$2']))"
}
