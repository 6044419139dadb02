// SPDX-License-Identifier: GPL-2.0
#include "straitctl/lun_counts.hpp"

#include <cmath>
#include <numeric>

namespace strait {
namespace {

constexpr int kFirstBucketShift = 13;
constexpr std::string_view kRefusedPrefix = "refused_";

void read_operation(OperationCounts &counts, std::string_view field, const std::string &value) {
    const std::uint64_t number = parse_unsigned(value).value_or(0);
    if (field == "bytes")
        counts.bytes = number;
    else if (field == "errors")
        counts.errors = number;
    else if (field == "ns")
        counts.ns = number;
    if (field != "latencies")
        return;
    const Words buckets = split(value, ',');
    for (std::size_t at = 0; at < buckets.size(); at++)
        counts.latencies.at(std::min(at, kLatencyBuckets - 1)) +=
            parse_unsigned(buckets[at]).value_or(0);
}

void read_count(LunCounts &counts, std::string_view name, const std::string &value) {
    const std::uint64_t number = parse_unsigned(value).value_or(0);
    const std::string_view field = name.substr(name.find('_') + 1);
    if (name == "waiting")
        counts.waiting = number;
    else if (name == "running")
        counts.running = number;
    else if (name == "express")
        counts.express = number;
    else if (name.starts_with(kRefusedPrefix))
        counts.refused[std::string(field)] = number;
    else if (name.starts_with("read_"))
        read_operation(counts.read, field, value);
    else if (name.starts_with("write_"))
        read_operation(counts.write, field, value);
    else if (name.starts_with("other_"))
        read_operation(counts.other, field, value);
}

void subtract(OperationCounts &counts, const OperationCounts &earlier) {
    counts.bytes -= earlier.bytes;
    counts.errors -= earlier.errors;
    counts.ns -= earlier.ns;
    for (std::size_t at = 0; at < kLatencyBuckets; at++)
        counts.latencies.at(at) -= earlier.latencies.at(at);
}

// The session may have ended meanwhile, and an older module has no such file.
std::string counts_of(const Machine &machine, const Session &session) try {
    constexpr std::size_t kLargest = std::size_t{256} << 20U;
    return read_file(machine.root / "proc/driver/strait" / std::to_string(session.id), kLargest);
} catch (const SystemError &error) {
    if (error.code() != ENOENT && error.code() != EIO)
        throw;
    return "";
}

} // namespace

double latency_bound(std::size_t bucket) {
    return std::ldexp(1.0, kFirstBucketShift + static_cast<int>(bucket)) / 1e9;
}

std::uint64_t OperationCounts::commands() const {
    return std::accumulate(latencies.begin(), latencies.end(), std::uint64_t{0});
}

LunCounts LunCounts::since(const LunCounts &earlier) const {
    LunCounts gain = *this;
    subtract(gain.read, earlier.read);
    subtract(gain.write, earlier.write);
    subtract(gain.other, earlier.other);
    gain.express -= earlier.express;
    for (const auto &[reason, count] : earlier.refused)
        gain.refused[reason] -= count;
    std::erase_if(gain.refused, [](const auto &reason) { return reason.second == 0; });
    return gain;
}

std::optional<double> LunCounts::latency_percentile(double share) const {
    const auto wanted = share * static_cast<double>(read.commands() + write.commands());
    std::uint64_t below = 0;
    for (std::size_t at = 0; at + 1 < kLatencyBuckets; at++) {
        below += read.latencies.at(at) + write.latencies.at(at);
        if (below != 0 && static_cast<double>(below) >= wanted)
            return latency_bound(at);
    }
    return std::nullopt;
}

std::map<std::uint64_t, LunCounts> parse_lun_counts(std::string_view text) {
    std::map<std::uint64_t, LunCounts> luns;
    for (const std::string &line : split(text, '\n')) {
        const auto lun = parse_unsigned(between(line, "lun=", " ").value_or(""));
        for (const std::string &pair : lun ? split(line, ' ') : Words())
            if (const std::size_t equals = pair.find('='); equals != std::string::npos)
                read_count(luns[*lun], std::string_view(pair).substr(0, equals),
                           pair.substr(equals + 1));
    }
    return luns;
}

std::vector<LunUse> read_all_lun_uses(const Machine &machine, const Config &running) {
    std::vector<LunUse> uses;
    for (const Session &session : read_sessions(machine)) {
        const Target *target = target_of(running, session);
        for (auto &[seen_as, counts] : parse_lun_counts(counts_of(machine, session))) {
            const auto lun = target == nullptr ? std::nullopt
                                               : lun_behind(machine, *target, session.acl, seen_as);
            uses.push_back({session, seen_as, target, lun.value_or(0),
                            target != nullptr && lun ? target->luns.at(*lun) : "",
                            std::move(counts)});
        }
    }
    return uses;
}

std::vector<LunUse> read_lun_uses(const Machine &machine, const Config &running) {
    std::vector<LunUse> uses = read_all_lun_uses(machine, running);
    std::erase_if(uses, [&](const LunUse &use) { return !running.disks.contains(use.disk); });
    return uses;
}

} // namespace strait
