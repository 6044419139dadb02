// SPDX-License-Identifier: GPL-2.0
// A saved run, and whether a new one is really worse.
#pragma once

#include "common/files.hpp"
#include "common/statistics.hpp"
#include "link/report.hpp"

namespace strait::link {

constexpr unsigned kLeastRounds = 3;

// Of the results, only the cases and their rounds.
Report parse_baseline(std::string_view text, const std::string &file);
// Throws unless `path` can be written, and is free or a baseline.
void check_saveable(const fs::path &path);
void save_baseline(const Report &report, const fs::path &path);

// Unsure if the rounds neither show a loss beyond the tolerance, nor rule one out.
enum class Verdict : std::uint8_t { Fine, Unsure, Loss };

struct Finding {
    std::string name;
    const char *metric;
    double before; // geometric means of the rounds
    double now;
    Ratio ratio; // of now to before
    Verdict verdict;
};

// Shares that are no loss.
struct Tolerance {
    double usual;
    double tail;
};

// Both have the same cases. Chance alone gives a loss in at most 1 of 100 checks.
std::vector<Finding> compare(const Report &baseline, const Report &report,
                             const Tolerance &tolerance);
// How the link is not the one that it was.
Words path_changes(const Report &baseline, const Report &report);
std::string format_findings(const std::vector<Finding> &findings);
Json as_json(const std::vector<Finding> &findings);

} // namespace strait::link
