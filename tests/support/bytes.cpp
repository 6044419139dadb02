// SPDX-License-Identifier: GPL-2.0
#include "support/bytes.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <iterator>
#include <sstream>
#include <system_error>

namespace strait::test {

void put(Bytes &bytes, Field field, std::uint64_t value) {
    bytes.resize(std::max(bytes.size(), field.offset + field.size));
    for (std::size_t i = field.size; i-- > 0; value >>= 8U)
        bytes[field.offset + i] = static_cast<std::uint8_t>(value);
}

std::uint64_t get(ByteView bytes, Field field) {
    if (field.offset + field.size > bytes.size())
        throw std::runtime_error("too short: " + to_hex(bytes));
    std::uint64_t value = 0;
    for (const std::uint8_t byte : bytes.subspan(field.offset, field.size))
        value = value << 8U | byte;
    return value;
}

void append(Bytes &bytes, ByteView more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
}

Bytes from_hex(std::string_view text) {
    Bytes bytes(text.size() / 2);
    bool ok = text.size() % 2 == 0;
    for (std::size_t i = 0; ok && i < bytes.size(); i++) {
        const char *pair = text.data() + 2 * i;
        ok = std::from_chars(pair, pair + 2, bytes[i], 16).ptr == pair + 2;
    }
    if (!ok)
        throw std::invalid_argument("'" + std::string(text) + "' is not pairs of hex digits");
    return bytes;
}

std::string to_hex(ByteView bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    for (const std::uint8_t byte : bytes)
        text += {digits[byte >> 4U], digits[byte & 15U]};
    return text;
}

std::string to_hex(std::uint64_t value) {
    std::ostringstream text;
    text << "0x" << std::hex << value;
    return text.str();
}

Bytes read_file(const std::string &path) {
    std::ifstream in(path, std::ios::binary | std::ios::ate);
    check(in.good(), "open " + path);
    Bytes bytes(static_cast<std::size_t>(in.tellg()));
    in.seekg(0).read(reinterpret_cast<char *>(bytes.data()), std::ssize(bytes));
    check(in.good(), "read " + path);
    return bytes;
}

void write_file(const std::string &path, ByteView bytes) {
    std::ofstream out(path, std::ios::binary);
    out.write(reinterpret_cast<const char *>(bytes.data()), std::ssize(bytes)).flush();
    check(out.good(), "write " + path);
}

std::string describe_sense(ByteView sense) {
    const bool descriptor_format = (get(sense, {0, 1}) & 0x7eU) == 0x72;
    const std::uint64_t key = get(sense, {descriptor_format ? 1U : 2U, 1}) & 15U;
    Bytes code;
    put(code, {0, 2}, get(sense, {descriptor_format ? 2U : 12U, 2}));
    return to_hex(key).substr(2) + "/" + to_hex(code).insert(2, "/");
}

void check(bool ok, const std::string &operation) {
    if (!ok)
        throw std::system_error(errno, std::generic_category(), operation);
}

} // namespace strait::test
