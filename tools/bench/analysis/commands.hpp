// SPDX-License-Identifier: GPL-2.0
// strait-bench compare, and strait-bench report.
#pragma once

#include "common/text.hpp"

namespace strait::bench {

struct CompareOptions {
    std::string file_a;
    std::string file_b; // "" for the same
    Words choice_a;     // KEY=VALUE
    Words choice_b;
    Words metrics;
    bool json = false;
};
int run_compare(const CompareOptions &options);

struct ReportOptions {
    Words files;
    std::string output; // "" for standard output
    std::string format; // "" for what the output's name says
};
int run_report(const ReportOptions &options);

} // namespace strait::bench
