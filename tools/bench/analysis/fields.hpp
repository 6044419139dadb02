// SPDX-License-Identifier: GPL-2.0
// The lines and fields of a table that has been through a mail or a spreadsheet.
#pragma once

#include "common/text.hpp"

namespace strait::bench {

constexpr std::string_view kSeparators = ";\t,";

// Without the marks of a quoted mail and the separators that a spreadsheet pads them with.
Words table_lines(std::string_view text);
// Without the quotes and the spaces around each.
Words split_fields(std::string_view line, char separator);
// Of the shell's patterns, which spaces separate.
bool fits_any(const std::string &text, const char *patterns);
// Digits, and perhaps the mark, more digits and an exponent.
std::optional<double> parse_decimal(std::string text, char mark);

} // namespace strait::bench
