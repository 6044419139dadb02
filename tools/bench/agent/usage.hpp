// SPDX-License-Identifier: GPL-2.0
// What a host is, and what it does during a run, from /proc and /sys.
#pragma once

#include "bench/results.hpp"
#include "common/machine.hpp"
#include "common/waiting.hpp"

namespace strait::bench {

// The kernel's counters at one moment.
struct Sample {
    struct Thread {
        std::string name;
        unsigned cpu = 0;
        double seconds = 0;
    };

    Clock::time_point time;
    Figures idle_seconds; // by CPU number; with what a hypervisor has taken
    double context_switches = 0;
    std::map<std::string, Thread> threads; // by ID and starting time
    std::map<unsigned, Vector> interrupts; // with counts in place of rates
    Figures counters;
};

// Reading takes CPU time, which falls outside the window if its start is marked as `opening`.
Sample take_sample(const Machine &machine, bool opening);
Usage usage_between(const Sample &first, const Sample &last, double ios);

HostFacts describe_host(const Machine &machine);
// What the kernel has printed, from some MiB ago.
std::string kernel_log();

} // namespace strait::bench
