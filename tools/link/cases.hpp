// SPDX-License-Identifier: GPL-2.0
// What to measure, and how.
#pragma once

#include "common/text.hpp"
#include "common/verbs.hpp"
#include "link/protocol.hpp"

namespace strait::link {

constexpr std::size_t kMostCases = 1000;
constexpr std::uint32_t kMostQueuePairs = 1024;
constexpr unsigned kMostThreads = 256;
constexpr unsigned kHighestServiceLevel = 15;
constexpr unsigned kMostRounds = 100;
constexpr std::uint64_t kMostIterations = 1'000'000'000'000;
constexpr unsigned kHighestCpu = 8191;
constexpr double kShortestDuration = 0.001;
constexpr double kLongestDuration = 86400;
constexpr unsigned kLongestPause = 10'000'000;

struct Case {
    Operation operation = Operation::Read;
    std::uint32_t size = 0;
    std::uint32_t depth = 1;           // of each queue pair
    std::uint32_t queue_pairs = 1;     // of each thread
    std::optional<Operation> beside{}; // which moves data the other way meanwhile

    // "read 4k depth=32".
    [[nodiscard]] std::string name() const;
    bool operator==(const Case &) const = default;
};

// What all cases of a run share.
struct Method {
    double seconds = 1;
    std::uint64_t iterations = 0; // of each queue pair, in place of `seconds`
    bool events = false;
    bool inline_sends = false;
    unsigned pause_us = 0;
    bool warm = false;
    bool verify = false;
    std::optional<unsigned> cpu; // of the first thread
    unsigned threads = 1;
    bool bidirectional = false;
    RouteChoice route;

    // The cases that run at once.
    [[nodiscard]] unsigned directions() const { return bidirectional ? 2 : 1; }
};

// As on the command line: lists like "8,4k" or "1-64", which doubles. "" is the default.
struct Sweep {
    std::string operations;
    std::string sizes;
    std::string depths;
    std::string queue_pairs;
};

Operation parse_operation(const std::string &name);
const char *name_of(Operation operation);
// In both directions at once, they come in pairs: a WRITE or a SEND, and then its READ.
std::vector<Case> list_cases(const Sweep &sweep, const Method &method);

} // namespace strait::link
