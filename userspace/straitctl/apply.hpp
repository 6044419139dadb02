// SPDX-License-Identifier: GPL-2.0
// Makes the running target match a configuration.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

enum class IfAbsent : std::uint8_t { Refuse, Defer };

struct Applied {
    Words changes;
    Words waiting; // why some of it has to
    Words notes;
};

// For as long as this is held, no other straitctl changes the target or its file.
Descriptor lock_target(const Machine &machine);
// Refuses secrets that others could read.
Config load_config(const fs::path &file);

// Needs the lock, unless it is a dry run.
Applied apply_config(const Machine &machine, Config config, IfAbsent if_absent, bool dry_run);

} // namespace strait
