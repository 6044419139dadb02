// SPDX-License-Identifier: GPL-2.0
// A case: what is set up, the load that runs on it, and the name and factors that tell both.
#pragma once

#include "bench/results.hpp"

namespace strait::bench {

// Local is none: fio runs on the target itself. Existing is whatever the user has set up.
enum class Fabric : std::uint8_t { Srp, Iser, Nvme, Local, Existing };

struct TargetKind {
    std::string name;
    Fabric fabric;
    std::string module; // if it is one of the kernel's

    [[nodiscard]] bool is_strait() const { return module.starts_with("strait"); }
    [[nodiscard]] bool is_daemon() const { return module.empty() && fabric == Fabric::Iser; }
    [[nodiscard]] bool uses_lio() const { return !module.empty() && fabric != Fabric::Nvme; }
    [[nodiscard]] bool logs_in() const {
        return fabric != Fabric::Local && fabric != Fabric::Existing;
    }
};
// Those that strait-bench can set up.
const std::vector<TargetKind> &target_kinds();

// By module, and then by name.
using Parameters = std::map<std::string, Facts>;

struct Setup {
    std::string target; // a kind's name, or else that of an existing one
    std::string port;   // of the target: "mlx5_0/1", an address, or "" for the first
    std::string backstore = "null";
    unsigned sessions = 1;
    unsigned channels = 0; // the initiator's choice
    std::string preset = "balanced";
    bool express = true;
    unsigned initiators = 0; // the first so many, or all
    Parameters parameters;
    Parameters initiator_parameters;

    [[nodiscard]] const TargetKind &kind() const;
    // With the default for all that means nothing to its target.
    [[nodiscard]] Setup essential() const;
    bool operator==(const Setup &) const = default;
};

struct Load {
    std::string pattern = "randread";
    std::uint64_t block_size = 4096;
    unsigned depth = 32;
    unsigned jobs = 1;
    Facts fio{}; // more options

    [[nodiscard]] bool writes() const { return !pattern.ends_with("read"); }
    // What all jobs keep under way on one disk.
    [[nodiscard]] unsigned commands() const { return depth * jobs; }
    bool operator==(const Load &) const = default;
};

std::string case_name(const Setup &setup, const Load &load);
Facts case_factors(const Setup &setup, const Load &load);

} // namespace strait::bench
