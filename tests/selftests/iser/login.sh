#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Logins: CHAP, ACLs, what is negotiated, the limit on buffers, and reinstatement.
# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/../lib.sh"

ACL=$TPG/acls/$(acl 1)
CHAP=(session.auth.authmethod=CHAP session.auth.username=initiator)
SECRET=session.auth.password=initiators-secret
MUTUAL=(session.auth.username_in=target session.auth.password_in=the-targets-secret)

setup() {
	target load_module strait_iser
	target mapped_disk slow "$DISK_512"
	target iblock disk /dev/mapper/slow
	serve disk
}

# works INITIATOR SETTING...
works() {
	connect "$@"
	raises stats/express verified_io "$(disk "$1")" '' 4096 262144
	disconnect "$1"
}

# shut_out INITIATOR SETTING...
shut_out() {
	target await has_channels 0
	refuses connect "$@"
	expect '' initiator imported_disks
	target await has_channels 0
}

unlisted() {
	shut_out 7
	expect 'refused 0x202' probe login,ext=7
}

chap() {
	target put "$TPG/attrib/authentication" 1
	target put_bare "$ACL/auth/userid" initiator
	target put_bare "$ACL/auth/password" initiators-secret
	works 1 "${CHAP[@]}" "$SECRET"
}

no_secret() {
	shut_out 1
	expect 'refused 0x201' probe login
}

mutual_chap() {
	target put_bare "$ACL/auth/userid_mutual" target
	target put_bare "$ACL/auth/password_mutual" the-targets-secret
	works 1 "${CHAP[@]}" "$SECRET" "${MUTUAL[@]}"
	shut_out 1 "${CHAP[@]}" "$SECRET" "${MUTUAL[@]}" session.auth.password_in=not-the-targets
	target put "$TPG/attrib/authentication" 0
}

# Both sides ask for more than Strait has.
terms_are_lowered() {
	target put "$TPG/param/MaxConnections" 4
	target put "$TPG/acls/$(acl 2)/attrib/default_erl" 2
	expect 'accepted 1; accepted 0; accepted None; accepted None' probe \
		login,ext=2,show={MaxConnections,ErrorRecoveryLevel,HeaderDigest,DataDigest}
}

# refused STATUS OPTIONS CAUSE
refused() {
	target forget_log
	expect "refused $1; closed" probe "login,ext=2,$2" wait
	expect_log "$3"
}

# segment OFFERED AGREED
segment() {
	expect "accepted $2" probe "login,ext=2,TargetRecvDataSegmentLength=$1,show=TargetRecvDataSegmentLength"
}

# One eighth of the data is immediate.
lowered_segment_is_used() {
	target put "$TPG/param/InitialR2T" No
	target put "$TPG/param/FirstBurstLength" 262144
	target await has_channels 0
	random_file data 262144
	start_probe login,ext=2,TargetRecvDataSegmentLength=262144 "${WARM_UP[@]}" \
		"command,cdb=$(write10 0 512),out=/tmp/data" wait pause,name=end
	reach end
	expect 7 target total stats/data_outs
	go_on end
	expect 'tag=1 status=0x0' answers 1
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 262144
}

# stock_segment INITIAL_R2T DATA_OUTS: the latter for a write of 256 KiB.
stock_segment() {
	target put "$TPG/param/InitialR2T" "$1"
	target put "$TPG/param/FirstBurstLength" 262144
	target await has_channels 0
	connect 2 'conn[0].iscsi.MaxXmitDataSegmentLength=262144' session.iscsi.FirstBurstLength=262144
	clear_attentions "$(disk 2)"
	random_file data 32768
	counts stats/immediate_writes 1 expect good send "$(disk 2)" "cdb=$(write10 0 64),out=/tmp/data"
	expect "$(file_digest data)" stored_digest "$DISK_512" 0 32768
	random_file data 262144
	counts stats/data_outs "$2" expect good send "$(disk 2)" "cdb=$(write10 0 512),out=/tmp/data"
	verified_io "$(disk 2)" "$DISK_512" 4096 32768 36864 262144
	disconnect 2
	target put "$TPG/param/FirstBurstLength" 65536
}

no_invalidation() {
	initiator reload_initiator ib_iser always_register=N
	connect 2
	counts stats/invalidations 0 verified_io "$(disk 2)" "$DISK_512" 4096 262144
	disconnect 2
	initiator reload_initiator ib_iser
}

protection() {
	needs_soft_roce 'its adapter must lack the offload'
	target put "$TPG/attrib/t10_pi" 1
	works 2
	expect_log "the adapter at $TARGET_IP has no signature offload"
}

reinstatement() {
	target await has_channels 0
	expect 'accepted; accepted; accepted; closed; tag=1 status=0x0; tag=1 status=0x0' probe \
		login,ext=2 login,ext=3 login,ext=2 channel,index=0 wait \
		channel,index=1 command,cdb=12 wait channel,index=2 command,cdb=12 wait
}

# Without ACLs, an initiator may call itself anything.
odd_name() {
	target put "$TPG/attrib/generate_node_acls" 1
	target await has_channels 0
	start_probe login,InitiatorName=$'odd\tname' pause,name=seen
	reach seen
	expect 'odd\tname; odd\tname,i,0x800000000001' target eval "cat $SESSIONS/*/{acl,initiator}"
	go_on seen
}

add_case "an unlisted initiator gets no access" unlisted
add_case "one-way CHAP" chap
add_case "a wrong secret gets no access" shut_out 1 "${CHAP[@]}" session.auth.password=not-the-secret
add_case "nor does no secret" no_secret
add_case "mutual CHAP" mutual_chap
add_case "one connection, no recovery and no digests" terms_are_lowered
add_case "a second connection" refused 0x208 tsih=1 'only its first connection'
add_case "no RDMA extensions" refused 0x200 RDMAExtensions=No 'RDMAExtensions=Yes'
add_case "the largest PDU is agreed to" segment 32768 32768
add_case "a larger one is negotiated down" segment 32769 32768
add_case "also if it is offered in hex" segment 0xffffff 32768
add_case "a burst comes in PDUs of that size" lowered_segment_is_used
add_case "the stock initiator keeps to it in Data-Out" stock_segment No 7
add_case "and in immediate data" stock_segment Yes 0
add_case "no invalidation unless it is agreed" no_invalidation
add_case "an adapter without T10-PI says so" protection
add_case "a new login replaces its own old session only" reinstatement
add_case "a name stays text" odd_name
run_cases setup
