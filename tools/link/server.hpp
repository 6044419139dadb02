// SPDX-License-Identifier: GPL-2.0
// strait-link serve. It has one thread, and no client can make that wait.
#pragma once

#include "link/protocol.hpp"

namespace strait::link {

struct ServerOptions {
    std::string bind; // "" for every address
    std::uint16_t port = kDefaultPort;
    std::uint64_t max_size = 16U << 20U;
    std::uint64_t max_memory = 1U << 30U;
    unsigned max_depth = 1024;
    unsigned max_queue_pairs = 256;
    unsigned timeout = 30;
};

[[noreturn]] void serve(const ServerOptions &options);

} // namespace strait::link
