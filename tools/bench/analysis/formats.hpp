// SPDX-License-Identifier: GPL-2.0
// Results, written out for people.
#pragma once

#include "bench/analysis/series.hpp"

namespace strait::bench {

struct Section {
    std::string heading;
    Words sentences{};
    std::vector<Table> tables{};
};

// The verdict, the ratios, the diagnosis, and what was measured where. None is empty.
std::vector<Section> opening_sections(const Results &results);
// The figures themselves.
std::vector<Section> figure_sections(const Results &results);
bool counts_instructions(const Results &results);

std::string format_markdown(const Results &results);
std::string format_html(const Results &results);
// The page's first chart alone.
std::string format_svg(const Results &results);

} // namespace strait::bench
