// SPDX-License-Identifier: GPL-2.0
// The target's SRP decoders, on messages that are built from the standard's offsets.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <random>

#include "unit/split_message.hpp"

extern "C" {
#include "srp/wire.h"
}

namespace strait::test {
namespace {

constexpr std::uint32_t kSplit = 68;

class Message : SplitMessage {
  public:
    explicit Message(const Bytes &bytes, std::uint32_t split = kSplit)
        : SplitMessage(bytes, split) {}

    // The fault, or "" for a command that is sound.
    std::string decode(bool immediate = true) {
        const char *fault = srp_wire_check_header(view());
        if (fault == nullptr && view()->head[0] == SRP_CMD)
            fault = srp_wire_decode_command(view(), immediate, cdb.data(), &buffer);
        if (fault == nullptr && buffer.place == SRP_WIRE_LISTED) {
            extents.resize(buffer.listed);
            fault = srp_wire_decode_list(view(), buffer.list_offset, buffer.listed, buffer.length,
                                         extents.data());
        }
        return fault != nullptr ? fault : "";
    }

    std::array<u8, SRP_CDB_SIZE> cdb{};
    srp_wire_buffer buffer{};
    std::vector<strait_extent> extents;
};

Bytes command(unsigned format, std::size_t extra_cdb = 0) {
    Bytes bytes(48 + extra_cdb);
    bytes[0] = SRP_CMD;
    put(bytes, {5, 1}, format);
    put(bytes, {31, 1}, extra_cdb);
    for (std::size_t i = 32; i < bytes.size(); i++)
        put(bytes, {i, 1}, i - 31);
    return bytes;
}

void add_descriptor(Bytes &bytes, const strait_extent &extent) {
    put(bytes, {bytes.size(), 8}, extent.addr);
    put(bytes, {bytes.size(), 4}, extent.key);
    put(bytes, {bytes.size(), 4}, extent.length);
}

Bytes direct_read(std::size_t extra_cdb = 0) {
    Bytes bytes = command(0x01, extra_cdb);
    add_descriptor(bytes, {0x1122334455667788, 0x99aabbcc, 4096});
    return bytes;
}

Bytes indirect_write(const std::vector<u32> &lengths, u32 total) {
    Bytes bytes = command(0x20);
    put(bytes, {6, 1}, lengths.size());
    add_descriptor(bytes, {0x7000, 7, static_cast<u32>(16 * lengths.size())});
    put(bytes, {bytes.size(), 4}, total);
    for (const u32 length : lengths)
        add_descriptor(bytes, {bytes.size(), 9, length});
    return bytes;
}

Bytes immediate_write(u32 length) {
    Bytes bytes = command(0x30);
    put(bytes, {48, 4}, length);
    bytes.resize(kSplit + length);
    return bytes;
}

TEST(SrpCommand, DirectDescriptorIsReadOnEitherSideOfTheSplit) {
    for (std::size_t extra = 0; extra <= 252; extra += 4) {
        Message message(direct_read(extra));
        ASSERT_EQ(message.decode(), "") << extra;
        EXPECT_EQ(message.buffer.place, SRP_WIRE_DIRECT);
        EXPECT_FALSE(message.buffer.writes);
        EXPECT_EQ(message.buffer.extent.addr, 0x1122334455667788U);
        EXPECT_EQ(message.buffer.extent.key, 0x99aabbccU);
        EXPECT_EQ(message.buffer.length, 4096U);
    }
}

TEST(SrpCommand, CdbIsPaddedOrCut) {
    for (const std::size_t extra : {0U, 8U, 16U, 40U}) {
        Message message(command(0, extra), 52);
        message.cdb.fill(0xff);
        ASSERT_EQ(message.decode(), "");
        for (std::size_t i = 0; i < message.cdb.size(); i++)
            EXPECT_EQ(message.cdb.at(i), i < 16 + extra ? i + 1 : 0) << extra << ' ' << i;
    }
}

TEST(SrpCommand, EveryTruncationIsAFault) {
    for (Bytes bytes :
         {command(0, 8), direct_read(), indirect_write({512, 1024}, 1536), immediate_write(512)}) {
        ASSERT_EQ(Message(bytes).decode(), "");
        while (!bytes.empty()) {
            bytes.pop_back();
            EXPECT_NE(Message(bytes).decode(), "") << to_hex(bytes);
        }
    }
}

TEST(SrpCommand, ListIsReadWhereverTheSplitFalls) {
    for (std::uint32_t split = 52; split < 130; split++) {
        Message message(indirect_write({512, 0, 1024}, 1536), split);
        ASSERT_EQ(message.decode(), "");
        ASSERT_EQ(message.extents.size(), 3U);
        EXPECT_EQ(message.extents[2].addr, 100U);
        EXPECT_EQ(message.extents[2].key, 9U);
        EXPECT_EQ(message.extents[2].length, 1024U);
    }
}

TEST(SrpCommand, ListMustAddUpWithoutWrapping) {
    const std::string fault = "a command's descriptors do not add up to its length";
    EXPECT_EQ(Message(indirect_write({512, 512}, 1536)).decode(), fault);
    EXPECT_EQ(Message(indirect_write({0x80000000, 0x80000200}, 512)).decode(), fault);
}

TEST(SrpCommand, TableLongerThanTheListIsToBeFetched) {
    Bytes bytes = indirect_write({512}, 4096);
    put(bytes, {60, 4}, 128);
    Message message(bytes);
    ASSERT_EQ(message.decode(), "");
    EXPECT_EQ(message.buffer.place, SRP_WIRE_IN_TABLE);
    EXPECT_EQ(message.buffer.extent.addr, 0x7000U);
    EXPECT_EQ(message.buffer.extent.length, 128U);
    EXPECT_EQ(message.buffer.length, 4096U);
}

TEST(SrpCommand, TableMustHoldTheListInWholeDescriptors) {
    Bytes bytes = indirect_write({512, 512}, 1024);
    put(bytes, {60, 4}, 16);
    EXPECT_EQ(Message(bytes).decode(), "a command lists more descriptors than its table has");
    put(bytes, {60, 4}, 40);
    EXPECT_EQ(Message(bytes).decode(), "a descriptor table is not a whole number of descriptors");
}

TEST(SrpCommand, ImmediateDataMustBeAgreedAndPresent) {
    Bytes bytes = immediate_write(512);
    EXPECT_EQ(Message(bytes).decode(false), "a command has immediate data, which was not agreed");
    put(bytes, {48, 4}, 0xffffffff);
    EXPECT_EQ(Message(bytes).decode(), "a command has less immediate data than it claims");
    put(bytes, {31, 1}, 20);
    EXPECT_EQ(Message(bytes).decode(), "a command's header overlaps its immediate data");
}

TEST(SrpCommand, OnlyKnownFormatsPass) {
    for (unsigned format = 0; format < 256; format++) {
        Bytes bytes = command(format);
        bytes.resize(256);
        const bool known = format >> 4U <= 3 && (format & 15U) <= 2;
        EXPECT_EQ(Message(bytes).decode().empty(), known) << format;
    }
}

TEST(SrpCommand, WhatPassesOfDamagedMessagesStaysInsideThem) {
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time
    const std::array samples{direct_read(), indirect_write({1, 2, 3}, 6), immediate_write(64)};
    int passed = 0;
    for (int round = 0; round < 100000; round++) {
        Bytes bytes = samples.at(random() % samples.size());
        put(bytes, {random() % bytes.size(), 1}, random());
        put(bytes, {random() % bytes.size(), 1}, random());
        Message message(bytes);
        if (!message.decode().empty())
            continue;
        passed++;
        const srp_wire_buffer &buffer = message.buffer;
        ASSERT_TRUE(buffer.place != SRP_WIRE_IMMEDIATE || kSplit + buffer.length <= bytes.size());
        ASSERT_TRUE(buffer.place != SRP_WIRE_LISTED ||
                    buffer.list_offset + 16 * buffer.listed <= bytes.size());
    }
    EXPECT_GT(passed, 10000);
}

TEST(SrpLun, LevelsFollowLinuxOrder) {
    const scsi_lun lun{{0x0b, 0x03, 0xd2, 0x04, 0x01, 0x02, 0x05, 0x06}};
    EXPECT_EQ(strait_decode_lun(lun.scsi_lun), 0x05060102d2040b03U);
}

TEST(SrpLogin, FieldsAreDecodedAndShortRequestsRefused) {
    Bytes bytes(56);
    put(bytes, {10, 1}, 0x81);
    put(bytes, {12, 4}, 8260);
    put(bytes, {31, 1}, 0x11);
    put(bytes, {32, 1}, 0x22);
    put(bytes, {48, 2}, 68);
    srp_wire_login login{};
    ASSERT_EQ(srp_wire_decode_login(bytes.data(), 56, false, &login), nullptr);
    EXPECT_TRUE(login.keep_channels && login.wants_immediate);
    EXPECT_EQ(login.message_size, 8260U);
    EXPECT_EQ(login.immediate_offset, 68);
    EXPECT_EQ(login.initiator_id[15], 0x11);
    EXPECT_EQ(login.target_id[0], 0x22);
    EXPECT_NE(srp_wire_decode_login(bytes.data(), 55, false, &login), nullptr);
    EXPECT_NE(srp_wire_decode_login(nullptr, 0, false, &login), nullptr);
}

TEST(SrpLogin, HasAnotherLayoutByIbCm) {
    Bytes bytes(64);
    put(bytes, {16, 4}, 8260);
    put(bytes, {24, 2}, 6);
    put(bytes, {26, 1}, 0x81);
    put(bytes, {28, 2}, 68);
    put(bytes, {47, 1}, 0x11);
    put(bytes, {48, 1}, 0x22);
    srp_wire_login login{};
    ASSERT_EQ(srp_wire_decode_login(bytes.data(), 64, true, &login), nullptr);
    EXPECT_TRUE(login.keep_channels && login.wants_immediate);
    EXPECT_EQ(login.message_size, 8260U);
    EXPECT_EQ(login.formats, 6);
    EXPECT_EQ(login.immediate_offset, 68);
    EXPECT_EQ(login.initiator_id[15], 0x11);
    EXPECT_EQ(login.target_id[0], 0x22);
    EXPECT_NE(srp_wire_decode_login(bytes.data(), 63, true, &login), nullptr);
}

TEST(SrpResponse, CarriesCreditsResidualAndSense) {
    Bytes bytes(64, 0xff);
    auto *response = reinterpret_cast<srp_rsp *>(bytes.data());
    srp_wire_encode_response(response, 0x0101010101010101, 3, 2);
    srp_wire_add_residual(response, SRP_WIRE_IN_UNDER, 0x200);
    bytes.resize(srp_wire_add_sense(response, from_hex("700005").data(), 3));
    EXPECT_EQ(to_hex(bytes), "c1000000"
                             "00000003"
                             "0101010101010101"
                             "00002202"
                             "00000000"
                             "00000200"
                             "00000003"
                             "00000000"
                             "700005");
}

} // namespace
} // namespace strait::test
