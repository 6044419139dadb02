// SPDX-License-Identifier: GPL-2.0
#include "common/names.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/text.hpp"

namespace strait {
namespace {

bool only(std::string_view text, std::string_view allowed) {
    return text.find_first_not_of(allowed) == std::string_view::npos;
}

constexpr std::string_view kHexDigits = "0123456789abcdef";

std::optional<WideId> parse_as_ipv6(const std::string &text) {
    std::array<std::uint8_t, 16> bytes{};
    if (inet_pton(AF_INET6, text.c_str(), bytes.data()) != 1)
        return std::nullopt;
    WideId id;
    for (std::size_t i = 0; i < 8; i++) {
        id.high = id.high << 8U | bytes.at(i);
        id.low = id.low << 8U | bytes.at(8 + i);
    }
    return id;
}

// Fills up four or eight groups of 16 bits, or eight of 8, and drops the colons.
std::string without_colons(const std::string &text) {
    const Words groups = split(text, ':');
    const auto fit = [&](std::size_t width) {
        return std::ranges::all_of(groups, [&](const std::string &group) {
            return !group.empty() && group.size() <= width;
        });
    };
    std::size_t width = 0;
    if ((groups.size() == 4 || groups.size() == 8) && fit(4))
        width = groups.size() == 8 && fit(2) ? 2 : 4;
    std::string digits;
    for (const std::string &group : groups)
        digits += fmt::format("{:0>{}}", group, std::max(width, group.size()));
    return digits;
}

bool is_iqn(std::string_view name) {
    // iqn.YYYY-MM.authority.more
    return name.size() > 12 && name.size() <= 223 && only(name.substr(4, 4), "0123456789") &&
           name[8] == '-' && only(name.substr(9, 1), "01") &&
           only(name.substr(10, 1), "0123456789") && name[11] == '.' &&
           name.find('.', 12) != std::string_view::npos &&
           only(name, "abcdefghijklmnopqrstuvwxyz0123456789.-:");
}

} // namespace

std::string WideId::name() const {
    return fmt::format("0x{:016x}{:016x}", high, low);
}

std::optional<WideId> parse_wide_id(std::string_view text) {
    std::string digits = lower(text);
    for (const std::string_view prefix : {"ib.", "0x"})
        if (digits.starts_with(prefix))
            digits.erase(0, prefix.size());
    if (digits.find("::") != std::string::npos)
        return only(digits, "0123456789abcdef:") ? parse_as_ipv6(digits) : std::nullopt;

    // A GUID starts with its maker's number, so few zeros can be missing. If some are there and
    // yet it is short, it was cut off.
    constexpr std::size_t kShortestGuid = 12;
    if (digits.find(':') != std::string::npos)
        digits = without_colons(digits);
    else if (digits.size() >= kShortestGuid && digits.size() < 16 && digits[0] != '0')
        digits.insert(0, 16 - digits.size(), '0');
    if (!only(digits, kHexDigits) || (digits.size() != 16 && digits.size() != 32))
        return std::nullopt;
    digits.insert(0, 32 - digits.size(), '0');
    return WideId{*parse_unsigned(digits.substr(0, 16), 16),
                  *parse_unsigned(digits.substr(16), 16)};
}

std::optional<WideId> parse_port_id(std::string_view text) {
    std::optional<WideId> id = parse_wide_id(text);
    if (id && id->high >> 56U == 0xfe && text.find(':') != std::string_view::npos)
        id->high = 0;
    return id;
}

bool is_ambiguous_port_id(std::string_view text) {
    const std::optional<WideId> id = parse_port_id(text);
    return id && text.find(':') != std::string_view::npos &&
           (id->has_prefix() || id->holds_ipv4_address());
}

std::optional<std::string> parse_iscsi_name(std::string_view text) {
    std::string name = lower(text);
    const bool hex = name.size() > 4 && only(name.substr(4), kHexDigits);
    if ((name.starts_with("iqn.") && is_iqn(name)) ||
        (name.starts_with("eui.") && hex && name.size() == 20) ||
        (name.starts_with("naa.") && hex && (name.size() == 20 || name.size() == 36)))
        return name;
    return std::nullopt;
}

std::string Endpoint::name() const {
    return is_ipv6() ? fmt::format("[{}]:{}", address, port) : fmt::format("{}:{}", address, port);
}

std::optional<Endpoint> parse_endpoint(std::string_view text, std::uint16_t default_port,
                                       bool resolve) {
    std::string host(text);
    std::optional<std::uint64_t> port = default_port;
    if (host.find("]:") != std::string::npos || std::ranges::count(host, ':') == 1) {
        port = parse_unsigned(host.substr(host.rfind(':') + 1));
        host.erase(host.rfind(':'));
    }
    if (host.starts_with('[') && host.ends_with(']'))
        host = host.substr(1, host.size() - 2);
    // getaddrinfo() would read "10.1" as 10.0.0.1.
    in_addr strict{};
    if (!port || *port == 0 || *port > UINT16_MAX || host.find('\0') != std::string::npos ||
        (only(host, "0123456789.") && inet_pton(AF_INET, host.c_str(), &strict) != 1))
        return std::nullopt;

    addrinfo hints{};
    hints.ai_flags = resolve ? 0 : AI_NUMERICHOST;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo *found = nullptr;
    if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0)
        return std::nullopt;
    const std::unique_ptr<addrinfo, void (*)(addrinfo *)> owner(found, freeaddrinfo);
    std::array<char, NI_MAXHOST> numeric{};
    if (getnameinfo(found->ai_addr, found->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
                    NI_NUMERICHOST) != 0)
        return std::nullopt;
    return Endpoint{numeric.data(), static_cast<std::uint16_t>(*port)};
}

} // namespace strait
