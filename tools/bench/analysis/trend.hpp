// SPDX-License-Identifier: GPL-2.0
// How each path has moved from kernel to kernel, in the order of their first boots.
#pragma once

#include "bench/analysis/comparison.hpp"

namespace strait::bench {

struct Move {
    std::string from; // labels
    std::string to;
    Comparison comparison;
};

struct PathTrend {
    Move whole;              // from the first kernel that has the path to the last
    std::vector<Move> steps; // between neighbours, where it has moved or failed
};

struct Trend {
    const Metric *metric;
    Table table; // a row for each label, and a column for each path
    std::vector<PathTrend> paths;

    // A sentence for each path.
    [[nodiscard]] Words verdict() const;
    [[nodiscard]] Table moves() const;
};

// Boots of one kernel differ by several percent, and a history often has just one of each.
constexpr double kSmallestMove = 10; // percent

Trend trend_of(const Results &results, const Metric &metric, double smallest_move = kSmallestMove);

} // namespace strait::bench
