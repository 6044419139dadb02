// SPDX-License-Identifier: GPL-2.0
// What to measure, and where. Documentation/man/strait-bench.toml.5 describes the file.
#pragma once

#include "bench/cases.hpp"

namespace strait::bench {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20U;

struct HostPlan {
    std::string role; // "target", "initiator", "initiator2" and so on
    std::string name; // for messages
    Words command;    // runs the agent there, on standard input and output
};

struct Backstore {
    std::string name;
    std::string kind; // "null", "ram", "ramdisk", "volume", "file", "device" or "existing"
    std::string path; // on the target: the file's folder, or the device
    std::uint64_t size = 0;
    bool writable = true;
    std::string serial{}; // of an existing target's disk
    std::string device{}; // of that on the initiators, if not all that have the serial number
};

struct Group {
    Setup setup;
    std::vector<Load> loads;
};

// How long fio runs: for a time, or if `ios` is set for that many in each job.
struct Length {
    unsigned seconds = 0;
    unsigned ios = 0;
};

struct Plan {
    std::string text;
    std::string title;
    HostPlan target;
    std::vector<HostPlan> initiators;
    std::string counter; // the socket of the lab's instruction counter
    std::map<std::string, Backstore> backstores;
    std::map<std::string, Backstore> existing; // by the target's name
    std::vector<Group> groups;
    std::vector<Question> questions;
    Facts commands; // by name, such as "reboot"

    unsigned boots = 1;
    unsigned most_boots = 0; // while a question is open
    unsigned repeats = 3;
    Length length{30, 0};
    Length warm_up{30, 0};
    unsigned steady_seconds = 10; // 0: the warm-up takes its full time
    std::string engine = "libaio";
    Facts fio; // more options, for all cases
    bool profile = false;
    bool link = false;
    unsigned timeout = 300;
    unsigned boot_timeout = 900;
    unsigned first_port = 13260;

    [[nodiscard]] std::size_t cases() const;
    [[nodiscard]] const Backstore &disk_of(const Setup &setup) const;
    // One boot, in which every case has 1 for every figure.
    [[nodiscard]] Results outline() const;
};

Plan parse_plan(const std::string &text, const std::string &file);

} // namespace strait::bench
