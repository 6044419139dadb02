#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Numbering, the window, counters, Hello, NOPs, Reject and logout. The probe checks every StatSN.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

READ="command,cdb=$(read10 0 8),in=4096"
ACL=$TPG/acls/$(acl 1)

setup() {
	serve_slow_and_plain
	random_file data 4096
}

# gives ANSWERS STEP...: what follows the login and the warm-up.
gives() {
	local wanted=$1
	shift
	expect "$wanted" eval "probe login ${WARM_UP[*]} ${*@Q} | tail -n +4"
}

# The express reads are stuck, and commands through LIO pass them.
interleaving() {
	start_probe login "${WARM_UP[@]}" pause,name=ready "$READ,count=30" \
		command,tag=100,count=30,lun=1,cdb=12 nop,tag=200 wait,count=31 window pause,name=passed \
		wait,count=30 window
	stick 60
	reach passed
	target resume slow
	go_on passed
	expect 'window=34; window=64' eval 'probe_result | grep -vE "^(accepted|tag=[0-9]+ (status=0x[02]|pong=)( sense=\S+)?)$"'
}

# A command beyond the window is ignored, and can be sent again.
window_is_full() {
	target put "$ACL/cmdsn_depth" 4
	start_probe login "${WARM_UP[@]}" pause,name=ready "$READ,count=5" nop wait pause,name=full \
		wait,count=4 window "$READ,tag=5,skip=0xffffffff" wait
	stick 4
	reach full
	expect 6 target total stats/commands
	target resume slow
	go_on full
	expect 'window=3; tag=5 status=0x0' answers 2
}

widest_window() {
	target put "$ACL/cmdsn_depth" 512
	start_probe login "${WARM_UP[@]}" pause,name=ready "$READ,count=512" wait,count=512 window
	stick 512
	target resume slow
	expect 512 eval 'answers 513 | grep -c status=0x0$'
	expect window=512 answers 1
	target put "$ACL/cmdsn_depth" 64
}

counters() {
	local stats=$ACL/fabric_statistics/iscsi_sess_stats
	start_probe login "${WARM_UP[@]}" "$READ" wait "$READ" wait \
		"command,cdb=$(write10 0 8),out=/tmp/data" wait pause,name=end
	reach end
	expect '5; 5; 8192; 4096' target cat "$stats"/{cmd_pdus,rsp_pdus,txdata_octs,rxdata_octs}
	expect 3 target total stats/express
	target grep -qE '0x00000040 +0x00000040 +0x00000003 +0x00000042' "$ACL/info"
	go_on end
}

# greets ORD LOGIN_OPTIONS HELLO_OPTIONS: the exchange takes no number and no place in the window.
greets() {
	expect "accepted; hello version=10 max=10 ord=$1; tag=1 status=0x0; window=64" \
		probe "login,$2" "hello,$3" wait command,cdb=12 wait window
}

# The target does not answer a declaration, so the probe still has its own value.
declares_hello() {
	expect 'accepted Yes; accepted No' probe login,show=iSERHelloRequired,iSERHelloRequired={Yes,No}
}

# hello_fails ANSWERS CAUSE STEP...
hello_fails() {
	target forget_log
	expect "$1" probe "${@:3}"
	expect_log "$2"
}

hello_out_of_turn() {
	local cause='closing: a Hello is not the first message after the login'
	hello_fails 'connected; closed' "$cause" login,stop=connected hello wait
	hello_fails 'midway; closed' "$cause" login,stop=midway hello wait
	hello_fails 'accepted; tag=1000 pong=; closed' "$cause" login nop wait hello wait
	hello_fails 'accepted; hello version=10 max=10 ord=4; closed' "$cause" login hello wait hello wait
}

target_pings() {
	target put "$ACL/attrib/nopin_timeout" 3
	target put "$ACL/attrib/nopin_response_timeout" 3
	expect 'accepted; ping; ping; tag=1 status=0x0' probe login,pings=show wait wait command,cdb=12 wait
}

deaf_initiator() {
	expect 'accepted; ping; closed' probe login,pings=ignore wait wait
	expect_log 'has not answered a ping in 3 s'
}

# Once with only the initiator pinging, and once with only the target.
stock_pings() {
	local tracing=/sys/kernel/tracing session
	connect 1 'conn[0].timeo.noop_out_interval=0'
	connect 2 'conn[0].timeo.noop_out_interval=1'
	target put "$tracing/trace" ''
	target put "$tracing/events/strait/strait_complete/enable" 1
	for session in "$(target session_of "$(acl 1)")" "$(target session_of "$(acl 2)")"; do
		target await eval "((\$(grep -c ' id=${session##*/}\..*outcome=own' $tracing/trace) > 1))"
		target test -e "$session"
	done
	disconnect 1
	disconnect 2
	target put "$ACL/attrib/nopin_timeout" 15
}

