// SPDX-License-Identifier: GPL-2.0
// GUIDs, GIDs, port IDs, iSCSI names and addresses, as tools print them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace strait {

// A GUID is one whose high half is 0.
struct WideId {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    // "0x" and 32 digits, as in configfs.
    [[nodiscard]] std::string name() const;
    // What stays when a subnet manager changes a GID. iWARP has only the high half.
    [[nodiscard]] std::uint64_t port_key() const { return low != 0 ? low : high; }
    // A high half that is too large to be an initiator_ext that counts sessions.
    [[nodiscard]] bool has_prefix() const { return high > UINT16_MAX; }
    // As RoCE makes a GID of one.
    [[nodiscard]] bool holds_ipv4_address() const { return low >> 32U == 0xffff; }
};

// 16 or 32 hex digits in either case, after "0x" or "ib.", or with colons; or an IPv6 spelling.
// A GUID, and each group between colons, may lack its leading zeros.
std::optional<WideId> parse_wide_id(std::string_view text);
// The same, but a GID with colons stands for the port ID that its port has by default.
std::optional<WideId> parse_port_id(std::string_view text);
// Whether parse_port_id() takes for an initiator_ext what may be the prefix of a GID.
bool is_ambiguous_port_id(std::string_view text);
// In lower case, and only if targetcli would take it too.
std::optional<std::string> parse_iscsi_name(std::string_view text);

enum class Protocol : std::uint8_t { Srp, Iser };
constexpr std::uint16_t kSrpPort = 5555;
constexpr std::uint16_t kIscsiPort = 3260;

struct Endpoint {
    std::string address; // numeric, and without brackets
    std::uint16_t port = 0;

    [[nodiscard]] bool is_ipv6() const { return address.find(':') != std::string::npos; }
    [[nodiscard]] bool is_wildcard() const { return address == "0.0.0.0" || address == "::"; }
    // "192.0.2.1:3260" or "[2001:db8::1]:3260".
    [[nodiscard]] std::string name() const;
};

// The port may be left out. With `resolve`, the address may be a host's name.
std::optional<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port,
                                       bool resolve = false);

} // namespace strait
