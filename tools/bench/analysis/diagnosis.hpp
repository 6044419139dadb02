// SPDX-License-Identifier: GPL-2.0
// What the data plainly shows, in sentences.
#pragma once

#include "bench/analysis/series.hpp"

namespace strait::bench {

Words diagnose(const Cases &cases);
// How the hosts of two sides were not alike.
Words diagnose_sides(const Cases &a, const Cases &b);

} // namespace strait::bench
