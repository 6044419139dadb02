// SPDX-License-Identifier: GPL-2.0
// Whether fio's figures agree with what the target itself has counted.
#pragma once

#include "bench/cases.hpp"

namespace strait::bench {

// Throws if `run.served` says that the target had another load than fio has told. `disks` is how
// many the initiators have, each of which udev may have probed meanwhile.
void check_served(const Run &run, const Load &load, std::size_t disks);

} // namespace strait::bench
