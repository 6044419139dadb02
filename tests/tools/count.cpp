// SPDX-License-Identifier: GPL-2.0
// A counter in one block, which several initiators raise at once by COMPARE AND WRITE.
#include <chrono>
#include <iostream>
#include <stdexcept>
#include <thread>

#include "tools/disk.hpp"

namespace strait::test {
namespace {

constexpr Field kCounter{0, 8};
constexpr unsigned kMaxFailures = 1000;
constexpr std::chrono::milliseconds kPause{10};

Command compare_and_write(std::uint64_t lba, const Bytes &expected, std::uint64_t value) {
    Command command{Bytes(16), true, expected};
    put(command.cdb, {0, 1}, 0x89);
    put(command.cdb, {2, 8}, lba);
    put(command.cdb, {13, 1}, 1);

    Bytes raised = expected;
    put(raised, kCounter, value);
    append(command.data, raised);
    return command;
}

// Somebody else was first, which is no failure.
bool is_miscompare(const Answer &answer) {
    return answer.host_status == 0 && answer.describe() == "check e/1d/00";
}

struct Attempt {
    Answer answer;
    bool failed;
};

Attempt try_increment(const Disk &disk, std::uint64_t lba) {
    Command read{block_cdb(16, false, {lba, 1}), false, Bytes(disk.block_size())};
    if (const Answer answer = disk.send(read); !answer.good())
        return {answer, true};

    const std::uint64_t value = get(read.data, kCounter) + 1;
    Command swap = compare_and_write(lba, read.data, value);
    const Answer answer = disk.send(swap);
    if (is_miscompare(answer))
        return {answer, false};

    if (answer.good())
        std::cout << "won " << value;
    else if (answer.host_status != 0)
        std::cout << "unsure " << value;
    else
        std::cout << "refused " << answer.describe();
    std::cout << '\n' << std::flush;
    return {answer, !answer.good()};
}

} // namespace

void run_count(const Disk &disk, Options &options) {
    const std::uint64_t lba = options.number("lba");
    std::uint64_t left = options.number("times", 1);
    options.expect_all_used();

    for (unsigned failures = 0; left > 0;) {
        const auto [answer, failed] = try_increment(disk, lba);
        if (answer.good())
            left--;
        failures = failed ? failures + 1 : 0;
        if (failures == kMaxFailures)
            throw std::runtime_error(std::to_string(failures) +
                                     " failures in a row, the last with " + answer.describe());
        if (failed)
            std::this_thread::sleep_for(kPause);
    }
}

} // namespace strait::test
