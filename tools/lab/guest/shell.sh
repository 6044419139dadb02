# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The functions that a guest, or another host, offers to the tests and to a person.

shopt -s nullglob
# shellcheck source=tools/lab/addresses.sh
. "${BASH_SOURCE[0]%/*}/../addresses.sh"
# shellcheck source=tools/lab/guest/common.sh
. "${BASH_SOURCE[0]%/*}/common.sh"
if in_lab; then
	# shellcheck source=tools/lab/guest/lab.sh
	. "${BASH_SOURCE[0]%/*}/lab.sh"
	# shellcheck source=tools/lab/guest/infiniband.sh
	. "${BASH_SOURCE[0]%/*}/infiniband.sh"
	# shellcheck source=tools/lab/guest/multipath.sh
	. "${BASH_SOURCE[0]%/*}/multipath.sh"
	# shellcheck source=tools/lab/guest/cluster.sh
	. "${BASH_SOURCE[0]%/*}/cluster.sh"
fi
if [ "${lab_role:?}" = target ]; then
	RDMA_DEVICE=$TARGET_DEVICE RDMA_PORT=$TARGET_PORT
	# shellcheck source=tools/lab/guest/target.sh
	. "${BASH_SOURCE[0]%/*}/target.sh"
	# shellcheck source=tools/lab/guest/observe.sh
	. "${BASH_SOURCE[0]%/*}/observe.sh"
else
	RDMA_DEVICE=$INITIATOR_DEVICE RDMA_PORT=$INITIATOR_PORT
	# shellcheck source=tools/lab/guest/initiator.sh
	. "${BASH_SOURCE[0]%/*}/initiator.sh"
fi