logout_waits() {
	local logouts=$LIO/iscsi/$TARGET_IQN/fabric_statistics/iscsi_logout_stats/normal_logouts before
	before=$(target get "$logouts")
	start_probe login "${WARM_UP[@]}" pause,name=ready "command,cdb=$(write10 0 8),out=/tmp/data" \
		logout nop,tag=9 wait pause,name=waiting wait,count=3
	stick 1
	reach waiting
	target resume slow
	go_on waiting
	expect 'tag=9 pong=; tag=1 status=0x0; tag=1000 logout=0; closed' answers 4
	expect $((before + 1)) target get "$logouts"
}

add_case "express and LIO commands interleave" interleaving
add_case "a full window" window_is_full
add_case "the widest window" widest_window
add_case "a command number that was used already is ignored" gives 'tag=2 status=0x0' \
	"$READ,skip=0xffffffff" "$READ,tag=2" wait
add_case "the session's iSCSI counters" counters
add_case "a Hello is answered" greets 4 iSERHelloRequired=Yes ird=4
add_case "also if it was not announced, and has more versions" greets 4 ext=1 min=1,max=15
add_case "the ORD is within the initiator's IRD" greets 2 reads=8 ird=2
add_case "and within the connection's depth" greets 3 reads=3 ird=256
add_case "a Hello in a discovery session" expect 'accepted; hello version=10 max=10 ord=4; tag=1000 pong=' \
	probe login,SessionType=Discovery hello wait nop wait
add_case "iSERHelloRequired is understood" declares_hello
add_case "a Hello with no common version" hello_fails 'accepted; rejected version=10 max=10 ord=4; closed' \
	'versions 1 to 9' login hello,min=1,max=9 wait,count=2
add_case "a Hello that allows no READ" hello_fails 'accepted; rejected version=10 max=10 ord=0; closed' \
	'an IRD of 0' login hello,ird=0 wait,count=2
add_case "a Hello that is cut short" hello_fails 'accepted; closed' 'closing: a Hello has the wrong length' \
	login hello,length=3 wait
add_case "a Hello at any other time" hello_out_of_turn
add_case "a ping is echoed" gives 'tag=1000 pong=0102030405' nop,hex=0102030405 wait
add_case "a numbered ping gives its place back" gives 'tag=1000 pong=; window=64' nop,opcode=0 wait window
add_case "the target pings" target_pings
add_case "an initiator that does not answer is dropped" deaf_initiator
add_case "a pause does not make a Hello the first message" hello_fails 'accepted; tag=1000 pong=; ping; closed' \
	'a Hello is not the first' login,pings=ignore nop wait wait hello wait
add_case "no ping goes ahead of an announced Hello" hello_fails 'accepted; closed' 'its Hello has not come in 3 s' \
	login,iSERHelloRequired=Yes,pings=show wait
add_case "but pings follow it" expect 'accepted; hello version=10 max=10 ord=4; ping' \
	probe login,iSERHelloRequired=Yes,pings=show hello wait,count=2
add_case "pings with the stock initiator" stock_pings
add_case "SNACK is rejected" gives 'reject=5 opcode=0x50; tag=1 status=0x0' nop,opcode=0x50 wait "$READ" wait
add_case "an immediate command is rejected" gives 'reject=6 opcode=0x41' "$READ,opcode=0x41" wait
add_case "an unknown text key is rejected, and its number stays free" \
	gives 'reject=5 opcode=0x4; tag=1 status=0x0' text,hex=583d3100 wait "$READ,skip=0xffffffff" wait
add_case "residuals" gives 'tag=1 status=0x0 under=512; tag=1 status=0x0 over=512' \
	"command,cdb=$(read10 0 1),in=1024" wait "command,cdb=$(read10 0 2),in=512" wait
add_case "both directions at once" gives 'tag=1 status=0x2 sense=5/0e/03' "$READ,flags=0xe1" wait
add_case "a logout follows every answer" logout_waits
add_case "a logout of another connection, or for recovery" \
	gives 'tag=1000 logout=1; tag=1000 logout=2; tag=1 status=0x0' \
	logout,reason=1,cid=9 wait logout,reason=2 wait "$READ" wait
run_cases setup
