// SPDX-License-Identifier: GPL-2.0
// Looks for what commonly keeps a target from working, or from being fast.
#pragma once

#include <functional>

#include "common/machine.hpp"

namespace strait {

struct Finding {
    std::string check; // a fixed word, for scripts
    std::string problem;
    std::string remedy;
};

// `pause` is called between two readings of the error counters. What is running is compared
// with the configuration in `file`, unless a disk is stuck.
std::vector<Finding> examine(const Machine &machine, const std::function<void()> &pause,
                             const std::optional<fs::path> &file = std::nullopt);

} // namespace strait
