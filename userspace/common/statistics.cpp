// SPDX-License-Identifier: GPL-2.0
#include "common/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace strait {
namespace {

namespace policies = boost::math::policies;

// Where there is no quantile, the answer is NaN or infinity, and so no difference is significant.
using Policy = policies::policy<policies::domain_error<policies::ignore_error>,
                                policies::overflow_error<policies::ignore_error>,
                                policies::evaluation_error<policies::ignore_error>,
                                policies::promote_double<false>>;
using StudentsT = boost::math::students_t_distribution<double, Policy>;

} // namespace

double mean(std::span<const double> values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
    const double centre = mean(values);
    double squares = 0;
    for (const double value : values)
        squares += (value - centre) * (value - centre);
    return squares / static_cast<double>(values.size() - 1);
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values.at((values.size() - 1) / 2) + values.at(values.size() / 2)) / 2;
}

double chance_of_at_most(double heads, double tosses) {
    return cdf(boost::math::binomial_distribution<double, Policy>(tosses, 0.5),
               std::min(heads, tosses));
}

double Difference::margin(double risk) const {
    return quantile(complement(StudentsT(degrees), risk)) * error;
}

Ratio Difference::ratio(double confidence) const {
    const double half = margin((1 - confidence) / 2);
    return {std::exp(value), std::exp(value - half), std::exp(value + half)};
}

} // namespace strait
