# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The functions that a guest offers, to the host and to a person.

shopt -s nullglob
# shellcheck source=tools/lab/addresses.sh
. /src/tools/lab/addresses.sh
# shellcheck source=tools/lab/guest/common.sh
. /src/tools/lab/guest/common.sh
if [ "${lab_role:?}" = target ]; then
	# shellcheck source=tools/lab/guest/target.sh
	. /src/tools/lab/guest/target.sh
	# shellcheck source=tools/lab/guest/observe.sh
	. /src/tools/lab/guest/observe.sh
else
	# shellcheck source=tools/lab/guest/initiator.sh
	. /src/tools/lab/guest/initiator.sh
fi
