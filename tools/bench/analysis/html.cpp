// SPDX-License-Identifier: GPL-2.0
// The report as one page, with no script and nothing to fetch.
#include <algorithm>

#include "bench/analysis/answers.hpp"
#include "bench/analysis/charts.hpp"
#include "bench/analysis/formats.hpp"

namespace strait::bench {
namespace {

constexpr std::size_t kMostBars = 16;

constexpr const char *kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 15px/1.45 sans-serif; max-width: 860px; margin: 2em auto; padding: 0 1em }
svg { display: block; max-width: 100%; height: auto; margin: 1em 0 }
.table { overflow-x: auto } table { border-collapse: collapse; font-size: 13px; margin: 1em 0 }
th, td { padding: 2px 8px; border-bottom: 1px solid #8884; text-align: left }
li { overflow-wrap: anywhere }
summary { cursor: pointer }
</style>
)";

std::string element(const char *tag, std::string_view text) {
    return fmt::format("<{0}>{1}</{0}>\n", tag, escape_markup(text));
}

std::string html_table(const Table &table) {
    if (table.size() < 2)
        return "";
    std::string text = "<div class=\"table\"><table>\n";
    for (const Words &row : table) {
        text += "<tr>";
        for (const std::string &cell : row)
            text += element(&row == table.data() ? "th" : "td", cell);
        text += "</tr>\n";
    }
    return text + "</table></div>\n";
}

std::string section(const std::string &heading, const std::string &body) {
    return body.empty() ? "" : element("h2", heading) + body;
}

std::string html_sections(const std::vector<Section> &sections) {
    std::string text;
    for (const Section &one : sections) {
        std::string body;
        for (const std::string &sentence : one.sentences)
            body += element("li", sentence);
        if (!body.empty())
            body = fmt::format("<ul>\n{}</ul>\n", body);
        for (const Table &table : one.tables)
            body += html_table(table);
        text += section(one.heading, body);
    }
    return text;
}

std::string folded(const std::string &summary, const std::string &body) {
    return body.empty() ? "" : "<details>" + element("summary", summary) + body + "</details>\n";
}

// "strait-srp randread 4k depth=32 jobs=2" is the load "randread 4k depth=32" on "strait-srp
// jobs=2".
std::pair<std::string, std::string> load_and_path(const Series &series) {
    Words words = split(series.name, ' ');
    if (words.size() < 4 || !words[3].starts_with("depth="))
        return {"", series.name};
    const std::string load = join({words.begin() + 1, words.begin() + 4}, " ");
    words.erase(words.begin() + 1, words.begin() + 4);
    return {load, join(words, " ")};
}

std::string side_by_side(const Results &results, const Metric &metric) {
    const Words labels = labels_of(results);
    std::vector<Bar> bars;
    for (const std::string &label : labels) {
        for (const Series &series : choose_cases(results, {{"label", {label}}})) {
            const auto [load, path] = load_and_path(series);
            if (!series.figures(metric).empty())
                bars.push_back({load, labels.size() > 1 ? fmt::format("{}, {}", path, label) : path,
                                series.figures(metric), path.starts_with("strait") ? 0U : 1U});
        }
    }
    std::ranges::stable_sort(bars, {},
                             [](const Bar &bar) { return std::pair(bar.group, bar.name); });
    return bar_chart(fmt::format("{}{}: median and range of the boots; {} is better", metric.title,
                                 metric.name == "instructions" ? " on Soft-RoCE" : "",
                                 metric.more_is_better ? "more" : "less"),
                     bars);
}

// A chart for each load.
Words boot_by_boot(const Results &results, const Metric &metric) {
    const bool one_label = labels_of(results).size() == 1;
    Words columns;
    for (const Boot &boot : results.boots)
        columns.push_back(one_label ? fmt::format("boot {}", columns.size() + 1) : boot.label);

    std::map<std::string, std::vector<Track>> loads;
    for (const Series &series : merge_families(choose_cases(results), metric)) {
        const auto [load, path] = load_and_path(series);
        Track &track = loads[load].emplace_back(Track{path, {}});
        for (const auto &[boot, value] : series.by_boot(metric))
            track.values[static_cast<std::size_t>(boot - results.boots.data())] = value;
    }
    Words charts;
    for (const auto &[load, tracks] : loads)
        charts.push_back(line_chart(
            fmt::format("{}, boot by boot{}{}", metric.title, load.empty() ? "" : ": ", load),
            columns, tracks));
    return charts;
}

std::string overview(const Results &results) {
    const std::vector<const Metric *> leading = leading_metrics(choose_cases(results));
    std::string text;
    if (!is_history(results))
        for (const Metric *metric : leading)
            text += side_by_side(results, *metric);
    if (results.boots.size() > 1 && !leading.empty())
        text += join(boot_by_boot(results, *leading.front()), "");
    return text;
}

std::string ranked_chart(const std::string &title, const Figures &figures) {
    std::vector<Bar> bars;
    for (const auto &[name, value] : figures)
        bars.push_back({"", name, {value}});
    std::ranges::stable_sort(bars, std::greater(), &Bar::values);
    bars.resize(std::min(bars.size(), kMostBars));
    return bar_chart(title, bars);
}

Table figure_table(const Figures &figures) {
    Table table(figures.empty() ? 0 : 2);
    for (const auto &[name, value] : figures) {
        table[0].push_back(name);
        table[1].push_back(format_figure(value));
    }
    return table;
}

std::string usage_details(const std::string &role, const Usage &usage) {
    std::vector<Bar> cores;
    for (const auto &[cpu, percent] : usage.core_percent)
        cores.push_back({"", "CPU " + cpu, {percent}});
    std::ranges::sort(cores, {},
                      [](const Bar &bar) { return std::pair(bar.name.size(), bar.name); });
    std::vector<Bar> threads;
    threads.reserve(usage.threads.size());
    for (const ThreadUsage &thread : usage.threads)
        threads.push_back(
            {"",
             thread.cpu ? fmt::format("{} (CPU {})", thread.name, *thread.cpu) : thread.name,
             {thread.percent},
             3});
    threads.resize(std::min(threads.size(), kMostBars));

    Table interrupts{{"Vector", "Affinity", "CPU", "Interrupts a second"}};
    for (const Vector &vector : usage.interrupts)
        for (const auto &[cpu, rate] : vector.per_second)
            interrupts.push_back({vector.name, vector.affinity, cpu, format_figure(rate)});
    Table counters{{"Counter", "Rise"}};
    for (const auto &[name, rise] : usage.counters)
        counters.push_back({name, fmt::format("{:.0f}", rise)});

    return element("h3", "The " + role) +
           element("p", fmt::format("{} us of CPU for each I/O, and {} context switches a second.",
                                    format_figure(usage.cpu_us_per_io),
                                    format_figure(usage.context_switches_per_second))) +
           bar_chart("Busy time by CPU (%)", cores, 100) +
           bar_chart("Busiest threads (% of a CPU)", threads, 100) + html_table(interrupts) +
           html_table(counters);
}

// Of its middle run, since a mean over boots would smear out where the work was.
std::string case_details(const Series &series, const Metric &metric) {
    const Run &run = series.typical(metric);
    std::string text = ranked_chart("Latency (us)", run.latency_us);
    if (run.instructions)
        text +=
            ranked_chart("Instructions for each I/O, by owner", run.instructions->owners) +
            ranked_chart("Instructions for each I/O, by function", run.instructions->functions) +
            element("p", "Calls for each I/O:") +
            html_table(figure_table(run.instructions->events));
    for (const auto &[role, usage] : run.hosts) {
        text += usage_details(role, usage);
        for (const Run *other : series.runs()) {
            if (!other->hosts.contains(role) || other->hosts.at(role).profile.empty())
                continue;
            text += flame_graph("Where the CPUs were when not idle, by perf",
                                other->hosts.at(role).profile);
            break;
        }
    }
    return text;
}

std::string details(const Results &results) {
    std::string text;
    for (const std::string &label : labels_of(results)) {
        const Cases cases = choose_cases(results, {{"label", {label}}});
        const std::vector<const Metric *> leading = leading_metrics(cases);
        for (const Series &series : cases)
            if (!leading.empty() && !series.boots.empty())
                text += folded(fmt::format("{}, on {}", series.name, label),
                               case_details(series, *leading.front()));
    }
    return text;
}

std::string hosts(const Results &results) {
    std::string text;
    for (std::size_t i = 0; i < results.boots.size(); i++) {
        const Boot &boot = results.boots[i];
        Table table{{"Host", "What", "Value"}};
        for (const auto &[role, host] : boot.hosts) {
            for (const auto &[key, value] : host.system)
                table.push_back({role, key, value});
            for (const auto &[port, facts] : host.ports)
                for (const auto &[key, value] : facts)
                    table.push_back({role, fmt::format("{} {}", port, key), value});
        }
        text += folded(fmt::format("Boot {}: {}, {}{}", i + 1, boot.label, boot.started,
                                   boot.complete ? "" : ", unfinished"),
                       html_table(table));
    }
    return text;
}

} // namespace

std::string format_html(const Results &results) {
    return kHead + element("title", results.title) + "</head><body>\n" +
           element("h1", results.title) +
           (counts_instructions(results) ? element("p", kLabCaveat) : "") +
           html_sections(opening_sections(results)) + section("Charts", overview(results)) +
           html_sections(figure_sections(results)) + section("Each case", details(results)) +
           section("The hosts", hosts(results)) + "</body></html>\n";
}

std::string format_svg(const Results &results) {
    const std::vector<const Metric *> leading = leading_metrics(choose_cases(results));
    if (leading.empty())
        throw Error("there are no figures to draw");
    return is_history(results) ? boot_by_boot(results, *leading.front()).front()
                               : side_by_side(results, *leading.front());
}

} // namespace strait::bench
