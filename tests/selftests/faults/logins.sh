#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Logins that race each other and logouts, that are dropped, and whose initiator is killed.
# shellcheck source=tests/selftests/faults/lib.sh
. "$(dirname "$0")/lib.sh"

still_logs_in() {
	only_the_bystander_is_left
	expect "$ACCEPTED; tag=1 status=0x0" probe login command,cdb=120000000000 wait
	only_the_bystander_is_left
}

# Any of them may be replaced at any step, and then gives up.
one_identity() {
	local each racer endings=("$LOGOUT" "$LOGOUT wait" wait '')
	each=$(amount 5 50)
	for racer in "${!endings[@]}"; do
		initiator job_start "racer$racer" eval "for i in {1..$each}; do ${PROTOCOL}_probe login \
			command,lun=1,cdb=$(read10 0 128),in=65536 ${endings[racer]} || true; done"
	done
	for racer in "${!endings[@]}"; do
		REMOTE_TIMEOUT=1800 initiator job_wait "racer$racer"
	done | grep -c ^accepted >/dev/null
	still_logs_in
}

# LIO negotiates one login of a portal group at a time, so only the last of a batch gets midway.
dropped() {
	local batch=20 steps=()
	if [ "$PROTOCOL" = srp ]; then
		steps=('login,stop=asked'{,,,,})
	else
		steps=('login,stop=connected'{,,,} 'login,stop=midway')
	fi
	[ "$LAB_SERIES" = debug ] || batch=$(amount 6 200)
	for (( ; batch > 0; batch--)); do
		probe "${steps[@]}" >/dev/null
		# Requests queue in the target's CM, and a whole login waits until it has caught up.
		((batch % 5 != 1)) || probe login >/dev/null
	done
	# If a REJ overtakes its REQ, the CM gives that login up only after 16 REPs, which take 66 s.
	target eval 'AWAIT_SECONDS=150 await has_channels 1'
	still_logs_in
}

killed() {
	random_file data 262144
	start_probe login "${WARM_UP[@]}" pause,name=ready \
		"command,count=8,cdb=$(write10 0 512),out=/tmp/data" \
		"command,tag=20,count=8,cdb=$(read10 0 512),in=262144" pause,name=never
	reach ready
	target stall slow
	go_on ready
	reach never
	initiator pkill -KILL -P "$(initiator get /run/jobs/probe.pid)"
	bystander_is_served
	target resume slow
	still_logs_in
}

add_case "logins with one identity race logouts" one_identity
add_case "connections are dropped before their login ends" dropped
add_fault "an initiator is killed with commands in a disk" killed
add_case "another initiator was served throughout" bystander_noticed_nothing
run_cases serve_with_bystander
