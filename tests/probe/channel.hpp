// SPDX-License-Identifier: GPL-2.0
// The initiator's end of a channel, in either protocol. main.cpp describes the steps.
#pragma once

#include <chrono>
#include <string>

#include "common/names.hpp"
#include "support/options.hpp"

namespace strait::test {

struct Endpoints {
    Endpoint portal;
    std::string target;    // a GUID, or an IQN
    std::string initiator; // a GUID, or an IQN without its last number
};

// Each is written from its standard's offsets, so that it shares no mistake with the target.
class Channel {
  public:
    Channel() = default;
    Channel(const Channel &) = delete;
    Channel &operator=(const Channel &) = delete;
    virtual ~Channel() = default;

    // Those that return a string describe the target's answer in a line, or return "".
    virtual std::string login(Options &options) = 0;
    virtual std::string run(Options &step) = 0;
    virtual std::string next_message(std::chrono::milliseconds patience) = 0;
};

} // namespace strait::test
