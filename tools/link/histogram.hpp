// SPDX-License-Identifier: GPL-2.0
// Times in nanoseconds, in constant memory.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace strait::link {

class Histogram {
  public:
    Histogram();
    void add(std::uint64_t value);
    void add(const Histogram &other);

    [[nodiscard]] std::uint64_t count() const { return count_; }
    [[nodiscard]] double minimum() const { return static_cast<double>(minimum_); }
    [[nodiscard]] double maximum() const { return static_cast<double>(maximum_); }
    [[nodiscard]] double mean() const { return sum_ / static_cast<double>(count_); }
    // The value that this share of them does not exceed, within 0.2%.
    [[nodiscard]] double quantile(double share) const;
    // The same, if at least five lie beyond it. With fewer, it would be the maximum by another
    // name.
    [[nodiscard]] std::optional<double> percentile(double share) const;

  private:
    std::vector<std::uint64_t> buckets_;
    std::uint64_t count_ = 0;
    std::uint64_t minimum_ = UINT64_MAX;
    std::uint64_t maximum_ = 0;
    double sum_ = 0;
};

} // namespace strait::link
