// SPDX-License-Identifier: GPL-2.0
// The running target as a configuration that would bring it back.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

// With its settings, and without what a file cannot hold; that goes into `left_out`.
Config read_for_dump(const Machine &machine, Words &left_out);
// Adds what initiators see and targetcli does not save, where the same objects are running.
void adopt_running_identities(const Machine &machine, Config &config);

} // namespace strait
