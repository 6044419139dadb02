// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/rows.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

constexpr const char *kDigits = "0123456789";
constexpr const char *kColumns = "disk;path;KiB/s;IOPS;milliseconds";

bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::string trimmed(std::string_view text, const char *leading = " \t\"") {
    text.remove_prefix(std::min(text.find_first_not_of(leading), text.size()));
    return std::string(text.substr(0, text.find_last_not_of(" \t\r\"") + 1));
}

// In lower case, without the marks of quoting, and with plain spaces for a web page's.
std::string plain_line(std::string line) {
    for (const std::string_view odd : {"\xef\xbb\xbf", "\xc2\xa0"})
        for (std::size_t at = 0; (at = line.find(odd, at)) != std::string::npos;)
            line.replace(at, odd.size(), " ");
    line = trimmed(line, " \t>\"");
    // A spreadsheet pads every line.
    return lower(trimmed(line.substr(0, line.find_last_not_of(';') + 1)));
}

// "4.4 (afd2ff9)", "v4.6.2" or "Linux 6.12".
bool names_a_kernel(std::string_view line) {
    for (const std::string_view prefix : {"linux", "kernel", ":", " ", "v"})
        line.remove_prefix(line.starts_with(prefix) ? prefix.size() : 0);
    const std::size_t dot = line.find_first_not_of(kDigits);
    return dot > 0 && dot < line.size() - 1 && line[dot] == '.' && is_digit(line[dot + 1]);
}

// Prose has semicolons too, but not behind a first word and before a number.
bool looks_like_a_row(const Words &fields) {
    const auto starts_with_digit = [](const std::string &field) {
        return !field.empty() && is_digit(field[0]);
    };
    if (fields.size() < 2)
        return false;
    const auto numbers = std::count_if(fields.begin() + 1, fields.end(), starts_with_digit);
    return numbers >= 2 || (numbers == 1 && fields[0].find(' ') == std::string::npos);
}

// A note may follow the last, but not what could be more of the number.
std::optional<double> number_in(const std::string &field, bool last) {
    const std::size_t end = std::min(field.find_first_not_of(kDigits), field.size());
    const bool goes_on = end + 1 < field.size() && is_digit(field[end + 1]);
    const auto number = parse_unsigned(field.substr(0, end));
    if (!number || goes_on || (!last && end < field.size()))
        return std::nullopt;
    return static_cast<double>(*number);
}

Run read_row(const Words &fields, const std::string &place) {
    if (fields.size() < 5 || fields[1].empty())
        throw Error("{}: a row needs {}", place, kColumns);
    Run run;
    run.disk = fields[0];
    run.name = fields[1];
    std::size_t column = 2;
    for (double *figure : {&run.kib_per_second, &run.iops, &run.milliseconds}) {
        const auto number = number_in(fields[column], column == 4);
        if (!number)
            throw Error("{}: '{}' is no whole number; write it with digits alone", place,
                        printable(fields[column].substr(0, 40)));
        *figure = *number;
        column++;
    }
    return run;
}

// As one field, that neither a reader of rows nor a spreadsheet takes for anything else.
std::string as_field(std::string_view text) {
    std::string field = printable(text);
    std::ranges::replace_if(field, [](char letter) { return letter == ';' || letter == '"'; }, '_');
    if (field.empty() || std::string_view("=+-@#> ").find(field[0]) != std::string_view::npos)
        field.insert(0, "_");
    return field;
}

} // namespace

Results parse_rows(std::string_view text, const std::string &file) {
    if (text.find('\0') != std::string_view::npos)
        throw Error("{} is not text in UTF-8", file);
    Results results{fs::path(file).stem(), "", {}};
    std::optional<std::string> heading = results.title; // of the next row, if that starts a boot
    bool heading_is_kernel = false;
    bool after_gap = true;
    std::size_t number = 0;
    for (const std::string &raw :
         split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r')) {
        number++;
        const std::string line = plain_line(raw);
        Words fields = split(line, ';');
        std::ranges::transform(fields, fields.begin(),
                               [](const std::string &field) { return trimmed(field); });

        if (line.empty() || line.starts_with('#')) {
            after_gap = true;
            continue;
        }
        if (looks_like_a_row(fields)) {
            if (heading)
                results.boots.emplace_back().label = *std::exchange(heading, std::nullopt);
            heading_is_kernel = false;
            results.boots.back().runs.push_back(
                read_row(fields, fmt::format("{}:{}", file, number)));
        } else if (names_a_kernel(line) || (!heading_is_kernel && after_gap &&
                                            line.find_first_of(" ;") == std::string::npos)) {
            heading = line.substr(0, line.find_last_not_of(':') + 1);
            heading_is_kernel = names_a_kernel(line);
        }
        after_gap = false;
    }
    if (results.boots.empty())
        throw Error("{} has neither strait-bench's JSON nor rows of {}", file, kColumns);
    return results;
}

std::string format_rows(const Results &results) {
    std::string text = fmt::format("# {}\n", kColumns);
    for (const Boot &boot : results.boots) {
        std::string label = as_field(boot.label);
        if (!names_a_kernel(lower(label)))
            std::ranges::replace(label, ' ', '_');
        text += "\n" + label + "\n";
        for (const Run &run : boot.runs)
            text += fmt::format("{};{};{:.0f};{:.0f};{:.0f}\n", as_field(run.disk),
                                as_field(run.name), run.kib_per_second, run.iops, run.milliseconds);
    }
    return text;
}

} // namespace strait::bench
