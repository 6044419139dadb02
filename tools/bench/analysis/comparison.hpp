// SPDX-License-Identifier: GPL-2.0
// Whether two sides differ. Runs of one boot share their luck, so a boot counts once, however
// many runs it has.
#pragma once

#include "bench/analysis/series.hpp"
#include "common/statistics.hpp"

namespace strait::bench {

enum class Change : std::uint8_t { Unknown, None, Better, Worse };

struct Comparison {
    std::string name;
    const Metric *metric = nullptr;
    std::size_t boots_a = 0;
    std::size_t boots_b = 0;
    double a = 0; // geometric means over the boots
    double b = 0;
    Ratio ratio{};                   // of b to a
    Change change = Change::Unknown; // with one boot a side, and then there is no interval
};

// For each case that both have. The intervals hold all at once, with 95% confidence.
std::vector<Comparison> compare_cases(const Cases &a, const Cases &b,
                                      const std::vector<const Metric *> &chosen);

} // namespace strait::bench
