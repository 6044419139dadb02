// SPDX-License-Identifier: GPL-2.0
#include "common/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

namespace strait {

std::string lower(std::string_view text) {
    std::string result(text);
    for (char &c : result)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return result;
}

Words split(std::string_view text, char separator) {
    Words words;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find(separator), text.size());
        words.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return words;
}

std::string join(const Words &words, std::string_view separator) {
    std::string text;
    for (const std::string &word : words)
        text.append(&word == words.data() ? "" : separator).append(word);
    return text;
}

std::optional<std::string> between(std::string_view text, std::string_view before,
                                   std::string_view after) {
    const std::size_t start = text.find(before);
    if (start == std::string_view::npos)
        return std::nullopt;
    text.remove_prefix(start + before.size());
    return std::string(text.substr(0, text.find(after)));
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text, int base) {
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
    return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
    const std::uint64_t count = parse_unsigned(text.substr(0, digits)).value_or(0);
    std::string unit = lower(text.substr(digits));
    std::erase(unit, ' ');

    unsigned shift = 0;
    for (const std::string letter : {"", "k", "m", "g", "t"}) {
        if ((unit == letter || unit == letter + "ib") && count > 0 &&
            count < UINT64_MAX >> (shift + 1))
            return count << shift;
        shift += 10;
    }
    return std::nullopt;
}

std::string rounded_size(std::uint64_t bytes) {
    double size = static_cast<double>(bytes) / 1024;
    std::string_view units = "KMGTP";
    for (; size >= 1024 && units.size() > 1; units.remove_prefix(1))
        size /= 1024;
    return fmt::format("{:.1f}{}iB", size, units.front());
}

std::string some_of(Words names) {
    constexpr std::size_t kMostShown = 8;
    if (names.size() > kMostShown) {
        names.resize(kMostShown);
        names.emplace_back("...");
    }
    return names.empty() ? "there is none" : join(names);
}

std::string format_size(std::uint64_t bytes) {
    if (bytes % (1U << 20U) == 0)
        return fmt::format("{}m", bytes >> 20U);
    return bytes % 1024 == 0 ? fmt::format("{}k", bytes / 1024) : std::to_string(bytes);
}

std::optional<std::vector<unsigned>> parse_cpu_list(std::string_view text) {
    constexpr std::uint64_t kMostCpus = 8192;
    std::set<unsigned> cpus;
    for (const std::string &range : split(text, ',')) {
        const std::size_t dash = range.find('-');
        const auto first = parse_unsigned(range.substr(0, dash));
        const auto last =
            dash == std::string::npos ? first : parse_unsigned(range.substr(dash + 1));
        if (!first || !last || *first > *last || *last >= kMostCpus)
            return std::nullopt;
        for (std::uint64_t cpu = *first; cpu <= *last; cpu++)
            cpus.insert(static_cast<unsigned>(cpu));
    }
    return std::vector(cpus.begin(), cpus.end());
}

std::string format_cpu_list(const std::vector<unsigned> &sorted) {
    Words ranges;
    for (std::size_t first = 0, last = 0; first < sorted.size(); first = ++last) {
        while (last + 1 < sorted.size() && sorted[last + 1] == sorted[last] + 1)
            last++;
        ranges.push_back(first == last ? std::to_string(sorted[first])
                                       : fmt::format("{}-{}", sorted[first], sorted[last]));
    }
    return join(ranges, ",");
}

std::string printable(std::string_view text) {
    std::string result;
    for (std::size_t i = 0; i < text.size(); i++) {
        const auto byte = static_cast<unsigned char>(text[i]);
        // The second set of control characters is 0xc2 and then 0x80 to 0x9f.
        const bool second_set = i > 0 && text[i - 1] == '\xc2' && byte >= 0x80 && byte < 0xa0;
        if (second_set)
            result.pop_back();
        if (byte < 0x20 || byte == 0x7f || second_set)
            result += fmt::format("\\x{:02x}", byte);
        else
            result += text[i];
    }
    return result;
}

std::string shell_word(std::string_view text) {
    constexpr std::string_view kPlain =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos)
        return std::string(text);
    std::string word = "'";
    for (const char c : printable(text))
        word += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return word + "'";
}

std::string format_table(const std::vector<Words> &rows, std::string_view indent) {
    std::vector<std::size_t> widths;
    for (const Words &row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); i++)
            widths[i] = std::max(widths[i], printable(row[i]).size());
    }
    std::string text;
    for (const Words &row : rows) {
        text += indent;
        for (std::size_t i = 0; i < row.size(); i++)
            text += fmt::format("{:<{}}  ", printable(row[i]), widths[i]);
        text.erase(text.find_last_not_of(' ') + 1).append("\n");
    }
    return text;
}

} // namespace strait
