// SPDX-License-Identifier: GPL-2.0
#include "link/protocol.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/text.hpp"

namespace strait::link {
namespace {

// Big-endian: a mark of 3 bytes, the version, then a kind of 4 bytes and fields of 12 in all.
using Mark = std::array<std::uint8_t, 4>;
constexpr Mark kRequestMark{'S', 'L', '?', 1};
constexpr Mark kReplyMark{'S', 'L', '!', 1};

Packet pack(const Mark &mark, const std::array<std::uint32_t, 4> &words) {
    Packet packet{};
    std::ranges::copy(mark, packet.begin());
    for (std::size_t i = 0; i < 16; i++)
        packet.at(4 + i) = static_cast<std::uint8_t>(words.at(i / 4) >> (24 - 8 * (i % 4)));
    return packet;
}

std::optional<std::array<std::uint32_t, 4>> unpack(const Mark &mark,
                                                   std::span<const std::uint8_t> bytes) {
    if (bytes.size() < Packet().size() || !std::ranges::equal(bytes.first(mark.size()), mark))
        return std::nullopt;
    std::array<std::uint32_t, 4> words{};
    for (std::size_t i = 0; i < 16; i++)
        words.at(i / 4) = words.at(i / 4) << 8U | bytes[4 + i];
    return words;
}

} // namespace

Packet encode(const Request &request) {
    return pack(kRequestMark, {static_cast<std::uint32_t>(request.operation), request.size,
                               request.depth, request.slots});
}

Packet encode(const Reply &reply) {
    return pack(kReplyMark, {static_cast<std::uint32_t>(reply.refusal), reply.key,
                             static_cast<std::uint32_t>(reply.value >> 32U),
                             static_cast<std::uint32_t>(reply.value)});
}

std::optional<Request> decode_request(std::span<const std::uint8_t> bytes) {
    const auto words = unpack(kRequestMark, bytes);
    if (!words)
        return std::nullopt;
    const auto [operation, size, depth, slots] = *words;
    if (operation >= kOperationNames.size() || size == 0 || size > kLargestMessage || slots == 0 ||
        slots > depth || depth > kDeepestQueue)
        return std::nullopt;
    return Request{static_cast<Operation>(operation), size, depth, slots};
}

std::optional<Reply> decode_reply(std::span<const std::uint8_t> bytes) {
    const auto words = unpack(kReplyMark, bytes);
    if (!words || (*words)[0] > static_cast<std::uint32_t>(Refusal::Adapter))
        return std::nullopt;
    const auto [refusal, key, high, low] = *words;
    return Reply{static_cast<Refusal>(refusal), key, std::uint64_t{high} << 32U | low};
}

std::string explain(const Reply &reply) {
    const auto beyond = [](const std::string &limit, const char *option) {
        return fmt::format("allows {}; ask for less, or start it with a larger {}", limit, option);
    };
    switch (reply.refusal) {
    case Refusal::Size:
        return beyond("messages of up to " + format_size(reply.value), "--max-size");
    case Refusal::Depth:
        return beyond(fmt::format("a depth of up to {}", reply.value), "--max-depth");
    case Refusal::Memory:
        return beyond(format_size(reply.value) + " of buffers for all clients", "--max-memory");
    case Refusal::Connections:
        return beyond(fmt::format("{} queue pairs for all clients", reply.value),
                      "--max-queue-pairs");
    case Refusal::LockedMemory:
        return fmt::format("may lock only {} KiB of memory; start it after 'ulimit -l unlimited'",
                           reply.value / 1024);
    case Refusal::Adapter:
        return "cannot get that much from its adapter; ask for less, or see what it has printed";
    default:
        return "cannot read the request; run the same release on both hosts";
    }
}

} // namespace strait::link
