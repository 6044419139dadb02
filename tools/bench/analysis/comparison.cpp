// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace strait::bench {
namespace {

constexpr double kRisk = 0.05;

using ByBoot = std::map<const Boot *, double>;

// A difference, whose error is `noise` times `scale`.
struct Estimate {
    Comparison row;
    double value = 0;
    double noise = 0; // from boot to boot
    double scale = 0;
    double degrees = 0;
};

std::vector<double> logarithms(const ByBoot &figures) {
    std::vector<double> values;
    for (const auto &[boot, figure] : figures)
        values.push_back(std::log(figure));
    return values;
}

double squares(const std::vector<double> &values) {
    return values.size() < 2 ? 0 : variance(values) * static_cast<double>(values.size() - 1);
}

// Sides that were measured in the same boots are compared boot by boot.
Estimate estimate(const std::string &name, const Metric &metric, const ByBoot &figures_a,
                  const ByBoot &figures_b) {
    const std::vector<double> a = logarithms(figures_a);
    const std::vector<double> b = logarithms(figures_b);
    const auto count_a = static_cast<double>(a.size());
    const auto count_b = static_cast<double>(b.size());
    Estimate result{{name, &metric, a.size(), b.size(), std::exp(mean(a)), std::exp(mean(b))},
                    mean(b) - mean(a)};

    if (std::ranges::equal(figures_a, figures_b, {}, &ByBoot::value_type::first,
                           &ByBoot::value_type::first)) {
        std::vector<double> gaps;
        std::ranges::transform(b, a, std::back_inserter(gaps), std::minus());
        result.degrees = count_a - 1;
        result.noise = std::sqrt(squares(gaps) / std::max(result.degrees, 1.0));
        result.scale = std::sqrt(1 / count_a);
        return result;
    }
    result.degrees = count_a + count_b - 2;
    result.noise = std::sqrt((squares(a) + squares(b)) / std::max(result.degrees, 1.0));
    result.scale = std::sqrt(1 / count_a + 1 / count_b);
    // The side with fewer boots may be the noisier one.
    if (a.size() > 1 && b.size() > 1)
        result.noise = std::max(
            result.noise, std::sqrt(variance(a) / count_a + variance(b) / count_b) / result.scale);
    return result;
}

// In a few boots a path may happen not to swap, so no case counts as quieter than the average.
double usual_noise(const std::vector<Estimate> &estimates, const Metric *metric) {
    std::vector<double> variances;
    for (const Estimate &other : estimates)
        if (other.row.metric == metric && other.degrees > 0)
            variances.push_back(other.noise * other.noise);
    return std::max(std::sqrt(mean(variances)), kLeastNoise);
}

} // namespace

std::vector<Comparison> compare_cases(const Cases &a, const Cases &b,
                                      const std::vector<const Metric *> &chosen) {
    std::vector<Estimate> estimates;
    for (const Metric *metric : chosen) {
        for (const Series &left : a) {
            const auto right = std::ranges::find(b, left.name, &Series::name);
            if (right != b.end() && !left.figures(*metric).empty() &&
                !right->figures(*metric).empty())
                estimates.push_back(
                    estimate(left.name, *metric, left.by_boot(*metric), right->by_boot(*metric)));
        }
    }

    std::vector<Comparison> rows;
    for (const Estimate &one : estimates) {
        Comparison &row = rows.emplace_back(one.row);
        row.ratio.value = std::exp(one.value);
        if (one.degrees == 0)
            continue;
        const double noise = std::max(one.noise, usual_noise(estimates, row.metric));
        row.ratio = Difference{one.value, noise * one.scale, one.degrees}.ratio(
            1 - kRisk / static_cast<double>(estimates.size()));
        if (row.ratio.low <= 1 && row.ratio.high >= 1)
            row.change = Change::None;
        else
            row.change =
                (one.value > 0) == row.metric->more_is_better ? Change::Better : Change::Worse;
    }
    return rows;
}

} // namespace strait::bench
