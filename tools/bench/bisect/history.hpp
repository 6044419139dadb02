// SPDX-License-Identifier: GPL-2.0
// The candidates of a bisection: the commits of a git range, or a list of kernels.
#pragma once

#include <functional>

#include "common/text.hpp"

namespace strait::bench {

enum class Verdict : std::uint8_t { Good, Bad, Skip, Stop };
using Judge = std::function<Verdict(const std::string &candidate)>;

// The change is in one of `suspects`.
struct Range {
    Words goods; // judged ones that bound it
    std::string bad;
    Words suspects; // `bad` among them
};

class History {
  public:
    History() = default;
    History(const History &) = delete;
    History &operator=(const History &) = delete;
    virtual ~History() = default;

    // Halves the whole range until nothing more can be judged, or until Stop.
    virtual void walk(const Judge &judge) = 0;
    // The smallest that these verdicts leave. The two ends are among them.
    virtual Range narrowest(const Words &goods, const Words &bads) = 0;
    // For people.
    virtual std::string describe(const std::string &candidate) { return candidate; }

    std::string good_end;
    std::string bad_end;
};

class ListHistory : public History {
  public:
    // From the good end to the bad one.
    explicit ListHistory(Words names);
    void walk(const Judge &judge) override;
    Range narrowest(const Words &goods, const Words &bads) override;

  private:
    Words names_;
};

} // namespace strait::bench
