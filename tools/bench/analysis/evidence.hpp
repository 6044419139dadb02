// SPDX-License-Identifier: GPL-2.0
// What a few boots prove about one figure. Documentation/measuring.md gives the method.
//
// It may be asked again after every boot, and the answer taken as soon as there is one: each
// number of boots spends its own share of the risk, and the shares add up to the whole.
#pragma once

#include <cstdint>
#include <optional>

#include "common/statistics.hpp"

namespace strait::bench {

// The logarithm of the figure in each boot.
struct Evidence {
    std::vector<double> a;
    std::vector<double> b;
    bool paired = false; // a[i] and b[i] are of one boot
};

struct Standard {
    double smallest_change = 0; // that matters, in percent
    std::size_t figures = 1;    // that are judged together, and share the risk of a false alarm
    std::size_t cases = 1;      // that those are figures of
    bool may_swap = true;       // a boot may land on either of two levels
};

enum class Shift : std::uint8_t { Unknown, None, Up, Down };

struct Judgement {
    Shift shift = Shift::Unknown;
    Ratio ratio{};             // of b to a, with the bounds that `shift` rests on
    bool has_interval = false; // it takes two boots a side
    // Of the side that has fewer, if it is unknown and the boots go on as they have begun. Nothing
    // if kMostBoots would not do.
    std::optional<std::size_t> more_boots{};
};

constexpr std::size_t kMostBoots = 1000;

// Each side needs a boot.
Judgement judge(const Evidence &evidence, const Standard &standard);

} // namespace strait::bench
