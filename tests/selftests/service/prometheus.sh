#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The metrics, the rules and the dashboard, with the real node_exporter and Prometheus. These run
# here, on the loopback of the lab's root, and read the file that the target has written.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

hash prometheus promtool prometheus-node-exporter 2>/dev/null || skip 'run tools/lab/lab prepare-services'

SHIPPED=/src/packaging/monitoring
SERVER=http://127.0.0.1:19090
# A name as awkward as a disk can have.
NAME='d"\é'

setup() {
	offer "$DISK_512" --name "$NAME"
	log_in >/dev/null
	mkdir "$TMPDIR/textfile"
	publish
}

publish() {
	target straitctl metrics --output /tmp/strait.prom
	target cat /tmp/strait.prom >"$TMPDIR/new"
	mv "$TMPDIR/new" "$TMPDIR/textfile/strait.prom"
}

# query EXPRESSION: its values.
query() {
	promtool query instant --format=json "$SERVER" "$1" 2>/dev/null |
		python3 -c 'import json, sys; print(*[r["value"][1] for r in json.loads(sys.stdin.read() or "[]")])'
}

accepted() {
	expect 644 target stat -c %a /tmp/strait.prom
	promtool check metrics <"$TMPDIR/textfile/strait.prom"
	says SUCCESS promtool check rules --lint-fatal "$SHIPPED/alerts.yml"
	says SUCCESS promtool test rules tests/selftests/service/alerts_test.yml
}

scraped() {
	local before expression count=0
	printf '%s\n' 'global: {scrape_interval: 1s, evaluation_interval: 1s}' "rule_files: [$SHIPPED/alerts.yml]" \
		"scrape_configs: [{job_name: node, static_configs: [{targets: ['127.0.0.1:19100']}]}]" >"$TMPDIR/prometheus.yml"
	prometheus-node-exporter --web.listen-address=127.0.0.1:19100 --collector.disable-defaults --collector.textfile \
		"--collector.textfile.directory=$TMPDIR/textfile" &>"$TMPDIR/exporter.log" &
	local exporter=$!
	prometheus "--web.listen-address=${SERVER#*//}" "--config.file=$TMPDIR/prometheus.yml" \
		"--storage.tsdb.path=$TMPDIR/data" &>"$TMPDIR/prometheus.log" &
	# shellcheck disable=SC2064 # these two
	trap "kill $exporter $!" EXIT

	eventually 0 query node_textfile_scrape_error
	before=$(query 'strait_lun_commands_total{operation="write"}')
	initiator fio --name=counted "--filename=$(seen 0 device)" --direct=1 --rw=randwrite --number_ios=200 --thread >/dev/null
	publish
	eventually $((before + 200)) query "strait_lun_commands_total{operation=\"write\", disk=\`$NAME\`}"
	expect $((200 * 4096)) query 'strait_lun_bytes_total{operation="write"}'
	expect '' query ALERTS

	while read -r expression; do
		[ -n "$(query "$expression")" ] || fail "the dashboard has nothing for: $expression"
		count=$((count + 1))
	done < <(python3 -c 'import json, sys
for p in json.load(sys.stdin)["panels"]: print(*[t["expr"] for t in p["targets"]], sep="\n")' <"$SHIPPED/dashboard.json" |
		sed -E 's/[$](instance|disk)/.*/g; s/[$]__rate_interval/1m/g')
	((count > 10))
}

add_case "promtool accepts the metrics and the rules, and the rules fire when they should" accepted
add_case "Prometheus scrapes them, and has data for each of the dashboard's queries" scraped
run_cases afresh setup
