// SPDX-License-Identifier: GPL-2.0
// Ties a configuration to this machine: its disks, ports and addresses.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

struct Binding {
    std::set<std::string> absent; // the keys of objects whose disk, port or address is not there
    Words reasons;
    // Running disks whose storage a wanted one is to get, with the name of that.
    std::map<std::string, std::string> taken_from;
};

// Gives disks their folders and serial numbers, and SRP targets their ports' present names.
// What is there and unfit is an error.
Binding bind_to_machine(const Machine &machine, Config &config, const Running &running);

// "major:minor", if the path is a block device.
std::optional<std::string> device_number(const fs::path &path);
// Whether a block device is mounted, has a partition that is, or is part of another.
std::string random_serial();

} // namespace strait
