// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include "bench/analysis/formats.hpp"

namespace strait::bench {
namespace {

std::string escape_markdown(std::string_view text) {
    std::string escaped;
    for (const char letter : printable(text)) {
        if (std::string_view("\\`*_[]<>|&~$#").find(letter) != std::string_view::npos)
            escaped += '\\';
        escaped += letter;
    }
    return escaped;
}

std::string markdown_table(const Table &table) {
    std::string text = "\n";
    for (const Words &row : table) {
        Words cells;
        std::ranges::transform(row, std::back_inserter(cells), escape_markdown);
        text += fmt::format("| {} |\n", join(cells, " | "));
        if (&row == table.data())
            text += fmt::format("|{}|\n", join(Words(row.size(), "---"), "|"));
    }
    return text;
}

std::string markdown_sections(const std::vector<Section> &sections) {
    std::string text;
    for (const Section &section : sections) {
        text += fmt::format("\n## {}\n{}", escape_markdown(section.heading),
                            section.sentences.empty() ? "" : "\n");
        for (const std::string &sentence : section.sentences)
            text += fmt::format("- {}\n", escape_markdown(sentence));
        for (const Table &table : section.tables)
            text += markdown_table(table);
    }
    return text;
}

} // namespace

std::string format_markdown(const Results &results) {
    return fmt::format("# {}\n", escape_markdown(results.title)) +
           (counts_instructions(results) ? fmt::format("\n{}\n", kLabCaveat) : "") +
           markdown_sections(opening_sections(results)) +
           markdown_sections(figure_sections(results));
}

} // namespace strait::bench
