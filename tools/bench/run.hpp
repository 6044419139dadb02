// SPDX-License-Identifier: GPL-2.0
// strait-bench run.
#pragma once

#include <string>

namespace strait::bench {

struct RunOptions {
    std::string plan;
    std::string output;
    std::string label;
    std::string against;     // results to compare with, in place of the plan's questions
    unsigned boots = 0;      // the plan's
    unsigned most_boots = 0; // likewise
    bool resume = false;
    bool dry_run = false;
};

int run_plan(const RunOptions &options);

} // namespace strait::bench
