// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/comparison.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace strait::bench {
namespace {

// Sides that were measured in the same boots are compared boot by boot.
Evidence evidence_of(const Series &left, const Series &right, const Metric &metric) {
    const std::map<const Boot *, double> a = left.by_boot(metric);
    const std::map<const Boot *, double> b = right.by_boot(metric);
    Evidence evidence;
    evidence.paired =
        std::ranges::count_if(a, [&](const auto &one) { return b.contains(one.first); }) >= 2;
    for (const auto &[boot, figure] : a)
        if (!evidence.paired || b.contains(boot))
            evidence.a.push_back(std::log(figure));
    for (const auto &[boot, figure] : b)
        if (!evidence.paired || a.contains(boot))
            evidence.b.push_back(std::log(figure));
    return evidence;
}

Comparison::Side side_of(const Series &series, const std::vector<double> &logarithms) {
    return {logarithms.size(), logarithms.empty() ? 0 : std::exp(mean(logarithms)),
            series.runs().size() + series.failures.size(), series.failed()};
}

Change change_of(const Comparison &row) {
    const Shift shift = row.judgement.shift;
    if (row.a.failed + row.b.failed != 0)
        return Change::Failed;
    if (shift == Shift::Unknown || shift == Shift::None)
        return shift == Shift::None ? Change::None : Change::Unknown;
    return (shift == Shift::Up) == row.metric->more_is_better ? Change::Better : Change::Worse;
}

} // namespace

const char *name_of(Change change) {
    constexpr std::array kNames{"cannot tell", "no difference", "better", "worse", "failed"};
    return kNames.at(static_cast<std::size_t>(change));
}

std::vector<Comparison> compare_pairs(const std::vector<Pair> &pairs,
                                      const std::vector<const Metric *> &chosen,
                                      double smallest_change) {
    std::vector<Comparison> rows;
    std::vector<Evidence> evidence;
    std::set<const Pair *> compared;
    for (const Metric *metric : chosen) {
        for (const Pair &pair : pairs) {
            const auto [left, right] = pair;
            Evidence boots = evidence_of(*left, *right, *metric);
            const Comparison row{left->name, metric, side_of(*left, boots.a),
                                 side_of(*right, boots.b)};
            if (!row.has_ratio() && row.a.failed + row.b.failed == 0)
                continue;
            rows.push_back(row);
            evidence.push_back(std::move(boots));
            compared.insert(&pair);
        }
    }

    for (std::size_t i = 0; i < rows.size(); i++) {
        Comparison &row = rows[i];
        if (row.has_ratio())
            row.judgement = judge(evidence[i], {smallest_change, rows.size(), compared.size(),
                                                row.metric->depends_on_placement()});
        row.change = change_of(row);
    }
    return rows;
}

std::vector<Comparison> compare_cases(const Cases &a, const Cases &b,
                                      const std::vector<const Metric *> &chosen,
                                      double smallest_change) {
    std::vector<Pair> pairs;
    for (const Series &left : a)
        if (const auto right = std::ranges::find(b, left.name, &Series::name); right != b.end())
            pairs.emplace_back(&left, &*right);
    return compare_pairs(pairs, chosen, smallest_change);
}

} // namespace strait::bench
