// SPDX-License-Identifier: GPL-2.0
// strait-link HOST.
#pragma once

#include "link/cases.hpp"

namespace strait::link {

struct ClientOptions {
    std::string host;
    std::uint16_t port = kDefaultPort;
    unsigned timeout = 30;
    Sweep sweep;
    Method method;
    unsigned rounds = 0; // 0: one, or enough for a baseline
    std::string save;
    std::string check;
    double tolerance_percent = 10;
    double tail_tolerance_percent = 50;
    bool json = false;
};

constexpr int kLossStatus = 3;

int run_client(const ClientOptions &options);

} // namespace strait::link
