// SPDX-License-Identifier: GPL-2.0
#include "common/waiting.hpp"

#include <csignal>
#include <thread>

namespace strait {
namespace {

volatile std::sig_atomic_t signalled = 0;

extern "C" void note_signal(int /*number*/) {
    signalled = 1;
}

} // namespace

void catch_signals() {
    struct sigaction action{};
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGINT, SIGTERM, SIGHUP})
        sigaction(number, &action, nullptr);
    // Handled and not ignored, since children would inherit that.
    action.sa_handler = [](int) {};
    sigaction(SIGPIPE, &action, nullptr);
}

void check_signals() {
    if (signalled == 0)
        return;
    signalled = 0;
    throw Interrupted();
}

bool wait_until(const std::function<bool()> &condition, Seconds patience) {
    const auto deadline = Clock::now() + patience;
    for (; !condition(); std::this_thread::sleep_for(kPollPeriod))
        if (Clock::now() > deadline)
            return false;
    return true;
}

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

} // namespace strait
