// SPDX-License-Identifier: GPL-2.0
// Finds the steps of a plan that do harm. A step does if it ends I/O for an initiator that is
// logged in, changes a disk's identity, changes what a LUN number means, weakens access, drops
// reservations, or makes a path active. Whether such a step may run is for apply.cpp to say.
#pragma once

#include "straitctl/history.hpp"
#include "straitctl/plan.hpp"

namespace strait {

struct Situation {
    const Machine *machine;
    const Config *wanted; // bound to the machine
    const Config *running;
    const Sides *sides;
    const Logins *logins;
    const History *history; // which has observed what is running
};

// Gives each step its harms, and the plan notes of what is only worth knowing.
void assess(const Situation &situation, Plan &plan);

// Two disks that initiators would take for one.
struct SharedWwn {
    std::string first;
    std::string second;
    std::string text;
};
std::vector<SharedWwn> find_shared_wwns(const Config &running);

} // namespace strait
