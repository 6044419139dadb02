// SPDX-License-Identifier: GPL-2.0
// Which of a plan's cases have changed between the ends, and which way. A mean over cases that have
// moved apart would show nothing, so each way is bisected on its own.
#pragma once

#include <functional>

#include "bench/analysis/comparison.hpp"
#include "bench/bisect/search.hpp"

namespace strait::bench {

struct Survey {
    std::vector<Comparison> cases; // of the bad end to the good one
    std::vector<Words> groups; // to be bisected: those that are worse, then those that are better
};

// Results with that many boots of each end, or more, which are labelled with it.
using BootEnds = std::function<const Results &(std::size_t boots)>;

Survey survey_ends(const History &history, const BootEnds &boot_ends, const Metric &metric,
                   const SearchLimits &limits);

// The mean of the logarithms, in which paths that swap places cancel out.
double score_of(const Boot &boot, const Metric &metric, const Words &cases);

} // namespace strait::bench
