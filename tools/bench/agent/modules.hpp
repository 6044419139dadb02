// SPDX-License-Identifier: GPL-2.0
// What the loaded modules are, and how they were set.
#pragma once

#include "bench/results.hpp"
#include "common/machine.hpp"

namespace strait::bench {

// The host that the agent runs on.
inline const Machine kMachine;

// Those that can be read.
Facts parameters_of(const std::string &module);
// By its mode, since root may open any file for writing.
bool is_writable_parameter(const fs::path &file);
std::string module_arguments(const Facts &parameters);
// Of a module that has just been loaded, and is idle. It may be loaded once more.
void restore_parameters(const std::string &module, const Facts &wanted);

// As HostFacts::builds.
Facts build_ids(const Machine &machine);

} // namespace strait::bench
