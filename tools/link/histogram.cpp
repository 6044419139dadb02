// SPDX-License-Identifier: GPL-2.0
#include "link/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace strait::link {
namespace {

// A bucket is a value's leading 9 bits, and how many follow them.
constexpr unsigned kBits = 9;
constexpr std::uint64_t kPerDoubling = 1U << (kBits - 1);
// Some 18 minutes. Only the maximum and the mean tell longer times apart.
constexpr std::uint64_t kLongest = (std::uint64_t{1} << 40U) - 1;

std::uint64_t bucket_of(std::uint64_t value) {
    const auto shift = static_cast<unsigned>(std::bit_width(value >> kBits));
    return shift * kPerDoubling + (value >> shift);
}

double middle_of(std::uint64_t bucket) {
    const std::uint64_t shift = std::max<std::uint64_t>(bucket / kPerDoubling, 1) - 1;
    const std::uint64_t first = (bucket - shift * kPerDoubling) << shift;
    return static_cast<double>(2 * first + (std::uint64_t{1} << shift) - 1) / 2;
}

} // namespace

Histogram::Histogram() : buckets_(bucket_of(kLongest) + 1) {}

void Histogram::add(std::uint64_t value) {
    buckets_[bucket_of(std::min(value, kLongest))]++;
    count_++;
    minimum_ = std::min(minimum_, value);
    maximum_ = std::max(maximum_, value);
    sum_ += static_cast<double>(value);
}

void Histogram::add(const Histogram &other) {
    std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus());
    count_ += other.count_;
    minimum_ = std::min(minimum_, other.minimum_);
    maximum_ = std::max(maximum_, other.maximum_);
    sum_ += other.sum_;
}

double Histogram::quantile(double share) const {
    if (count_ == 0)
        return 0;
    const double rank = std::max(1.0, std::ceil(share * static_cast<double>(count_)));
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < buckets_.size(); bucket++) {
        seen += buckets_[bucket];
        if (static_cast<double>(seen) >= rank)
            return std::clamp(middle_of(bucket), minimum(), maximum());
    }
    return maximum();
}

std::optional<double> Histogram::percentile(double share) const {
    constexpr double kLeastBeyond = 5;
    return static_cast<double>(count_) >= std::round(kLeastBeyond / (1 - share))
               ? std::optional(quantile(share))
               : std::nullopt;
}

} // namespace strait::link
