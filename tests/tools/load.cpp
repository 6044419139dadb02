// SPDX-License-Identifier: GPL-2.0
// A light load that never ends, checks what it reads, and reports each change of answer.
#include <algorithm>
#include <iostream>
#include <optional>
#include <syncstream>
#include <thread>

#include "tools/disk.hpp"

namespace strait::test {
namespace {

constexpr std::uint32_t kTransferSize = 4096;
constexpr std::uint64_t kThreads = 2;

class Worker {
  public:
    Worker(const Disk &disk, std::uint64_t slot) : disk_(disk) {
        const std::uint64_t blocks = kTransferSize / disk.block_size();
        range_ = {slot * blocks, blocks};
    }

    [[noreturn]] void run() {
        for (std::uint8_t fill = 0;; fill++) {
            write(fill);
            read();
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
    }

  private:
    // A refused write must change nothing, but one that broke off may have got anywhere.
    void write(std::uint8_t fill) {
        Command command{block_cdb(10, true, range_), true, Bytes(kTransferSize, fill)};
        const Answer answer = disk_.send(command);
        const std::string text = answer.describe();
        if (answer.good())
            stored_ = fill;
        else if (answer.host_status != 0 || text == "aborted" || text == "check 2/08/00")
            stored_.reset();
        report(last_write_, "write " + text);
    }

    void read() {
        Command command{block_cdb(10, false, range_), false, Bytes(kTransferSize)};
        const Answer answer = disk_.send(command);
        const bool wrong =
            answer.good() && stored_ && std::ranges::count(command.data, *stored_) != kTransferSize;
        report(last_read_, wrong ? "read WRONG DATA" : "read " + answer.describe());
    }

    static void report(std::string &last, const std::string &line) {
        if (line != last)
            std::osyncstream(std::cout) << line << '\n' << std::flush;
        last = line;
    }

    const Disk &disk_;
    BlockRange range_{};
    std::optional<std::uint8_t> stored_;
    std::string last_write_;
    std::string last_read_;
};

} // namespace

void run_load(const Disk &disk, Options &options) {
    const std::uint64_t first_slot = options.number("slot");
    const std::uint64_t count = options.number("threads", kThreads);
    options.expect_all_used();

    // An exception in a thread ends the program, and says why.
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::uint64_t i = 0; i < count; i++)
        threads.emplace_back([&disk, slot = first_slot + i] { Worker(disk, slot).run(); });
}

} // namespace strait::test
