// SPDX-License-Identifier: GPL-2.0
// Whether two sides differ, case by case. Runs of one boot share their luck, so a boot counts
// once, however many runs it has.
#pragma once

#include "bench/analysis/evidence.hpp"
#include "bench/analysis/series.hpp"

namespace strait::bench {

enum class Change : std::uint8_t { Unknown, None, Better, Worse, Failed };

// "cannot tell", "no difference" and so on.
const char *name_of(Change change);

struct Comparison {
    struct Side {
        std::size_t boots = 0;  // that count
        double figure = 0;      // their geometric mean
        std::size_t tries = 0;  // runs and failures
        std::size_t failed = 0; // of those, and runs without any I/O
    };

    std::string name;
    const Metric *metric = nullptr;
    Side a{};
    Side b{};
    Judgement judgement{}; // of the runs that have figures, if both sides have some
    Change change = Change::Unknown;

    [[nodiscard]] bool has_ratio() const { return a.boots != 0 && b.boots != 0; }
};

// A case, on side A and on side B.
using Pair = std::pair<const Series *, const Series *>;

// For each metric, a row for each pair that has figures or failures. All rows together have a risk
// of 5% of a false alarm.
std::vector<Comparison> compare_pairs(const std::vector<Pair> &pairs,
                                      const std::vector<const Metric *> &chosen,
                                      double smallest_change);
// The same, of the cases that both have.
std::vector<Comparison> compare_cases(const Cases &a, const Cases &b,
                                      const std::vector<const Metric *> &chosen,
                                      double smallest_change = kSmallestChange);

} // namespace strait::bench
