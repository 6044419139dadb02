# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What differs between the protocols, for iSER. srp.sh has the same names.

MODULE=strait_iser KERNEL_DRIVER=ib_isert TPG=$ISCSI_TPG
ACCEPTED=accepted
NO_TASK=1 LUN_RESET=5 LOGOUT=logout
# Settings for connect, so that the initiator outlasts a target that is slow to answer.
PATIENCE=('conn[0].timeo.noop_out_timeout=30')

# The variant iser-yn means ImmediateData=Yes and InitialR2T=No. The target's values decide.
IMMEDIATE_DATA=Yes INITIAL_R2T=Yes
[[ $VARIANT != iser-n? ]] || IMMEDIATE_DATA=No
[[ $VARIANT != iser-?n ]] || INITIAL_R2T=No

# acl INITIATOR: initiators are numbered from 1.
acl() {
	iqn_of "$1"
}

listen() {
	target iser_target "ImmediateData=$IMMEDIATE_DATA" "InitialR2T=$INITIAL_R2T"
}

# connect INITIATOR [SETTING=VALUE...]: the stock initiator logs in.
connect() {
	initiator iscsi_login iser "$@" >/dev/null
}

disconnect() {
	initiator iscsi_logout iser "$1"
}

# ib_iser can log out at any time.
await_safe_logout() {
	:
}

connect_by_ipv6() {
	target eval "PORTAL=[$TARGET_IP6]:$ISCSI_PORT iser_target"
	initiator eval "PORTAL=[$TARGET_IP6]:$ISCSI_PORT iscsi_login iser ${*@Q}" >/dev/null
}

connect_eagerly() {
	connect "$1" session.iscsi.DefaultTime2Wait=0 'conn[0].timeo.noop_out_interval=1' \
		'conn[0].timeo.logout_timeout=2'
}
