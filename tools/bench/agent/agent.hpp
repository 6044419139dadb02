// SPDX-License-Identifier: GPL-2.0
// The part of strait-bench that runs on each host, as root. protocol.hpp has what it is told.
#pragma once

namespace strait::bench {

// Serves standard input until that ends, and then takes back all that it has changed.
int run_agent();

} // namespace strait::bench
