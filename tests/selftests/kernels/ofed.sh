#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The build finds OFED, and takes its headers and symbol versions. This OFED is made up of the kernel's own.
# shellcheck source=tests/selftests/kernels/lib.sh
. "$(dirname "$0")/lib.sh"

OFED=$WORK/ofa_kernel/x86_64/$RELEASE

make_ofed() {
	mkdir -p "$OFED/include/linux"
	cp -r "$HEADERS/rdma" "$OFED/include"
	echo '#define FOR_OFED' >"$OFED/include/linux/compat-2.6.h"
	printf '%s\n' '#ifndef FOR_OFED' '#error compat-2.6.h has to come first' '#endif' >>"$OFED/include/rdma/ib_verbs.h"
	printf '0x12345678\t__ib_alloc_pd\t%s\tEXPORT_SYMBOL\t\n' "$OFED/ib_core" >"$OFED/Module.symvers"
}

is_used() {
	make_ofed
	build_in ofed "ofed-root=$WORK/ofa_kernel"
	grep -q "$OFED/include/rdma/ib_verbs.h" "$WORK/ofed/drivers/strait/core/rdma/.cq.o.cmd"
	says $'0x12345678\t__ib_alloc_pd' modprobe --dump-modversions "$WORK/ofed/strait.ko"
}

add_case "one that is installed for this kernel is used" is_used
add_case "one that has not been built is refused" \
	complains 'has no Module.symvers, so it is not a built OFED' build_in unbuilt "OFED_DIR=$WORK"
run_cases
