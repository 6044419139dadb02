// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace strait::bench {
namespace {

constexpr double kRisk = 0.05;
// Of a false alarm by boots that happen to land on one level for A, and on the other for B.
constexpr double kLuckRisk = 0.04;
// Paths have been seen to swap by 1.4 times. A larger change is not put down to that.
constexpr double kWidestSwap = 1.5;

// One side's boots, or the gaps within paired ones.
struct Scatter {
    double boots;
    double deviation;
};

Scatter scatter_of(const std::vector<double> &values) {
    return {static_cast<double>(values.size()),
            std::max(values.size() < 2 ? 0 : std::sqrt(variance(values)), kLeastNoise)};
}

struct Summary {
    double change = 0;
    std::vector<Scatter> scatters;
    double stray_share = 0; // of boots that speak against the change

    [[nodiscard]] double boots() const {
        return std::ranges::min(scatters, {}, &Scatter::boots).boots;
    }

    // One for each boot that could have gone the other way.
    [[nodiscard]] double tosses() const { return boots() * static_cast<double>(scatters.size()); }

    // The shares of 2, 3, 4... boots are 1/4, 3/20, 1/10 and so on.
    [[nodiscard]] double risk() const { return kRisk * 3 / ((boots() + 1) * (boots() + 2)); }

    // Banerjee's: each side has its own t, so it holds however unequal the noise and the counts.
    [[nodiscard]] double margin(double one_sided_risk) const {
        double squares = 0;
        for (const auto &[count, deviation] : scatters)
            squares += std::pow(
                Difference{0, deviation / std::sqrt(count), count - 1}.margin(one_sided_risk), 2);
        return std::sqrt(squares);
    }
};

double share_beyond(const std::vector<double> &values, double line, double direction) {
    const auto count = std::ranges::count_if(
        values, [&](double value) { return (value - line) * direction >= 0; });
    return static_cast<double>(count) / static_cast<double>(values.size());
}

Summary summarize(const Evidence &evidence) {
    const auto &[a, b, paired] = evidence;
    const double change = mean(b) - mean(a);
    if (paired) {
        std::vector<double> gaps;
        std::ranges::transform(b, a, std::back_inserter(gaps), std::minus());
        return {change, {scatter_of(gaps)}, share_beyond(gaps, 0, -change)};
    }
    const double middle = mean(a) + change / 2;
    return {change,
            {scatter_of(a), scatter_of(b)},
            (share_beyond(a, middle, change) + share_beyond(b, middle, -change)) / 2};
}

// Student's t takes boots that have all had the same luck for quiet ones. A count does not.
bool is_beyond_luck(const Summary &summary, const Standard &standard) {
    const double strays = std::round(summary.stray_share * summary.tosses());
    return !standard.may_swap || std::abs(summary.change) >= std::log(kWidestSwap) ||
           2 * chance_of_at_most(strays, summary.tosses()) <=
               kLuckRisk / static_cast<double>(standard.cases);
}

Ratio ratio_within(double change, double margin) {
    return {std::exp(change), std::exp(change - margin), std::exp(change + margin)};
}

Judgement decide(const Summary &summary, const Standard &standard) {
    const double size = std::abs(summary.change);
    if (summary.boots() < 2)
        return {Shift::Unknown, ratio_within(summary.change, 0)};

    const double wide = summary.margin(summary.risk() / 2 / static_cast<double>(standard.figures));
    if (size > wide && is_beyond_luck(summary, standard))
        return {summary.change > 0 ? Shift::Up : Shift::Down, ratio_within(summary.change, wide),
                true};

    // To miss a change, that one figure has to be wrong, and in one direction.
    const double narrow = summary.margin(summary.risk());
    if (size + narrow < std::log1p(standard.smallest_change / 100) &&
        (!standard.may_swap || chance_of_at_most(0, summary.tosses()) <= kRisk))
        return {Shift::None, ratio_within(summary.change, narrow), true};
    return {Shift::Unknown, ratio_within(summary.change, wide), true};
}

std::optional<std::size_t> boots_wanted(Summary summary, const Standard &standard) {
    const auto done = static_cast<std::size_t>(summary.boots());
    for (std::size_t boots = done + 1; boots <= kMostBoots; boots += 1 + boots / 20) {
        for (Scatter &scatter : summary.scatters)
            scatter.boots = std::max(scatter.boots, static_cast<double>(boots));
        if (decide(summary, standard).shift != Shift::Unknown)
            return boots - done;
    }
    return std::nullopt;
}

} // namespace

Judgement judge(const Evidence &evidence, const Standard &standard) {
    const Summary summary = summarize(evidence);
    Judgement judgement = decide(summary, standard);
    if (judgement.shift == Shift::Unknown)
        judgement.more_boots = boots_wanted(summary, standard);
    return judgement;
}

} // namespace strait::bench
