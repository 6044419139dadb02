// SPDX-License-Identifier: GPL-2.0
// What to measure, and where. Documentation/man/strait-bench.toml.5 describes the file.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

constexpr std::uint64_t kMiB = std::uint64_t{1} << 20U;

enum class Fabric : std::uint8_t { Srp, Iser, Nvme };

struct TargetKind {
    std::string name;
    Fabric fabric;
    std::string module; // none for one that runs in user space

    [[nodiscard]] bool is_strait() const { return module.starts_with("strait"); }
    [[nodiscard]] bool is_daemon() const { return module.empty(); }
    [[nodiscard]] bool uses_lio() const { return !is_daemon() && fabric != Fabric::Nvme; }
};
const TargetKind &find_target(std::string_view name);

struct HostPlan {
    std::string role; // "target", "initiator", "initiator2" and so on
    std::string name; // for messages
    Words command;    // runs the agent there, on standard input and output
};

struct Backstore {
    std::string name;
    std::string kind; // "null", "ram", "ramdisk", "volume", "file" or "device"
    std::string path; // the file's folder, or the device
    std::uint64_t size = 0;
    bool writable = true;
};

// What has to be set up for a case.
struct Setup {
    std::string target;
    std::string port; // of the target: "mlx5_0/1", an address, or "" for the first
    std::string backstore = "null";
    unsigned sessions = 1;
    unsigned channels = 0; // the initiator's choice
    std::string preset = "balanced";
    bool express = true;

    bool operator==(const Setup &) const = default;
};

struct Load {
    std::string pattern = "randread";
    std::uint64_t block_size = 4096;
    unsigned depth = 32;
    unsigned jobs = 1;

    [[nodiscard]] bool writes() const { return !pattern.ends_with("read"); }
    bool operator==(const Load &) const = default;
};

std::string case_name(const Setup &setup, const Load &load);
Facts case_factors(const Setup &setup, const Load &load);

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
    std::vector<Group> groups;
    Facts commands; // "build", "install", "reboot", "recover" and "log"

    unsigned boots = 1;
    unsigned repeats = 3;
    Length length{30, 0};
    Length warm_up{30, 0};
    unsigned steady_seconds = 10; // 0: the warm-up takes its full time
    std::string engine = "libaio";
    bool profile = false;
    bool link = false;
    unsigned timeout = 300;
    unsigned boot_timeout = 900;
    unsigned first_port = 13260;

    [[nodiscard]] std::size_t cases() const;
};

Plan parse_plan(const std::string &text, const std::string &file);

} // namespace strait::bench
