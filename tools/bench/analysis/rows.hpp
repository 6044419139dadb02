// SPDX-License-Identifier: GPL-2.0
// Results as people post them: a kernel's name, and rows of disk;path;KiB/s;IOPS;milliseconds, of
// what a header line says, or of fio's terse output.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

Results parse_rows(std::string_view text, const std::string &file);
std::string format_rows(const Results &results);

} // namespace strait::bench
