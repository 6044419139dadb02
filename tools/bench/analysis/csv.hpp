// SPDX-License-Identifier: GPL-2.0
// Results for spreadsheets, and back: a line for each run and for each failure.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

std::string format_csv(const Results &results);
// By its heading, which may have other lines above it.
bool is_own_csv(std::string_view text);
Results parse_csv(std::string_view text, const std::string &file);

} // namespace strait::bench
