// SPDX-License-Identifier: GPL-2.0
// The kernel's decoders. What they let through must lie inside the message, since the rest of
// the driver takes their word for it.
#include <array>
#include <sstream>

#include "fuzz/targets.hpp"
#include "unit/split_message.hpp"

extern "C" {
#include "iser/wire.h"
#include "srp/wire.h"
}

namespace strait::test {
namespace {

// The first two bytes stand for what the login has agreed.
constexpr std::size_t kTerms = 2;

std::uint8_t term(std::string_view input, std::size_t index) {
    return static_cast<std::uint8_t>(input[index]);
}

void check_srp_buffer(const strait_message &message, const srp_wire_buffer &buffer) {
    if (buffer.place == SRP_WIRE_IMMEDIATE)
        require(std::uint64_t{message.head_size} + buffer.length <= message.length);
    if (buffer.place == SRP_WIRE_IN_TABLE)
        require(buffer.extent.length % sizeof(srp_direct_buf) == 0 && buffer.extent.length != 0);
    if (buffer.place != SRP_WIRE_LISTED)
        return;

    std::vector<strait_extent> extents(buffer.listed);
    if (srp_wire_decode_list(&message, buffer.list_offset, buffer.listed, buffer.length,
                             extents.data()) != nullptr)
        return;
    std::uint64_t total = 0;
    for (const strait_extent &extent : extents)
        total += extent.length;
    require(total == buffer.length);
}

// The pairs of a login's text, as LIO parts them.
std::vector<std::string> pairs_of(std::string_view text) {
    std::vector<std::string> pairs;
    std::istringstream stream{std::string(text)};
    for (std::string pair; std::getline(stream, pair, '\0');)
        pairs.push_back(pair);
    return pairs;
}

// The C library says what a value is worth. Unlike the kernel, it takes spaces, signs and 0b.
void check_lowering(std::string_view input, u32 limit) {
    std::vector<std::string> wanted = pairs_of(input);
    for (std::string &pair : wanted)
        if (pair.starts_with("K=") && pair[2] >= '0' && pair[2] <= '9' &&
            !pair.starts_with("K=0b") && !pair.starts_with("K=0B") &&
            std::strtoull(&pair[2], nullptr, 0) > limit)
            pair = "K=" + std::to_string(limit);

    std::vector<char> text(input.begin(), input.end());
    const u32 length = iser_wire_lower_key(text.data(), static_cast<u32>(text.size()), "K=", limit);
    require(length <= text.size() && pairs_of({text.data(), length}) == wanted);
}

void check_removal(std::string_view input) {
    std::vector<std::string> wanted = pairs_of(input);
    std::erase_if(wanted, [](const std::string &pair) { return pair.starts_with("K="); });

    std::vector<char> text(input.begin(), input.end());
    const u32 length = iser_wire_remove_key(text.data(), static_cast<u32>(text.size()), "K=");
    require(length <= text.size() && pairs_of({text.data(), length}) == wanted);
}

void check_hello(const strait_message &message, u16 depth) {
    iser_wire_hello hello{};
    if (!iser_wire_is_hello(&message))
        return;
    // Only a message that fails this check is looked at as a Hello.
    require(iser_wire_check(&message) != nullptr);
    if (iser_wire_decode_hello(&message, &hello) != nullptr)
        return;

    Bytes reply(sizeof(iser_ctrl));
    require(iser_wire_encode_hello_reply(reply.data(), &hello, depth) == reply.size());
    const std::uint64_t ord = get(reply, {2, 2});
    require(ord <= depth && ord <= get({message.head, message.length}, {2, 2}));
    require(ord != 0 || reply[0] != ISER_HELLORPLY);
}

void fuzz_srp(std::string_view input) {
    if (input.size() < kTerms)
        return;
    const Bytes bytes(input.begin() + kTerms, input.end());
    srp_wire_login login{};
    srp_wire_decode_login(bytes.data(), static_cast<u32>(bytes.size()), (term(input, 0) & 2U) != 0,
                          &login);

    const SplitMessage message(bytes, SRP_FIXED_SIZE + term(input, 1));
    if (srp_wire_check_header(message.view()) != nullptr || bytes[0] != SRP_CMD)
        return;
    const bool immediate = (term(input, 0) & 1U) != 0;
    std::array<u8, SRP_CDB_SIZE> cdb{};
    srp_wire_buffer buffer{};
    if (srp_wire_decode_command(message.view(), immediate, cdb.data(), &buffer) != nullptr)
        return;
    require(immediate || buffer.place != SRP_WIRE_IMMEDIATE);
    check_srp_buffer(*message.view(), buffer);
}

void fuzz_iser(std::string_view input) {
    if (input.size() < kTerms)
        return;
    std::array<char, 8> value{};
    iser_wire_find_key(input.data(), static_cast<u32>(input.size()), "K=", value.data(),
                       value.size());
    require(
        value.back() == '\0' &&
        (value[0] == '\0' || input.find(std::string("K=") + value.data()) != std::string::npos));
    check_lowering(input, 1U << (term(input, 1) % 32U));
    check_removal(input);

    const SplitMessage message(Bytes(input.begin() + kTerms, input.end()), ISER_HEAD_SIZE);
    check_hello(*message.view(), static_cast<u16>(term(input, 1) + 1U));
    if (iser_wire_check(message.view()) != nullptr ||
        iser_wire_opcode(iser_pdu_of(message.view())) != ISCSI_OP_SCSI_CMD)
        return;

    const iser_wire_terms terms{(term(input, 0) & 1U) != 0, (term(input, 0) & 2U) != 0,
                                512U * (term(input, 1) + 1U)};
    std::array<u8, ISER_CDB_SIZE> cdb{};
    iser_wire_buffer buffer{};
    if (iser_wire_decode_command(message.view(), &terms, cdb.data(), &buffer) != nullptr)
        return;
    require(std::uint64_t{ISER_HEAD_SIZE} + buffer.offset + buffer.carried <=
            message.view()->length);
    if (buffer.direction == ISER_WIRE_BOTH_WAYS)
        return;
    require(buffer.carried <= buffer.unsolicited && buffer.unsolicited <= terms.first_burst);
    require(std::uint64_t{buffer.unsolicited} + (buffer.keyed ? buffer.extent.length : 0) ==
            buffer.length);
}

} // namespace

std::map<std::string_view, FuzzTarget> fuzz_targets() {
    return {{"srp", fuzz_srp}, {"iser", fuzz_iser}};
}

} // namespace strait::test
