// SPDX-License-Identifier: GPL-2.0
// Results sorted by case and by boot. All of it points into the Results that it was made from.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

// The runs of one case.
struct Series {
    std::string name;
    std::map<const Boot *, std::vector<const Run *>> boots; // in their order

    // The geometric mean of each boot that has the figure.
    [[nodiscard]] std::map<const Boot *, double> by_boot(const Metric &metric) const;
    [[nodiscard]] std::vector<double> figures(const Metric &metric) const;
    [[nodiscard]] std::vector<const Run *> runs() const;
    // The one in the middle, by that metric.
    [[nodiscard]] const Run &typical(const Metric &metric) const;
};
using Cases = std::vector<Series>;

// Those that match `choice`, whose keys are "label" and factors. The factors in `ignored`
// are left out of their names, so that two choices can be matched up.
Cases choose_cases(const Results &results, const Facts &choice = {}, const Words &ignored = {});
// In the order of their first boots.
Words labels_of(const Results &results);
// Instructions in the lab, where IOPS are noise. Otherwise IOPS, CPU and latency, as far as known.
std::vector<const Metric *> leading_metrics(const Cases &cases);

// With three digits or more, and commas between thousands.
std::string format_figure(double value);

constexpr const char *kLabCaveat = "These are instruction counts on Soft-RoCE under QEMU, not "
                                   "hardware IOPS. The lab's IOPS and times are noise.";

} // namespace strait::bench
