// SPDX-License-Identifier: GPL-2.0
// A run's figures, as a table or as JSON. Documentation/man/strait-link.1 describes both.
#pragma once

#include <map>

#include "common/json.hpp"
#include "link/traffic.hpp"

namespace strait::link {

constexpr const char *kFormat = "strait-link";
constexpr int kFormatVersion = 1;

// What one round gave.
struct Round {
    double mib_per_second = 0;
    double median_us = 0;
    double p99_us = 0; // if it had enough messages
};

struct Result {
    Case item;
    bool is_inline = false;
    Timings timings{}; // of all rounds
    std::vector<Round> rounds{};

    void add_round(const Timings &round);
};

struct Report {
    std::string server;
    Path path{};
    Method method;
    double clock_overhead_ns = 0;
    std::vector<Result> results{};
    std::map<std::string, double> errors{}; // by how much those counters of the port have risen
};

// Rows have fixed widths, so that each can be printed when it is ready.
std::string format_heading(const Report &report);
std::string format_row(const Result &result);
std::string format_errors(const Report &report);
Json as_json(const Report &report);

} // namespace strait::link
