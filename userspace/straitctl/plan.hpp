// SPDX-License-Identifier: GPL-2.0
// The steps from the running target to the wanted one.
#pragma once

#include "straitctl/ownership.hpp"
#include "straitctl/step.hpp"

namespace strait {

struct Sides {
    Objects wanted;
    Objects running;
    Managed managed;                                  // by this file
    std::map<std::string, std::string> shared;        // another file that names the key
    std::set<std::string> deferred;                   // to be left as they are, for now
    std::map<std::string, std::string> foreign_users; // of disks, by key
};

struct Plan {
    std::vector<Step> steps; // of no use if there is a fault
    std::vector<Fault> faults;
    Managed managed; // once they have run
    Words notes;
};

// A path's state is switched while the target runs. So the file's is set only when the file first
// says it, which the note of what is managed then has under this key.
std::string state_key(const std::string &key, const Spec &spec, const std::string &value);

// Reads the settings that it has to compare, and changes nothing.
Plan make_plan(const Sides &sides);

} // namespace strait
