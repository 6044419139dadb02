// SPDX-License-Identifier: GPL-2.0
#include <algorithm>

#include "bench/analysis/diagnosis.hpp"
#include "bench/analysis/formats.hpp"
#include "common/statistics.hpp"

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

std::string markdown_table(const std::string &heading, const Table &table) {
    if (table.size() < 2)
        return "";
    std::string text = fmt::format("\n## {}\n\n", heading);
    for (const Words &row : table) {
        Words cells;
        std::ranges::transform(row, std::back_inserter(cells), escape_markdown);
        text += fmt::format("| {} |\n", join(cells, " | "));
        if (&row == table.data())
            text += fmt::format("|{}|\n", join(Words(row.size(), "---"), "|"));
    }
    return text;
}

// A spreadsheet would run what starts like a formula, even in quotes.
std::string csv_text(std::string_view text) {
    const std::string plain = printable(text);
    const std::size_t first = plain.find_first_not_of(' ');
    const bool formula = first != std::string::npos &&
                         std::string_view("=+-@").find(plain[first]) != std::string_view::npos;
    std::string cell = formula ? "\"'" : "\"";
    for (const char letter : plain)
        cell.append(letter == '"' ? 2 : 1, letter);
    return cell + '"';
}

Words csv_row(const Boot &boot, std::size_t number, const Run &run) {
    Words cells{csv_text(boot.label), std::to_string(number), csv_text(run.name),
                csv_text(run.disk)};
    for (const std::string &key : kFactors)
        cells.push_back(run.factors.contains(key) ? csv_text(run.factors.at(key)) : "");
    for (const Metric &metric : metrics())
        cells.push_back(metric.of(run) ? fmt::format("{:.3f}", *metric.of(run)) : "");
    cells.push_back(fmt::format("{:.0f}", run.milliseconds));
    return cells;
}

} // namespace

bool counts_instructions(const Results &results) {
    return std::ranges::count(leading_metrics(choose_cases(results)),
                              &find_metric("instructions")) != 0;
}

Table summary_table(const Results &results) {
    const Cases all = choose_cases(results);
    std::vector<const Metric *> known;
    Table table{{"Label", "Case", "Boots"}};
    for (const Metric &metric : metrics()) {
        if (std::ranges::all_of(
                all, [&](const Series &series) { return series.figures(metric).empty(); }))
            continue;
        known.push_back(&metric);
        table[0].push_back(metric.title);
    }
    for (const std::string &label : labels_of(results)) {
        for (const Series &series : choose_cases(results, {{"label", label}})) {
            Words &row =
                table.emplace_back(Words{label, series.name, std::to_string(series.boots.size())});
            for (const Metric *metric : known) {
                const std::vector<double> figures = series.figures(*metric);
                row.push_back(figures.empty() ? "" : format_figure(median(figures)));
            }
        }
    }
    return table;
}

Table failure_table(const Results &results) {
    Table table{{"Label", "Case", "Error"}};
    for (const Boot &boot : results.boots)
        for (const Failure &failure : boot.failures)
            table.push_back({boot.label, failure.name, failure.error});
    return table;
}

Table ceiling_table(const Results &results) {
    Table table{{"Label", "Port", "READ (MiB/s)", "WRITE (MiB/s)", "READ latency (us)"}};
    for (const Boot &boot : results.boots) {
        for (const auto &[port, figures] : boot.ceilings) {
            Words &row = table.emplace_back(Words{boot.label, port});
            for (const char *key :
                 {"read_mib_per_second", "write_mib_per_second", "read_latency_us"})
                row.push_back(figures.contains(key) ? format_figure(figures.at(key)) : "");
        }
    }
    return table;
}

std::string format_markdown(const Results &results) {
    std::string text = fmt::format("# {}\n", escape_markdown(results.title));
    if (counts_instructions(results))
        text += fmt::format("\n{}\n", kLabCaveat);
    text += markdown_table("Medians over the boots", summary_table(results));
    if (const Words sentences = diagnose(choose_cases(results)); !sentences.empty()) {
        text += "\n## Diagnosis\n\n";
        for (const std::string &sentence : sentences)
            text += fmt::format("- {}\n", escape_markdown(sentence));
    }
    return text + markdown_table("The link's ceiling", ceiling_table(results)) +
           markdown_table("Failures", failure_table(results));
}

std::string format_csv(const Results &results) {
    Words heading{"label", "boot", "case", "disk"};
    heading.insert(heading.end(), kFactors.begin(), kFactors.end());
    std::ranges::transform(metrics(), std::back_inserter(heading), &Metric::name);
    std::string text = join(heading, ",") + ",milliseconds\r\n";
    for (std::size_t i = 0; i < results.boots.size(); i++)
        for (const Run &run : results.boots[i].runs)
            text += join(csv_row(results.boots[i], i + 1, run), ",") + "\r\n";
    return text;
}

} // namespace strait::bench
