// SPDX-License-Identifier: GPL-2.0
// strait-bench compare, trend and report.
#pragma once

#include "bench/analysis/trend.hpp"

namespace strait::bench {

struct CompareOptions {
    std::string file_a;
    std::string file_b; // "" for the same
    Question question;
    bool json = false;
};
int run_compare(const CompareOptions &options);

struct TrendOptions {
    Words files;
    std::string metric; // "" for the leading one
    double smallest_move = kSmallestMove;
    bool json = false;
};
int run_trend(const TrendOptions &options);

struct ReportOptions {
    Words files;
    std::string output; // "" for standard output
    std::string format; // "" for what the output's name says
};
int run_report(const ReportOptions &options);

} // namespace strait::bench
