// SPDX-License-Identifier: GPL-2.0
// The limits in /sys/kernel/strait/limits.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

// False too if the module is an older one.
bool takes_limits(const Machine &machine);
fs::path folder_of(const Machine &machine, const Limited &limited);
// Without their settings.
Limits list_limits(const Machine &machine);

// Both leave alone what is so already.
void add_limit(const fs::path &folder);
void remove_limit(const fs::path &folder);

} // namespace strait
