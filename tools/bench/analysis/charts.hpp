// SPDX-License-Identifier: GPL-2.0
// Charts, as SVG elements. They take plain text, and escape it.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

std::string escape_markup(std::string_view text);

struct Bar {
    std::string group; // a heading above the first of those that share it
    std::string name;
    std::vector<double> values; // the bar is their median, and a whisker their range
    std::size_t colour = 0;
};
// `full` is the value of a bar across the chart, or 0 for the largest.
std::string bar_chart(const std::string &title, const std::vector<Bar> &bars, double full = 0);

// A value in each column where it has one.
struct Track {
    std::string name;
    std::map<std::size_t, double> values;
};
std::string line_chart(const std::string &title, const Words &columns,
                       const std::vector<Track> &tracks);

// Of Usage::profile, without the time that CPUs were idle.
std::string flame_graph(const std::string &title, const Figures &stacks);

} // namespace strait::bench
