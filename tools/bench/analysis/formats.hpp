// SPDX-License-Identifier: GPL-2.0
// Results, written out for people and spreadsheets.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

// Its first row is the heading.
using Table = std::vector<Words>;

// Medians over the boots, for each label and case.
Table summary_table(const Results &results);
Table failure_table(const Results &results);
Table ceiling_table(const Results &results);
bool counts_instructions(const Results &results);

std::string format_markdown(const Results &results);
std::string format_csv(const Results &results);
std::string format_html(const Results &results);
// The page's first chart alone.
std::string format_svg(const Results &results);

} // namespace strait::bench
