// SPDX-License-Identifier: GPL-2.0
// LUNs with a command that has been running for stuck_seconds or longer, and the disks behind them.
#pragma once

#include "straitctl/doctor.hpp"
#include "straitctl/sessions.hpp"

namespace strait {

struct StuckLun {
    std::uint64_t lun = 0;     // as the initiator numbers it
    std::uint64_t seconds = 0; // the age of its oldest command
    std::string disk;          // "" if that is unknown
};

// Of all of the session's channels together, by their numbers.
std::vector<StuckLun> read_stuck_luns(const Machine &machine, const Config &running,
                                      const Session &session);
// One for each disk, however many wait for it.
std::vector<Finding> find_stuck_disks(const Machine &machine, const Config &running);

} // namespace strait
