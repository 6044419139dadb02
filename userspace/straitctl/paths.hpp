// SPDX-License-Identifier: GPL-2.0
// The ALUA groups that are running, and switching their state.
#pragma once

#include "common/waiting.hpp"
#include "straitctl/running.hpp"

namespace strait {

struct PathGroup {
    std::string disk;
    std::string name;
    unsigned id = 0;
    fs::path folder;
    std::string state; // as the kernel numbers it
    bool preferred = false;
    std::set<std::pair<std::string, unsigned>> luns; // by the target's key, and the number
};

std::vector<PathGroup> read_path_groups(const Machine &machine, const Config &running);
// The running disks that a file names, or has brought up and named then.
std::set<std::string> disks_of_file(const Machine &machine, const fs::path &file,
                                    const Config &config, const Config &running);

// If the state serves no I/O, it returns only once the commands that had begun have ended, and the
// disks' caches are flushed. Another head may take over from then on.
void switch_paths(const Machine &machine, const Config &running,
                  const std::vector<PathGroup> &groups, const std::string &state, Seconds patience);

} // namespace strait
