// SPDX-License-Identifier: GPL-2.0
// What fio prints, as JSON or as terse lines.
#pragma once

#include <span>

#include "bench/results.hpp"

namespace strait::bench {

// What one or more jobs have done, in all directions.
struct FioWork {
    double ios = 0;
    double bytes = 0;
    double milliseconds = 0;       // of the longest
    Figures latency_us;            // as Run's. Of several, a percentile is the worst one's
    std::map<double, double> bins; // I/Os by their latency, where fio has printed json+

    void add(const FioWork &other);
};

struct FioJob {
    std::string name;
    std::string group;
    int error = 0;
    FioWork work;
    double busy_percent = 0; // of one CPU
    std::optional<bool> steady;
    std::string disks; // their statistics, in a terse line: the same for all jobs of one run
};

// Without the sum that fio adds for several clients, since it does not always.
std::vector<FioJob> parse_fio_json(std::string_view text);
// Nothing if it is no terse line.
std::optional<FioJob> parse_fio_terse(const Words &fields);
// Of jobs that have run at the same time.
Run run_of(std::span<const FioJob> jobs);
// Jobs of one name and group become a run, or a failure.
void add_fio_jobs(std::vector<FioJob> jobs, Boot &boot);

bool is_fio_json(std::string_view text);
// One boot, with a repeat for each report in the text.
Results parse_fio_results(std::string_view text, const std::string &file);

} // namespace strait::bench
