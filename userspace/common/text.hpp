// SPDX-License-Identifier: GPL-2.0
// Strings from and for people.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace strait {

using Words = std::vector<std::string>;

std::string lower(std::string_view text);
Words split(std::string_view text, char separator);
std::string join(const Words &words, std::string_view separator = ", ");
// Joins the first few.
std::string some_of(Words names);
// What lies between the first `before` and the next `after`, or the end.
std::optional<std::string> between(std::string_view text, std::string_view before,
                                   std::string_view after);
// All of the text must be the number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base = 10);
// More than 0 bytes, as "512", "4k", "64M" or "2 GiB"; and back, as "4k".
std::optional<std::uint64_t> parse_size(std::string_view text);
std::string format_size(std::uint64_t bytes);
// As "1.5GiB".
std::string rounded_size(std::uint64_t bytes);
// "0-2,5" and back, as the kernel writes sets of CPUs.
std::optional<std::vector<unsigned>> parse_cpu_list(std::string_view text);
std::string format_cpu_list(const std::vector<unsigned> &sorted);

// With control characters escaped, so that it cannot steer a terminal.
std::string printable(std::string_view text);
// As one word of a command that a person may paste into a shell.
std::string shell_word(std::string_view text);
// Columns that line up, each line behind `indent`.
std::string format_table(const std::vector<Words> &rows, std::string_view indent = "");

} // namespace strait
