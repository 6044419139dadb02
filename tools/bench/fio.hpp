// SPDX-License-Identifier: GPL-2.0
// fio's job files, and its reports.
#pragma once

#include "bench/plan.hpp"

namespace strait::bench {

enum class Phase : std::uint8_t { WarmUp, Measurement };

// For one initiator. `disks` are such as "sdb".
std::string fio_job(const Plan &plan, const Load &load, Phase phase, const Words &disks);

struct FioReport {
    Run run; // with fio's own figures, over all initiators
    double ios = 0;
};

FioReport read_fio_report(const std::string &output);

} // namespace strait::bench
