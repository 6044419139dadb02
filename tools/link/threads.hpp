// SPDX-License-Identifier: GPL-2.0
// Runs several connections at once, each on a thread of its own.
#pragma once

#include "link/traffic.hpp"

namespace strait::link {

// Each case has `method.threads` connections, one after the other. Returns each case's timings.
std::vector<Timings> send_at_once(std::deque<Connection> &connections, const Method &method);

// Throws unless this process may use that CPU.
void pin_to(unsigned cpu);

} // namespace strait::link
