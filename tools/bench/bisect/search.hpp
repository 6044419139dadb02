// SPDX-License-Identifier: GPL-2.0
// Decides what to boot, how often, and whom to blame.
//
// A boot gives one score, a logarithm. The noise is the scatter of all candidates' boots about
// their own means. A few boots can be lucky, above all when paths swap between two levels, so a
// verdict only steers the search: the range that it ends in must then hold on boots that had no
// part in finding it. If it does not, the search starts over, with all scores and more boots.
//
// It is deterministic. Given the scores of an interrupted search again, it ends up where that was.
#pragma once

#include "bench/bisect/history.hpp"
#include "common/statistics.hpp"

namespace strait::bench {

// The score of a candidate's boot of that number; nothing if it cannot be built or run.
using Measure =
    std::function<std::optional<double>(const std::string &candidate, std::size_t boot)>;

struct SearchLimits {
    std::size_t most_boots = 24;   // of one candidate, for one decision
    double smallest_change = 0.05; // ends that are surely closer than this do not differ
};

// Ratios are of the bad side's figure to the good side's, with their 95% intervals.
struct Finding {
    bool ends_differ = false;
    bool ends_agree = false; // the smallest change is ruled out
    Ratio ends;
    Range range;  // if they differ
    Ratio across; // the range
};

Finding search(History &history, const Measure &measure, const SearchLimits &limits,
               const std::function<void(const std::string &news)> &say);

} // namespace strait::bench
