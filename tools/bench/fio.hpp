// SPDX-License-Identifier: GPL-2.0
// fio's job files, and its reports.
#pragma once

#include "bench/plan.hpp"

namespace strait::bench {

enum class Phase : std::uint8_t { WarmUp, Measurement };

// A host that runs fio.
struct Worker {
    std::string role;
    Words disks;             // their paths, which all lead to one backstore
    std::uint64_t bytes = 0; // of that
    bool buffered = false;   // it is a file, which a target would read through the page cache too
    std::string server{};    // fio's address, if there are several workers
};

// For the worker of that number.
std::string fio_job(const Plan &plan, const Load &load, Phase phase,
                    const std::vector<Worker> &workers, std::size_t number);

struct FioReport {
    Run run; // with fio's own figures, over all workers
    // By role. They come and go between two samples of the host, so only fio can tell of them.
    std::map<std::string, std::vector<ThreadUsage>> threads;
};

FioReport read_fio_report(const std::string &output);

} // namespace strait::bench
