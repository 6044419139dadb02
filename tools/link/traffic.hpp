// SPDX-License-Identifier: GPL-2.0
// Sends the messages of one case, and times each.
#pragma once

#include "link/connection.hpp"
#include "link/histogram.hpp"

namespace strait::link {

struct Timings {
    Histogram latency; // from before the post call until the completion has been polled
    Histogram post;    // of the call alone
    double seconds = 0;
    std::uint64_t empty_requests = 0;

    void add(const Timings &other);
};

// After a warm-up that is not counted, and then a call of `warmed_up`.
Timings send_traffic(Connection &connection, const Method &method,
                     const std::function<void()> &warmed_up);

// Of one reading, in nanoseconds. Each time that is measured has about one in it.
double clock_overhead();

} // namespace strait::link
