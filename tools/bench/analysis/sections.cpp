// SPDX-License-Identifier: GPL-2.0
// What the reports say, whatever their format.
#include <algorithm>
#include <set>

#include "bench/analysis/answers.hpp"
#include "bench/analysis/diagnosis.hpp"
#include "bench/analysis/formats.hpp"
#include "bench/analysis/trend.hpp"

namespace strait::bench {
namespace {

// Without empty tables, and not at all if nothing is left.
void add_section(std::vector<Section> &sections, Section section) {
    std::erase_if(section.tables, [](const Table &table) { return table.size() < 2; });
    if (!section.sentences.empty() || !section.tables.empty())
        sections.push_back(std::move(section));
}

std::vector<const Metric *> known_metrics(const Cases &cases) {
    std::vector<const Metric *> known;
    for (const Metric &metric : metrics())
        if (std::ranges::any_of(
                cases, [&](const Series &series) { return !series.figures(metric).empty(); }))
            known.push_back(&metric);
    return known;
}

Table summary_table(const Results &results) {
    const std::vector<const Metric *> known = known_metrics(choose_cases(results));
    Table table{{"Label", "Case", "Boots"}};
    std::ranges::transform(known, std::back_inserter(table[0]), &Metric::title);
    for (const std::string &label : labels_of(results)) {
        for (const Series &series : choose_cases(results, {{"label", {label}}})) {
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
    for (const Boot &boot : results.boots) {
        for (const Failure &failure : boot.failures)
            table.push_back({boot.label, failure.name,
                             failure.error + (failure.retried ? " (tried again)" : "")});
        for (const Run &run : boot.runs)
            if (run.iops <= 0)
                table.push_back({boot.label, run.name, "0 IOPS"});
    }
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

Words host_row(const Boot &boot, const std::string &role, HostFacts host) {
    Words ports;
    for (auto &[port, facts] : host.ports)
        ports.push_back(fmt::format("{} ({}, {}, {})", port, facts["type"], facts["link_layer"],
                                    facts["rate"]));
    return {boot.label,
            role,
            host.system["hostname"],
            host.system["kernel"],
            fmt::format("{}, CPUs {}", host.system["cpu"], host.system["cpus"]),
            join(ports, "; ")};
}

Section places_section(const Results &results) {
    Table table{{"Label", "Role", "Host", "Kernel", "Processor", "Ports"}};
    std::set<std::string> days;
    std::size_t runs = 0;
    for (const Boot &boot : results.boots) {
        runs += boot.runs.size();
        if (!boot.started.empty())
            days.insert(boot.started.substr(0, boot.started.find('T')));
        for (const auto &[role, host] : boot.hosts)
            if (Words row = host_row(boot, role, host); std::ranges::count(table, row) == 0)
                table.push_back(std::move(row));
    }
    std::string text = fmt::format("{} of {}, in {}", counted(runs, "run"),
                                   counted(choose_cases(results).size(), "case"),
                                   counted(results.boots.size(), "boot"));
    if (!days.empty())
        text += days.size() == 1 ? ", on " + *days.begin()
                                 : fmt::format(", from {} to {}", *days.begin(), *days.rbegin());
    if (table.size() == 1)
        text += ". The results do not say on which hosts";
    return {"What was measured where", {text}, {table}};
}

// A question that the results cannot answer, as those of an unfinished run, does not stop a report.
void add_answer(const Question &question, const Results &results, Words &verdict,
                std::vector<Section> &ratios) try {
    const Answer found = answer(question, results, results);
    std::ranges::copy(found.verdict(), std::back_inserter(verdict));
    Section section{fmt::format("Ratios: A is {}, and B is {}", found.name_a, found.name_b),
                    found.rows.empty() ? Words() : found.warnings()};
    for (const Metric *metric : found.metrics)
        section.tables.push_back(found.ratios(*metric));
    add_section(ratios, std::move(section));
} catch (const Error &error) {
    verdict.push_back(fmt::format("Cannot tell: {}", error.what()));
}

} // namespace

bool counts_instructions(const Results &results) {
    return std::ranges::count(leading_metrics(choose_cases(results)),
                              &find_metric("instructions")) != 0;
}

std::vector<Section> opening_sections(const Results &results) {
    const Cases cases = choose_cases(results);
    Words verdict;
    std::size_t failed = 0;
    for (const Series &series : cases)
        failed += series.failed();
    if (failed != 0)
        verdict.push_back(fmt::format("Failed: {} in all; see Failures", counted(failed, "run")));

    std::vector<Section> ratios;
    for (const Question &question : questions_of(results))
        add_answer(question, results, verdict, ratios);
    if (const auto leading = leading_metrics(cases); is_history(results) && !leading.empty()) {
        const Trend trend = trend_of(results, *leading.front());
        std::ranges::copy(trend.verdict(), std::back_inserter(verdict));
        add_section(ratios, {"Kernels against paths", {}, {trend.table}});
        add_section(ratios,
                    {fmt::format("Moves of {:g}% or more", kSmallestMove), {}, {trend.moves()}});
    }
    if (verdict.empty())
        verdict.emplace_back("None: the results have no two sides to compare");

    std::vector<Section> sections{{"Verdict", verdict}};
    std::ranges::move(ratios, std::back_inserter(sections));
    add_section(sections, {"Diagnosis", diagnose(cases)});
    add_section(sections, places_section(results));
    add_section(sections, {"Failures", {}, {failure_table(results)}});
    return sections;
}

std::vector<Section> figure_sections(const Results &results) {
    const Cases cases = choose_cases(results);
    Section medians{"Medians over the boots"};
    if (const auto leading = leading_metrics(cases); !is_history(results) || leading.empty()) {
        medians.tables = {summary_table(results)};
    } else {
        for (const Metric *metric : known_metrics(cases))
            if (metric != leading.front())
                medians.tables.push_back(trend_of(results, *metric).table);
    }
    std::vector<Section> sections;
    add_section(sections, medians);
    add_section(sections, {"The link's ceiling", {}, {ceiling_table(results)}});
    return sections;
}

} // namespace strait::bench
