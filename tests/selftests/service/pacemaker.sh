#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Two heads on one disk, under Pacemaker. One fio writes and verifies through multipathd throughout.
# shellcheck source=tests/selftests/service/lib.sh
. "$(dirname "$0")/lib.sh"

[ -e /lab/cluster.tar ] || skip 'run tools/lab/lab prepare-services'

# shellcheck source=tools/lab/heads.sh
. tools/lab/heads.sh

CLUSTER=/etc/strait/cluster.toml
ARCHIVE=/src/build/lab/cluster.tar
SECOND_TITLE=$SECOND_GUID
[ "$PROTOCOL" = srp ] || SECOND_TITLE=$TARGET_IQN,2
export REMOTE_TIMEOUT=600

# install_on HEAD: each has the same file.
install_on() {
	"$1" install_cluster "$ARCHIVE"
	"$1" put_lines "$CLUSTER" 'version = 1' \
		'[heads.target]' 'id = 1' "targets = \"$TITLE\"" \
		'[heads.second]' 'id = 2' 'preferred = true' "targets = \"$SECOND_TITLE\"" \
		'[disks.shared]' "path = \"$DISK_512\"" 'serial = "2d5f0a1c-shared"' 'exports = [' \
		"{ target = \"$TITLE\", lun = 0, allow = \"$HOST\" }," \
		"{ target = \"$SECOND_TITLE\", lun = 0, allow = \"$HOST\" }," ']'
}

join_cluster() {
	"$1" start_cluster "target=$TARGET_IP" "second=$SECOND_IP"
}

# in_cluster COMMAND...: until it succeeds, as Pacemaker's own daemons come and go.
in_cluster() {
	target eval "AWAIT_SECONDS=300 await eval $(printf %q "{ $*; } &>/tmp/cluster.out || ! sleep 2") ||
		{ cat /tmp/cluster.out; crm_mon -1Af; false; }"
}

state_on() {
	json "*[g['state'] for g in j['groups']]" "$1" straitctl alua
}

passes_ocf_tester() {
	local agent=/usr/lib/ocf/resource.d/strait/Target
	says 'passed all tests' target ocf-tester -n storage -o CRM_meta_promoted_max=1 "$agent"
	says 'passed all tests' target ocf-tester -n storage "$agent"
	expect 5 target eval "OCF_RESKEY_config=$CONFIG $agent start 2>/dev/null || echo \$?"
	expect '' shape
}

started() {
	local options
	options='<nvpair id="fencing" name="stonith-enabled" value="false"/>'
	join_cluster target
	join_cluster second
	target put_lines /tmp/cluster.xml '<configuration><crm_config>' \
		"<cluster_property_set id=\"options\">$options</cluster_property_set></crm_config>" \
		'<resources><clone id="heads"><meta_attributes id="meta">' \
		'<nvpair id="promotable" name="promotable" value="true"/></meta_attributes>' \
		'<primitive id="storage" class="ocf" provider="strait" type="Target"><operations>' \
		'<op id="start" name="start" interval="0" timeout="120s"/>' \
		'<op id="active" name="monitor" interval="10s" timeout="60s" role="Promoted"/>' \
		'<op id="standby" name="monitor" interval="11s" timeout="60s" role="Unpromoted"/>' \
		'</operations></primitive></clone></resources></configuration>'
	in_cluster 'crm_mon -1 | grep -q "Online: . second target"'
	in_cluster cibadmin --modify --xml-file /tmp/cluster.xml
	in_cluster is_promoted_on second
	expect 'active; standby' both_states
}

both_states() {
	state_on second
	state_on target
}

connected() {
	local other=(--guid "$SECOND_GUID" --channels 1)
	[ "$PROTOCOL" = srp ] || other=(--target "$TARGET_IQN")
	initiator start_multipathd "$MULTIPATH_CONF"
	log_in --persist &>/dev/null
	initiator straitctl connect "$SECOND_IP" "${other[@]}" --persist &>/dev/null
	initiator job_start reconnect straitctl reconnect --watch
	eventually 'mpatha mpatha' paths multipath
	eventually 'standby active/optimized' paths alua
	write_and_verify "$MAP"
}

# serves HEAD: fio goes on, and in that head's express lane.
serves() {
	local before
	in_cluster is_promoted_on "$1"
	before=$("$1" total_or_zero stats/express)
	fio_goes_on "$MAP"
	"$1" await exceeds stats/express "$before"
}

planned_switch() {
	in_cluster crm_resource --ban --promoted --resource heads --node second
	serves target
	expect 'standby; active' both_states
	in_cluster crm_resource --clear --resource heads
	serves second
}

active_head_dies() {
	stop_second
	serves target
}

comes_back_on_standby() {
	in_cluster crm_resource --ban --promoted --resource heads --node second
	start_second "$LAB_SERIES"
	install_on second
	join_cluster second
	in_cluster 'crm_mon -1 | grep -q "Unpromoted: . second"'
	eventually standby state_on second
	expect active state_on target
	eventually 'active/optimized standby' paths alua
	eventually '' initiator_findings
	in_cluster crm_resource --clear --resource heads
	serves second
}

nothing_was_lost() {
	fio_saw_no_error
	verified_io "$MAP" "$DISK_512" 4096 65536
	! target crm_mon -1 | grep -A 5 'Failed Resource' || fail 'an action has failed'
	! grep -aE 'WARNING:|BUG[: ]|Call Trace:' "$LAB_LOGS"/{target,*second}.log || fail 'a kernel has warned'
}

cp -u /lab/cluster.tar "$ARCHIVE"
LAB_LOGS=$LAB_LOGS/pacemaker
trap '[ ! -e "$LAB_RUN/second.pid" ] || kill "$(<"$LAB_RUN/second.pid")"; stop_guests' EXIT
start_guests_with_hub "$LAB_SERIES"

add_case "the agent passes ocf-tester, as a clone and by itself" passes_ocf_tester
add_case "Pacemaker promotes the preferred head" started
add_case "the initiator has one disk, by a path to each" connected
add_case "a planned switch, and back" planned_switch
add_case "the active head dies" active_head_dies
add_case "it comes back on standby, and can take over again" comes_back_on_standby
add_case "fio has seen no error" nothing_was_lost
# shellcheck disable=SC2016 # when it runs
run_cases eval 'start_second "$LAB_SERIES"; install_on target; install_on second'
