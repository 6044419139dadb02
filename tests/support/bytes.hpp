// SPDX-License-Identifier: GPL-2.0
// Byte strings: big-endian fields, hex, files and sense data.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace strait::test {

using Bytes = std::vector<std::uint8_t>;
using ByteView = std::span<const std::uint8_t>;

struct Field {
    std::size_t offset;
    std::size_t size;
};

// Grows `bytes` if the field lies beyond its end.
void put(Bytes &bytes, Field field, std::uint64_t value);
std::uint64_t get(ByteView bytes, Field field);

void append(Bytes &bytes, ByteView more);

Bytes from_hex(std::string_view text);
std::string to_hex(ByteView bytes);
std::string to_hex(std::uint64_t value);

Bytes read_file(const std::string &path);
void write_file(const std::string &path, ByteView bytes);

// "key/asc/ascq" of sense data in either format.
std::string describe_sense(ByteView sense);

// Throws for errno unless `ok`.
void check(bool ok, const std::string &operation);

} // namespace strait::test
