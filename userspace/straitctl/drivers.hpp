// SPDX-License-Identifier: GPL-2.0
// Loads the modules that a configuration needs, and the kernel's own drivers where Strait's cannot
// be had, so that the disks are served all the same.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

struct Drivers {
    Words loaded;
    Words notes;
    Words failures;
    std::set<std::string> missing; // of Strait's modules
    bool without_limits = false;   // there is nowhere to set them
};

// The protocols in `tolerate_conflict` stay with the kernel's driver if that is in use.
Drivers load_drivers(const Machine &machine, const Config &config,
                     const std::set<Protocol> &tolerate_conflict, bool dry_run);
// Returns the folders that it has made.
std::vector<fs::path> make_fabric_folders(const Machine &machine, const Config &config,
                                          Words &failures);
// The module that has this key of [tuning].
std::string module_of(const std::string &setting);
// The one that runs, or else the one that modprobe.d would give.
std::optional<std::uint64_t> expected_service_guid(const Machine &machine);

} // namespace strait
