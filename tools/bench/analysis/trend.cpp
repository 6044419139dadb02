// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/trend.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

namespace strait::bench {
namespace {

using ByLabel = std::map<std::string, Series>;

ByLabel by_label(const Series &series) {
    ByLabel parts;
    for (const auto &[boot, runs] : series.boots)
        parts[boot->label].boots[boot] = runs;
    for (const auto &[boot, failure] : series.failures)
        parts[boot->label].failures.emplace(boot, failure);
    for (auto &[label, part] : parts)
        part.name = series.name;
    return parts;
}

std::string cell_of(const Series &series, const Metric &metric) {
    const std::vector<double> figures = series.figures(metric);
    if (figures.empty())
        return series.failed() != 0 ? "failed" : "-";
    return format_figure(median(figures)) + (series.failed() != 0 ? ", and failed" : "");
}

bool has_moved(const Comparison &step, double smallest_move) {
    return step.change == Change::Failed ||
           std::abs(std::log(step.judgement.ratio.value)) >= std::log1p(smallest_move / 100);
}

std::string direction_of(const Comparison &move) {
    if (!move.has_ratio())
        return move.b.boots == 0 ? "failed" : "recovered";
    const double percent = 100 * (move.judgement.ratio.value - 1);
    if (std::abs(percent) < 0.5)
        return "level";
    return fmt::format("{} {:.0f}%", percent < 0 ? "down" : "up", std::abs(percent));
}

} // namespace

Words Trend::verdict() const {
    Words sentences;
    bool unsure = false;
    for (const auto &[whole, steps] : paths) {
        std::string text =
            fmt::format("{}: {} {} from {} to {}", whole.comparison.name, metric->name,
                        direction_of(whole.comparison), whole.from, whole.to);
        const auto ratio = [](const Move &move) { return move.comparison.judgement.ratio.value; };
        if (!steps.empty()) {
            const auto [fall, rise] = std::ranges::minmax(steps, {}, ratio);
            if (ratio(fall) < 1)
                text += fmt::format("; steepest fall {:.0f}%, between {} and {}",
                                    100 * (1 - ratio(fall)), fall.from, fall.to);
            if (ratio(rise) > 1)
                text += fmt::format("; steepest rise {:.0f}%, between {} and {}",
                                    100 * (ratio(rise) - 1), rise.from, rise.to);
        }
        sentences.push_back(text);
        unsure = unsure || whole.comparison.change == Change::Unknown ||
                 std::ranges::any_of(steps, [](const Move &step) {
                     return step.comparison.change == Change::Unknown;
                 });
    }
    if (unsure)
        sentences.emplace_back("There are too few boots to tell every one of these moves from a "
                               "boot's luck: boot the kernels around it again");
    return sentences;
}

Table Trend::moves() const {
    Table rows{{"Path", "From", "To", "Move", "Verdict"}};
    for (const PathTrend &path : paths)
        for (const auto &[from, to, step] : path.steps)
            rows.push_back({step.name, from, to, direction_of(step), name_of(step.change)});
    return rows;
}

Trend trend_of(const Results &results, const Metric &metric, double smallest_move) {
    const Words labels = labels_of(results);
    Trend trend{&metric, {{metric.title}}, {}};
    for (const std::string &label : labels)
        trend.table.push_back({label});

    // Of each path, the whole comes first.
    std::vector<Move> moves;
    std::vector<Pair> pairs;
    std::deque<ByLabel> paths; // which the pairs point into
    for (const Series &series : merge_families(choose_cases(results), metric)) {
        const ByLabel &parts = paths.emplace_back(by_label(series));
        Words known;
        trend.table[0].push_back(series.name);
        for (std::size_t i = 0; i < labels.size(); i++) {
            const auto part = parts.find(labels[i]);
            trend.table[i + 1].push_back(part != parts.end() ? cell_of(part->second, metric) : "-");
            if (trend.table[i + 1].back() != "-")
                known.push_back(labels[i]);
        }
        for (std::size_t i = 0; i < known.size() && known.size() > 1; i++) {
            const Move &move = moves.emplace_back(i == 0 ? Move{known.front(), known.back(), {}}
                                                         : Move{known[i - 1], known[i], {}});
            pairs.emplace_back(&parts.at(move.from), &parts.at(move.to));
        }
    }

    // In one go, so that they share the risk of a false alarm. Each has figures or failures on both
    // sides, and so gets a row.
    const std::vector<Comparison> rows = compare_pairs(pairs, {&metric}, smallest_move);
    for (std::size_t i = 0; i < moves.size(); i++) {
        Move &move = moves[i];
        move.comparison = rows.at(i);
        if (trend.paths.empty() || trend.paths.back().whole.comparison.name != move.comparison.name)
            trend.paths.push_back({move, {}});
        else if (has_moved(move.comparison, smallest_move))
            trend.paths.back().steps.push_back(move);
    }
    return trend;
}

} // namespace strait::bench
