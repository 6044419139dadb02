// SPDX-License-Identifier: GPL-2.0
// strait-bench run.
#pragma once

#include <string>

namespace strait::bench {

struct RunOptions {
    std::string plan;
    std::string output;
    std::string label;
    unsigned boots = 0; // the plan's
    bool resume = false;
    bool dry_run = false;
};

int run_plan(const RunOptions &options);

} // namespace strait::bench
