// SPDX-License-Identifier: GPL-2.0
// Ties a configuration to this machine: its disks, ports and addresses.
#pragma once

#include "straitctl/objects.hpp"

namespace strait {

struct Binding {
    std::set<std::string> absent; // the keys of objects whose disk, port or address is not there
    Words reasons;
    std::vector<Fault> faults; // of disks that are there and unfit
    // Running disks whose storage a wanted one is to get, with the name of that.
    std::map<std::string, std::string> taken_from;
};

// Narrows it to this head. Gives disks their folders and serial numbers, and SRP targets their
// ports' present names.
Binding bind_to_machine(const Machine &machine, Config &config, const Running &running);

std::string random_serial();
// The same for the same text, on every machine and in every release.
std::string uuid_for(const std::string &text);

} // namespace strait
