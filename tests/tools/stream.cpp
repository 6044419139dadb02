// SPDX-License-Identifier: GPL-2.0
// A seeded stream of commands, good and bad, with a line for each answer. Two targets that
// behave alike give the same transcript.
#include <algorithm>
#include <array>
#include <functional>
#include <iostream>
#include <random>

#include "tools/disk.hpp"

namespace strait::test {
namespace {

// Commands stay within this many blocks of either end, so that reads meet earlier writes.
constexpr std::uint64_t kHotBlocks = 256;

class Generator {
  public:
    Generator(const Disk &disk, Options &options)
        : random_(options.number("seed")), block_size_(disk.block_size()), blocks_(disk.blocks()),
          odd_reads_(options.number("odd_reads") != 0) {}

    Command next() {
        const std::uint64_t kind = below(100);
        if (kind < 15)
            return other_command();
        Command command = block_command();
        if (kind < 50)
            spoil(command);
        fill(command);
        return command;
    }

  private:
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

    void fill(Command &command) {
        if (command.writes)
            std::ranges::generate(command.data, std::ref(random_));
    }

    BlockRange some_range() {
        const std::uint64_t blocks = 1 + (below(8) == 0 ? below(100000 / block_size_) : below(4));
        // Near the end, some run over it.
        const std::uint64_t lba = below(4) == 0 ? blocks_ - below(24) : below(kHotBlocks);
        return {lba, blocks};
    }

    Command block_command() {
        constexpr std::array<std::size_t, 7> sizes{6, 10, 10, 12, 12, 16, 16};
        const bool writes = below(2) == 0;
        const BlockRange range = some_range();
        return {block_cdb(sizes.at(below(sizes.size())), writes, range), writes,
                Bytes(range.blocks * block_size_)};
    }

    void spoil(Command &command) {
        Bytes &cdb = command.cdb;
        const auto some_bit = static_cast<std::uint8_t>(1U << below(8));
        switch (below(8)) {
        case 0: // protection, DPO and the rest
            cdb[1] |= some_bit;
            break;
        case 1: // FUA
            cdb[1] |= 0x08U;
            break;
        case 2:
            cdb.back() |= some_bit;
            break;
        case 3:
            command.data.resize(command.data.size() + block_size_ * (1 + below(2)));
            break;
        case 4:
            if (command.writes || odd_reads_)
                command.data.resize(command.data.size() - block_size_);
            break;
        case 5:
            cdb = block_cdb(10, command.writes, {some_range().lba, 0});
            command.data.resize(command.writes || odd_reads_ ? below(2) * block_size_ : 0);
            break;
        case 6: // an end that wraps around
            cdb = block_cdb(16, command.writes, {~below(4), command.data.size() / block_size_});
            break;
        default: // the buffer goes the other way
            command.writes = !command.writes;
            break;
        }
    }

    Command other_command() {
        struct Sample {
            const char *cdb;
            std::size_t length;
        };
        constexpr std::array<Sample, 8> samples{{
            {"000000000000", 0},                        // TEST UNIT READY
            {"120000010000", 256},                      // INQUIRY
            {"120180200000", 8192},                     // its serial number, in a large buffer
            {"1a003f00ff00", 255},                      // MODE SENSE
            {"25000000000000000000", 8},                // READ CAPACITY
            {"35000000000000000000", 0},                // SYNCHRONIZE CACHE
            {"a00000000000000010000000", 4096},         // REPORT LUNS
            {"9f000000000000000000000000000000", 1024}, // nobody's
        }};
        if (odd_reads_ && below(4) == 0) // an INQUIRY for more than the buffer holds
            return {from_hex("120000004000"), false, Bytes(16)};
        if (below(5) != 0) {
            const Sample &sample = samples.at(below(samples.size()));
            return {from_hex(sample.cdb), false, Bytes(sample.length)};
        }

        // COMPARE AND WRITE against zeroes, which matches until the block has been written.
        Command command{from_hex("89000000000000000000000000010000"), true, Bytes(block_size_)};
        put(command.cdb, {2, 8}, below(2 * kHotBlocks));
        command.data.resize(2 * block_size_, static_cast<std::uint8_t>(random_()));
        return command;
    }

    std::mt19937_64 random_;
    std::uint64_t block_size_;
    std::uint64_t blocks_;
    bool odd_reads_;
};

std::size_t digest(ByteView data) {
    return std::hash<std::string_view>{}(
        {reinterpret_cast<const char *>(data.data()), data.size()});
}

} // namespace

void run_stream(const Disk &disk, Options &options) {
    Generator generator(disk, options);
    for (std::uint64_t left = options.number("count"); left > 0; left--) {
        Command command = generator.next();
        const Answer answer = disk.send(command);
        // What lies beyond the residual is not the target's answer.
        const auto missing = static_cast<std::size_t>(answer.good() ? answer.residual : 0);
        const std::size_t valid = command.data.size() - std::min(missing, command.data.size());
        std::cout << to_hex(command.cdb) << (command.writes ? " out " : " in ")
                  << command.data.size() << ": " << answer.describe()
                  << " residual=" << answer.residual << " sense=" << to_hex(answer.sense)
                  << " data=" << to_hex(digest(ByteView(command.data).first(valid))) << '\n';
    }
}

} // namespace strait::test
