// SPDX-License-Identifier: GPL-2.0
#include "link/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <future>
#include <latch>

namespace strait::link {

void pin_to(unsigned cpu) {
    std::vector<cpu_set_t> set(cpu / CPU_SETSIZE + 1);
    const std::size_t bytes = set.size() * sizeof(cpu_set_t);
    CPU_SET_S(cpu, bytes, set.data());
    if (sched_setaffinity(0, bytes, set.data()) != 0)
        throw Error("there is no CPU {} that this process may use; see 'taskset -cp $$'", cpu);
}

std::vector<Timings> send_at_once(std::deque<Connection> &connections, const Method &method) {
    // All start together. One that has failed must not keep the others waiting.
    std::latch start(std::ssize(connections));
    const auto send = [&](unsigned number) {
        bool arrived = false;
        try {
            if (method.cpu)
                pin_to(*method.cpu + number);
            return send_traffic(connections[number], method, [&] {
                arrived = true;
                start.arrive_and_wait();
            });
        } catch (const std::exception &) {
            start.count_down(arrived ? 0 : 1);
            throw;
        }
    };

    std::vector<std::future<Timings>> threads;
    try {
        for (unsigned number = 0; number < connections.size(); number++)
            threads.push_back(
                std::async(connections.size() == 1 ? std::launch::deferred : std::launch::async,
                           send, number));
    } catch (const std::system_error &error) {
        start.count_down(std::ssize(connections) - std::ssize(threads));
        throw SystemError("start a thread", error.code().value());
    }

    std::vector<Timings> cases(connections.size() / method.threads);
    for (std::size_t number = 0; number < threads.size(); number++) {
        const Timings own = threads[number].get();
        Timings &all = cases[number / method.threads];
        const double longest = std::max(all.seconds, own.seconds);
        all.add(own);
        all.seconds = longest;
    }
    return cases;
}

} // namespace strait::link
