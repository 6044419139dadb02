// SPDX-License-Identifier: GPL-2.0
// Results sorted by case and by boot. All of it points into the Results that it was made from.
#pragma once

#include "bench/analysis/metrics.hpp"

namespace strait::bench {

// The runs of one case.
struct Series {
    std::string name;
    std::map<const Boot *, std::vector<const Run *>> boots; // in their order
    std::multimap<const Boot *, const Failure *> failures{};
    std::size_t retried = 0; // failures beside those, which a later try stands for

    // Its failures, and its runs without any I/O.
    [[nodiscard]] std::size_t failed() const;
    // The geometric mean of each boot that has the figure.
    [[nodiscard]] std::map<const Boot *, double> by_boot(const Metric &metric) const;
    [[nodiscard]] std::vector<double> figures(const Metric &metric) const;
    [[nodiscard]] std::vector<const Run *> runs() const;
    // The one in the middle, by that metric. There must be one.
    [[nodiscard]] const Run &typical(const Metric &metric) const;
};
using Cases = std::vector<Series>;

// By "label" or a factor: the values that will do. A label is given whole. A path can be given by
// a part, as "mlx4" for "srp-mlx4_0", and by a pattern.
using Choice = std::map<std::string, Words>;
// From words of KEY=VALUE.
Choice parse_choice(const Words &pairs);

// The factors in `ignored` are left out of their names, so that two choices can be matched up. Of
// a path, only the part that was chosen is.
Cases choose_cases(const Results &results, const Choice &choice = {}, const Words &ignored = {});
// Paths like "iser-net1-202" become one "iser-net1", if they agree in every boot.
Cases merge_families(const Cases &cases, const Metric &metric);
// In the order of their first boots.
Words labels_of(const Results &results);
// Instructions in the lab, where IOPS are noise. Otherwise IOPS, CPU and latency, as far as known.
std::vector<const Metric *> leading_metrics(const Cases &cases);

// Its first row is the heading.
using Table = std::vector<Words>;

// "1 boot", "2 boots".
std::string counted(std::size_t count, const char *thing);
// Of a ratio.
std::string format_interval(double low, double high);
// With three digits or more, and commas between thousands.
std::string format_figure(double value);

constexpr const char *kLabCaveat = "These are instruction counts on Soft-RoCE under QEMU, not "
                                   "hardware IOPS. The lab's IOPS and times are noise.";

} // namespace strait::bench
