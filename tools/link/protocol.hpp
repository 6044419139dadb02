// SPDX-License-Identifier: GPL-2.0
// What a client and the server agree on, in the private data of each connection. After that the
// server only takes SENDs, and answers each credit() of them with an empty one: iWARP would end a
// connection that had no receive posted.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace strait::link {

constexpr std::uint16_t kDefaultPort = 18620;
constexpr std::uint32_t kLargestMessage = 1U << 30U;
constexpr std::uint32_t kDeepestQueue = 2048;
constexpr std::uint32_t kCreditsUnderWay = 4;

enum class Operation : std::uint8_t { Read, Write, Send };
inline constexpr std::array kOperationNames{"read", "write", "send"};

// Message number n goes to or from the slot n % slots of the server's buffer.
struct Request {
    Operation operation = Operation::Read;
    std::uint32_t size = 0;
    std::uint32_t depth = 0;
    std::uint32_t slots = 0;

    // Adapters are slower when messages share a cache line.
    [[nodiscard]] std::uint64_t stride() const { return (std::uint64_t{size} + 63) / 64 * 64; }
    [[nodiscard]] std::uint64_t bytes() const { return stride() * slots; }
    [[nodiscard]] std::uint64_t offset(std::uint64_t message) const {
        return message % slots * stride();
    }
    [[nodiscard]] std::uint32_t credit() const { return depth > 128 ? depth : 128; }
    [[nodiscard]] std::uint32_t receives() const { return credit() * kCreditsUnderWay; }
};

enum class Refusal : std::uint8_t {
    None,
    Unreadable,
    Size,
    Depth,
    Memory,
    Connections,
    LockedMemory,
    Adapter
};

struct Reply {
    Refusal refusal = Refusal::None;
    std::uint32_t key = 0;
    std::uint64_t value = 0; // the buffer's address, or the limit that has been passed
};

using Packet = std::array<std::uint8_t, 20>;

Packet encode(const Request &request);
Packet encode(const Reply &reply);
// InfiniBand pads private data, so more bytes may follow.
std::optional<Request> decode_request(std::span<const std::uint8_t> bytes);
std::optional<Reply> decode_reply(std::span<const std::uint8_t> bytes);

// The cause and the remedy, to follow "the server".
std::string explain(const Reply &reply);

} // namespace strait::link
