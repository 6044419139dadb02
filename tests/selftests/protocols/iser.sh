# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What differs between the protocols, for iSER. srp.sh has the same names.

MODULE=strait_iser KERNEL_DRIVER=ib_isert TPG=$ISCSI_TPG
ACCEPTED=accepted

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
