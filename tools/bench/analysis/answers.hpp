// SPDX-License-Identifier: GPL-2.0
// Questions that are put to results, and their answers in words and tables.
#pragma once

#include "bench/analysis/comparison.hpp"

namespace strait::bench {

// It points into the results.
struct Answer {
    std::string name_a; // for people
    std::string name_b;
    double smallest_change = 0;
    Cases a;
    Cases b;
    std::vector<const Metric *> metrics;
    std::vector<Comparison> rows;

    // Sentences, with failures first.
    [[nodiscard]] Words verdict() const;
    [[nodiscard]] Words warnings() const;
    // Only a heading if no row has that metric.
    [[nodiscard]] Table ratios(const Metric &metric) const;
};

// If `a` and `b` are one object, its boots are known to be the same on both sides.
Answer answer(const Question &question, const Results &a, const Results &b);

// The plan's. Or else Strait against each peer, and each of a few labels against the one before.
std::vector<Question> questions_of(const Results &results);

// It has too many labels to compare them pair by pair.
bool is_history(const Results &results);

} // namespace strait::bench
