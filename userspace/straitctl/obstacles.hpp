// SPDX-License-Identifier: GPL-2.0
// Why a module of Strait's that is installed does not load.
#pragma once

#include <functional>

#include "common/machine.hpp"
#include "straitctl/doctor.hpp"

namespace strait {

using ModuleInfo = std::function<std::string(const std::string &module, std::string_view field)>;

// The first that applies, if any is known.
std::optional<Finding> find_obstacle(const Machine &machine, const std::string &module,
                                     const ModuleInfo &info = module_info);

} // namespace strait
