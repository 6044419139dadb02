// SPDX-License-Identifier: GPL-2.0
// A plan's [matrix], multiplied out into cases.
#pragma once

#include "bench/plan.hpp"
#include "common/toml.hpp"

namespace strait::bench {

// Adds to the plan's groups. Its hosts and disks must have been read.
void read_matrix(const TomlValue &matrix, Plan &plan);

unsigned read_count(const TomlValue &value, unsigned lowest, unsigned highest);
// In any case, and with "_" or "-".
std::string read_choice(const TomlValue &value, const Words &choices);
// Refuses those that strait-bench sets itself, or that would make its figures wrong.
void read_fio_option(const TomlValue &value, Facts &options);

} // namespace strait::bench
