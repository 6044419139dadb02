// SPDX-License-Identifier: GPL-2.0
// The numbers of a run that can be compared.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

struct Metric {
    std::string name;  // as on the command line
    std::string title; // for people, with its unit
    bool more_is_better;
    // More than 0, if the run has it.
    std::optional<double> (*of)(const Run &run);
    void (*set)(Run &run, double value);

    // Instructions are counted on one CPU, where threads and interrupts can land nowhere else.
    [[nodiscard]] bool depends_on_placement() const { return name != "instructions"; }
};

const std::vector<Metric> &metrics();
const Metric &find_metric(std::string_view name);

} // namespace strait::bench
