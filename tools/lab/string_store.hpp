// SPDX-License-Identifier: GPL-2.0
// Recognises x86-64's REP MOVS and REP STOS, which count as one instruction whatever they write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace strait::lab {

constexpr std::size_t kLongestInstruction = 15;

enum class StoreKind : std::uint8_t { Copy, Clear };
constexpr std::size_t kStoreKinds = 2;

struct StringStore {
    StoreKind kind;
    unsigned width; // of each store, in bytes
    bool operator==(const StringStore &) const = default;
};

// These have no operands, so all but their last byte are prefixes.
inline std::optional<StringStore> decode_string_store(std::span<const std::uint8_t> code) {
    if (code.empty())
        return {};
    bool repeats = false;
    bool narrow = false;
    bool wide = false;
    for (const std::uint8_t prefix : code.first(code.size() - 1)) {
        if (prefix == 0xf3)
            repeats = true;
        else if (prefix == 0x66)
            narrow = true;
        else if ((prefix & 0xf0U) == 0x40)
            wide = (prefix & 0x08U) != 0;
        else
            return {};
    }

    const unsigned opcode = code.back() & 0xfeU;
    if (!repeats || (opcode != 0xa4 && opcode != 0xaa))
        return {};
    const StoreKind kind = opcode == 0xa4 ? StoreKind::Copy : StoreKind::Clear;
    if (code.back() == opcode)
        return StringStore{kind, 1};
    if (wide)
        return StringStore{kind, 8};
    return StringStore{kind, narrow ? 2U : 4U};
}

} // namespace strait::lab
