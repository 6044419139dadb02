// SPDX-License-Identifier: GPL-2.0
// Where things are in an iSER message: 28 bytes of RFC 7145's, then RFC 7143's header.
#pragma once

#include "support/bytes.hpp"

namespace strait::test::iser {

constexpr std::size_t kHeader = 28;
constexpr std::size_t kData = kHeader + 48;

constexpr Field at(std::size_t offset, std::size_t size) {
    return {kHeader + offset, size};
}

constexpr Field kCtrl{0, 1};
constexpr Field kVersions{1, 1};
constexpr Field kReadDepth{2, 2};
constexpr Field kWriteKey{4, 4};
constexpr Field kWriteAddress{8, 8};
constexpr Field kReadKey{16, 4};
constexpr Field kReadAddress{20, 8};
constexpr Field kOpcode = at(0, 1);
constexpr Field kFlags = at(1, 1);
constexpr Field kResponse = at(2, 1);
constexpr Field kStatus = at(3, 1);
constexpr Field kMoreHeaders = at(4, 1);
constexpr Field kDataLength = at(5, 3);
constexpr Field kLun = at(8, 2);
constexpr Field kTag = at(16, 4);
constexpr Field kTransferTag = at(20, 4);
constexpr Field kTransferLength = at(20, 4);
constexpr Field kCmdSn = at(24, 4);
constexpr Field kStatSn = at(24, 4);
constexpr Field kExpCmdSn = at(28, 4);
constexpr Field kMaxCmdSn = at(32, 4);

constexpr std::uint64_t kNoTag = 0xffffffff;
constexpr unsigned kControlPdu = 0x10;
constexpr unsigned kHello = 0x20;
constexpr unsigned kHelloReply = 0x30;
constexpr unsigned kHelloRejected = 0x01;
constexpr unsigned kHasWriteKey = 0x08;
constexpr unsigned kHasReadKey = 0x04;
constexpr unsigned kImmediate = 0x40;
constexpr unsigned kFinal = 0x80;
constexpr unsigned kReads = 0x40;
constexpr unsigned kWrites = 0x20;

enum Opcode : std::uint8_t {
    kNopOut = 0x00,
    kCommand = 0x01,
    kTaskManagement = 0x02,
    kLogin = 0x03,
    kText = 0x04,
    kDataOut = 0x05,
    kLogout = 0x06,
    kNopIn = 0x20,
    kCommandResponse = 0x21,
    kTaskResponse = 0x22,
    kLoginResponse = 0x23,
    kTextResponse = 0x24,
    kLogoutResponse = 0x26,
    kReject = 0x3f,
};

inline Bytes pdu(unsigned opcode, ByteView data = {}) {
    Bytes message(kData);
    put(message, kCtrl, kControlPdu);
    put(message, kOpcode, opcode);
    put(message, kFlags, kFinal);
    put(message, kDataLength, data.size());
    append(message, data);
    return message;
}

struct Hello {
    std::uint64_t min_version = 10;
    std::uint64_t max_version = 10;
    std::uint64_t ird = 4;
};

inline Bytes hello(Hello terms) {
    Bytes message(kHeader);
    put(message, kCtrl, kHello);
    put(message, kVersions, terms.max_version << 4U | terms.min_version);
    put(message, kReadDepth, terms.ird);
    return message;
}

inline ByteView data_of(ByteView message) {
    return message.subspan(kData, get(message, kDataLength));
}

} // namespace strait::test::iser
