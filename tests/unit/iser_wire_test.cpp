// SPDX-License-Identifier: GPL-2.0
// The target's iSER decoders, on messages that are built from the standards' offsets.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "probe/iser_pdu.hpp"
#include "unit/split_message.hpp"

extern "C" {
#include "iser/wire.h"
}

namespace strait::test {
namespace {

using namespace iser;

constexpr iser_wire_terms kAnything{true, true, 65536};

struct Decoded {
    std::string fault;
    std::array<u8, ISER_CDB_SIZE> cdb{};
    iser_wire_buffer buffer{};
};

Decoded decode(const Bytes &bytes, iser_wire_terms terms = kAnything) {
    const SplitMessage message(bytes, kData);
    Decoded result;
    const char *fault = iser_wire_check(message.view());
    if (fault == nullptr)
        fault = iser_wire_decode_command(message.view(), &terms, result.cdb.data(), &result.buffer);
    result.fault = fault != nullptr ? fault : "";
    return result;
}

struct Shape {
    unsigned flags;
    std::uint32_t length;
    std::size_t carried = 0;
};

Bytes command(Shape shape) {
    Bytes message = pdu(kCommand, Bytes(shape.carried));
    put(message, kCtrl, kControlPdu | kHasReadKey | kHasWriteKey);
    put(message, kWriteKey, 0x11);
    put(message, kWriteAddress, 0x1122334455667788);
    put(message, kReadKey, 0x22);
    put(message, kReadAddress, 0x2000);
    put(message, kFlags, shape.flags);
    put(message, kTransferLength, shape.length);
    return message;
}

TEST(IserWire, AReadGoesToItsKey) {
    const Decoded read = decode(command({kFinal | kReads, 4096}));
    ASSERT_EQ(read.fault, "");
    EXPECT_EQ(read.buffer.direction, ISER_WIRE_READ);
    EXPECT_EQ(read.buffer.extent.key, 0x22);
    EXPECT_EQ(read.buffer.extent.addr, 0x2000);
    EXPECT_EQ(read.buffer.extent.length, 4096);
}

TEST(IserWire, AWriteIsReadFromWhereTheUnsolicitedDataEnds) {
    const Decoded write = decode(command({kWrites, 100000, 8192}));
    ASSERT_EQ(write.fault, "");
    EXPECT_EQ(write.buffer.carried, 8192);
    EXPECT_EQ(write.buffer.unsolicited, 65536);
    EXPECT_EQ(write.buffer.extent.addr, 0x1122334455667788);
    EXPECT_EQ(write.buffer.extent.length, 100000 - 65536);
    EXPECT_EQ(decode(command({kFinal | kWrites, 100000, 8192})).buffer.unsolicited, 8192);
    EXPECT_FALSE(decode(command({kWrites, 65536, 8192})).buffer.keyed);
}

TEST(IserWire, OnlyWhatWasAgreedMayComeUnasked) {
    EXPECT_NE(decode(command({kFinal | kWrites, 512, 512}), {false, true, 65536}).fault, "");
    EXPECT_NE(decode(command({kWrites, 1024, 512}), {true, false, 65536}).fault, "");
    EXPECT_NE(decode(command({kFinal | kWrites, 4096, 1024}), {true, true, 512}).fault, "");
    EXPECT_NE(decode(command({kFinal | kWrites, 512, 516})).fault, "");
    EXPECT_NE(decode(command({kWrites, 512, 512})).fault, "");
}

TEST(IserWire, DataNeedsADirectionAndAKey) {
    EXPECT_NE(decode(command({kFinal, 512})).fault, "");
    EXPECT_NE(decode(command({kFinal | kReads, 512, 4})).fault, "");
    EXPECT_EQ(decode(command({kFinal | kWrites, 0})).buffer.direction, ISER_WIRE_NO_DATA);
    for (const unsigned way : {kReads, kWrites}) {
        Bytes message = command({kFinal | way, 512});
        put(message, kCtrl, kControlPdu | (way == kReads ? kHasWriteKey : kHasReadKey));
        EXPECT_NE(decode(message).fault.find("no key"), std::string::npos);
    }
}

TEST(IserWire, ALengthIsRightWithOrWithoutPadding) {
    const Bytes message = command({kFinal | kWrites, 5, 5});
    for (std::size_t size = 0; size < kData + 12; size++) {
        Bytes cut = message;
        cut.resize(size);
        EXPECT_EQ(decode(cut).fault.empty(), size >= kData + 5 && size <= kData + 8) << size;
    }
}

TEST(IserWire, ALongCdbIsJoinedAndItsDataFollows) {
    Bytes message = command({kFinal | kWrites, 4});
    append(message, from_hex("00110100101112131415161718191a1b1c1d1e1fdeadbeef"));
    put(message, kMoreHeaders, 5);
    put(message, kDataLength, 4);
    const Decoded write = decode(message);
    ASSERT_EQ(write.fault, "");
    EXPECT_EQ(write.cdb[16], 0x10);
    EXPECT_EQ(write.cdb[31], 0x1f);
    EXPECT_EQ(write.buffer.offset, 20);

    put(message, {kData, 2}, 18);
    EXPECT_NE(decode(message).fault, "");
}

TEST(IserWire, SenseHasItsLengthAndItsPadding) {
    Bytes reply(kData + 8, 0xff);
    auto *head = reinterpret_cast<iser_pdu *>(reply.data());
    const Bytes sense{0x70, 1, 2};
    iser_wire_start(head, kCommandResponse, 0);
    iser_wire_add_sense(head, sense.data(), 3);
    EXPECT_EQ(get(reply, kDataLength), 5);
    EXPECT_EQ(iser_wire_size(head), reply.size());
    EXPECT_EQ(to_hex(ByteView(reply).subspan(kData)), "0003700102000000");
}

TEST(IserWire, WhateverIsAcceptedStaysWithinItsMessageAndItsBuffer) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same cases every time
    int accepted = 0;
    for (int i = 0; i < 100000; i++) {
        Bytes message =
            command({static_cast<unsigned>(random() % 256),
                     static_cast<std::uint32_t>(random() >> random() % 32), random() % 40});
        const std::size_t words = random() % 4 == 0 ? random() % 8 : 0;
        for (std::size_t byte = 0; byte < words * 4; byte++)
            message.insert(message.begin() + kData,
                           static_cast<u8>(random() % 2 * (random() % 20)));
        put(message, kMoreHeaders, words);

        const Decoded decoded = decode(message);
        const iser_wire_buffer &buffer = decoded.buffer;
        if (!decoded.fault.empty() || buffer.direction == ISER_WIRE_BOTH_WAYS)
            continue;
        accepted++;
        ASSERT_LE(kData + buffer.offset + buffer.carried, message.size());
        ASSERT_LE(buffer.carried, buffer.unsolicited);
        ASSERT_EQ(std::uint64_t{buffer.unsolicited} + (buffer.keyed ? buffer.extent.length : 0),
                  buffer.length);
    }
    EXPECT_GT(accepted, 5000);
}

// The reply in hex, without the reserved bytes that end it; or else the fault.
std::string greet(const Bytes &bytes, u16 depth = 16) {
    const SplitMessage message(bytes, kData);
    EXPECT_NE(iser_wire_check(message.view()), nullptr);
    if (!iser_wire_is_hello(message.view()))
        return "no Hello";
    iser_wire_hello terms{};
    if (const char *fault = iser_wire_decode_hello(message.view(), &terms))
        return fault;

    Bytes reply(kHeader, 0xff);
    EXPECT_EQ(iser_wire_encode_hello_reply(reply.data(), &terms, depth), kHeader);
    EXPECT_EQ(Bytes(reply.begin() + 4, reply.end()), Bytes(kHeader - 4));
    return to_hex(ByteView(reply).first(4));
}

TEST(IserHello, TheOrdIsTheLesserDepth) {
    EXPECT_EQ(greet(hello({.ird = 4})), "30aa0004");
    EXPECT_EQ(greet(hello({.ird = 0x100})), "30aa0010");
    EXPECT_EQ(greet(hello({.ird = 0x102}), 0x200), "30aa0102");
    EXPECT_EQ(greet(hello({.ird = 0})), "31aa0000");
}

TEST(IserHello, ItsVersionsMustIncludeTen) {
    EXPECT_EQ(greet(hello({1, 10})), "30aa0004");
    EXPECT_EQ(greet(hello({10, 15})), "30aa0004");
    EXPECT_EQ(greet(hello({1, 9})), "31aa0004");
    EXPECT_EQ(greet(hello({11, 15})), "31aa0004");
    EXPECT_EQ(greet(hello({15, 1})), "31aa0004");
}

TEST(IserHello, ItIsAHeaderAndNoMore) {
    for (std::size_t size = 1; size < kData + 8; size++) {
        Bytes message = hello({});
        message.resize(size);
        EXPECT_EQ(greet(message),
                  size == 12 || size == kHeader ? "30aa0004" : "a Hello has the wrong length")
            << size;
    }
    EXPECT_EQ(greet({}), "no Hello");
    EXPECT_EQ(greet(from_hex("30aa0004")), "no Hello");
}

TEST(IserLogin, FindsAKeyInTextThatNeedNotEnd) {
    using namespace std::string_literals;
    const auto find = [](const std::string &text) {
        const std::vector<char> exact(text.begin(), text.end());
        std::array<char, 4> value{'x'};
        iser_wire_find_key(exact.data(), static_cast<u32>(exact.size()), "K=", value.data(),
                           value.size());
        return std::string(value.data());
    };
    EXPECT_EQ(find("A=K=1\0K=2\0\0K=ab"s), "ab");
    EXPECT_EQ(find("K=too long\0"s), "too");
    EXPECT_EQ(find("AK=1\0K"s), "");
}

// What an edit frees must be zeroed, since LIO also reads the text as one string.
template <typename Edit> std::string edited(const std::string &text, Edit edit) {
    std::vector<char> exact(text.begin(), text.end());
    const u32 length = edit(exact.data(), static_cast<u32>(exact.size()));
    const std::string all(exact.begin(), exact.end());
    EXPECT_EQ(all.find_first_not_of('\0', length), std::string::npos);
    return all.substr(0, length);
}

std::string lowered(const std::string &text) {
    return edited(
        text, [](char *at, u32 length) { return iser_wire_lower_key(at, length, "K=", 32768); });
}

TEST(IserLogin, LowersANumberInAnyBase) {
    for (const std::string value : {"32769", "262144", "0x8001", "0XfFfF", "0100001", "65536 KiB",
                                    "4294967808", "18446744073709552128", "0x100000200"})
        EXPECT_EQ(lowered("K=" + value), "K=32768") << value;
}

TEST(IserLogin, LeavesAloneWhatIsNotAboveTheLimit) {
    for (const std::string text :
         {"K=32768", "K=512", "K=0x8000", "K=0100000", "K=0777778", "K=4096f", "K=0x", "K=0",
          "K=", "K", "", "K=Irrelevant", "K=-65536", "AK=65536", "A=K=65536"})
        EXPECT_EQ(lowered(text), text);
}

TEST(IserLogin, RemovesAKeyWithItsEnd) {
    using namespace std::string_literals;
    const auto remove = [](char *at, u32 length) { return iser_wire_remove_key(at, length, "K="); };
    EXPECT_EQ(edited("K=Yes\0K=\0A=K=1\0K=No\0AK=2\0"s, remove), "A=K=1\0AK=2\0"s);
    EXPECT_EQ(edited("A=1\0K=Yes"s, remove), "A=1\0"s);
    EXPECT_EQ(edited("K"s, remove), "K");
}

TEST(IserLogin, LoweringKeepsTheOtherKeys) {
    using namespace std::string_literals;
    EXPECT_EQ(lowered("A=262144\0K=16777215\0\0K=0x40000\0B=1\0"s),
              "A=262144\0K=32768\0\0K=32768\0B=1\0"s);
}

} // namespace
} // namespace strait::test
