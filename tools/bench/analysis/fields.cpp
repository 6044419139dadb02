// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/fields.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

namespace strait::bench {
namespace {

std::string trimmed(std::string_view text, const char *leading, const char *trailing) {
    text.remove_prefix(std::min(text.find_first_not_of(leading), text.size()));
    return std::string(text.substr(0, text.find_last_not_of(trailing) + 1));
}

} // namespace

Words table_lines(std::string_view text) {
    Words lines = split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r');
    for (std::string &line : lines) {
        // A byte order mark, and a web page's space.
        for (const std::string_view odd : {"\xef\xbb\xbf", "\xc2\xa0"})
            for (std::size_t at = 0; (at = line.find(odd, at)) != std::string::npos;)
                line.replace(at, odd.size(), " ");
        line = trimmed(line, " \t>", " \t\r;,");
    }
    return lines;
}

Words split_fields(std::string_view line, char separator) {
    Words fields(1);
    bool quoted = false;
    for (std::size_t i = 0; i < line.size(); i++) {
        if (quoted && line.substr(i).starts_with("\"\""))
            fields.back() += line[i++];
        else if (line[i] == '"')
            quoted = !quoted;
        else if (line[i] == separator && !quoted)
            fields.emplace_back();
        else
            fields.back() += line[i];
    }
    for (std::string &field : fields)
        field = trimmed(field, " \t", " \t");
    return fields;
}

bool fits_any(const std::string &text, const char *patterns) {
    return std::ranges::any_of(split(patterns, ' '), [&](const std::string &pattern) {
        return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    });
}

std::optional<double> parse_decimal(std::string text, char mark) {
    constexpr std::size_t kLongest = 40;
    constexpr double kLargest = 1e30;
    if (text.size() > kLongest || text.starts_with('-') ||
        text.find_first_not_of(std::string("0123456789eE+-") + mark) != std::string::npos)
        return std::nullopt;
    std::ranges::replace(text, mark, '.');
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool whole = error == std::errc() && end == text.data() + text.size();
    return whole && value <= kLargest ? std::optional(value) : std::nullopt;
}

} // namespace strait::bench
