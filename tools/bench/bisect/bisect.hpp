// SPDX-License-Identifier: GPL-2.0
// strait-bench bisect.
#pragma once

#include "common/text.hpp"

namespace strait::bench {

struct BisectOptions {
    std::string plan;
    std::string repository = ".";
    std::string good;
    std::string bad;
    Words kernels;
    std::string metric; // instructions if the plan counts them, or else iops
    std::string folder = "bisection";
    unsigned most_boots = 24;
    double smallest_percent = 5;
    bool json = false;
};

int run_bisect(const BisectOptions &options);

} // namespace strait::bench
