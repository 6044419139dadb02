// SPDX-License-Identifier: GPL-2.0
// Waits that a signal or a deadline can end.
#pragma once

#include <chrono>
#include <exception>
#include <functional>

namespace strait {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::seconds;
// Called again and again during a wait, which it ends by throwing.
using Watch = std::function<void()>;
inline void unwatched() {}

// How often a wait looks at its condition.
constexpr std::chrono::milliseconds kPollPeriod{25};

// Not an Error, so that nothing takes it for the failure of one run.
struct Interrupted : std::exception {
    [[nodiscard]] const char *what() const noexcept override { return "interrupted"; }
};

// From now on SIGINT, SIGTERM and SIGHUP are only noted, and SIGPIPE is ignored.
void catch_signals();
// Throws Interrupted once for each signal, so that cleaning up may wait again.
void check_signals();

// Returns false if the time has run out first.
bool wait_until(const std::function<bool()> &condition, Seconds patience);
double seconds_since(Clock::time_point start);

} // namespace strait
