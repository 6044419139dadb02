// SPDX-License-Identifier: GPL-2.0
// What each session has done with each of its LUNs, from /proc/driver/strait.
#pragma once

#include <array>

#include "straitctl/sessions.hpp"

namespace strait {

constexpr std::size_t kLatencyBuckets = 23;
// In seconds. The last bucket has none.
double latency_bound(std::size_t bucket);

struct OperationCounts {
    std::uint64_t bytes = 0;
    std::uint64_t errors = 0;
    std::uint64_t ns = 0;
    std::array<std::uint64_t, kLatencyBuckets> latencies{};

    [[nodiscard]] std::uint64_t commands() const;
};

struct LunCounts {
    std::uint64_t waiting = 0;
    std::uint64_t running = 0;
    OperationCounts read;
    OperationCounts write;
    OperationCounts other;
    std::uint64_t express = 0;
    std::map<std::string, std::uint64_t> refused; // by the express lane, for each reason

    // What has been added since `earlier`. The commands that are under way stay as they are now.
    [[nodiscard]] LunCounts since(const LunCounts &earlier) const;
    // The bound that this share of reads and writes has stayed under, in seconds.
    [[nodiscard]] std::optional<double> latency_percentile(double share) const;
};

// By the initiator's numbers. Fields that it does not know are passed over.
std::map<std::uint64_t, LunCounts> parse_lun_counts(std::string_view text);

struct LunUse {
    Session session;
    std::uint64_t seen_as = 0;
    const Target *target = nullptr;
    unsigned lun = 0; // the target's number
    std::string disk;
    LunCounts counts;
};

// They point into `running`. One that is no longer mapped has no disk, and perhaps no target.
std::vector<LunUse> read_all_lun_uses(const Machine &machine, const Config &running);
// Without those.
std::vector<LunUse> read_lun_uses(const Machine &machine, const Config &running);

} // namespace strait
