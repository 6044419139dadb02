// SPDX-License-Identifier: GPL-2.0
// What a target has served, by its own count.
#pragma once

#include "bench/agent/storage.hpp"

namespace strait::bench {

// Running totals of "commands" and "bytes". Without those, of the "packets" that the RDMA ports
// have received, and nothing if there is no count at all.
Figures count_served(const Export &shared, const Storage &storage, const Watch &watch);

} // namespace strait::bench
