// SPDX-License-Identifier: GPL-2.0
// The little statistics that comparing takes.
#pragma once

#include <span>
#include <vector>

namespace strait {

double mean(std::span<const double> values);
// Of a sample of at least two.
double variance(std::span<const double> values);
double median(std::vector<double> values);

// The chance that a fair coin shows heads no more often than that.
double chance_of_at_most(double heads, double tosses);

struct Ratio {
    double value = 1;
    double low = 1;
    double high = 1;
};

// Of two means of logarithms.
struct Difference {
    double value;
    double error;
    double degrees; // of freedom

    // How far off it is, in one direction, with that probability. NaN without degrees of freedom.
    [[nodiscard]] double margin(double risk) const;
    [[nodiscard]] Ratio ratio(double confidence = 0.95) const;
};

// Repeats that happen to agree exactly must not make every difference certain.
constexpr double kLeastNoise = 0.002;

} // namespace strait
