// SPDX-License-Identifier: GPL-2.0
// strait-bench compare, and strait-bench trend.
#include <nlohmann/json.hpp>

#include <algorithm>

#include "bench/analysis/answers.hpp"
#include "bench/analysis/commands.hpp"
#include "bench/analysis/diagnosis.hpp"

namespace strait::bench {
namespace {

Words diagnose_both(const Cases &a, const Cases &b) {
    Words sentences = diagnose_sides(a, b);
    for (const std::string &sentence : diagnose(a))
        sentences.push_back("A: " + sentence);
    for (const std::string &sentence : diagnose(b))
        sentences.push_back("B: " + sentence);
    return sentences;
}

Json row_json(const Comparison &row) {
    const Judgement &judgement = row.judgement;
    const auto given = [](bool known, auto value) { return known ? Json(value) : Json(); };
    return {
        {"case", row.name},
        {"metric", row.metric->name},
        {"a", given(row.a.boots != 0, row.a.figure)},
        {"b", given(row.b.boots != 0, row.b.figure)},
        {"boots_a", row.a.boots},
        {"boots_b", row.b.boots},
        {"failed_a", row.a.failed},
        {"failed_b", row.b.failed},
        {"ratio", given(row.has_ratio(), judgement.ratio.value)},
        {"low", given(judgement.has_interval, judgement.ratio.low)},
        {"high", given(judgement.has_interval, judgement.ratio.high)},
        {"verdict", name_of(row.change)},
        {"more_boots", given(judgement.more_boots.has_value(), judgement.more_boots.value_or(0))}};
}

Json move_json(const Move &move) {
    Json object = row_json(move.comparison);
    object["from"] = move.from;
    object["to"] = move.to;
    return object;
}

std::string sentence_lines(const char *prefix, const Words &sentences) {
    std::string text;
    for (const std::string &sentence : sentences)
        text += fmt::format("{}{}.\n", prefix, printable(sentence));
    return text;
}

std::string plain_table(Table table) {
    for (Words &row : table)
        std::ranges::transform(row, row.begin(), printable);
    return table.size() < 2 ? "" : "\n" + format_table(table);
}

std::string caveat_for(const std::vector<const Metric *> &chosen) {
    return std::ranges::count(chosen, &find_metric("instructions")) != 0
               ? fmt::format("{}\n", kLabCaveat)
               : "";
}

void print_answer(const Answer &found, bool as_json) {
    const Words diagnoses = diagnose_both(found.a, found.b);
    if (as_json) {
        Json rows = Json::array();
        std::ranges::transform(found.rows, std::back_inserter(rows), row_json);
        return print_json({{"verdict", found.verdict()},
                           {"comparisons", rows},
                           {"warnings", found.warnings()},
                           {"diagnoses", diagnoses}});
    }
    std::string text = sentence_lines("", found.verdict());
    for (const Metric *metric : found.metrics)
        text += plain_table(found.ratios(*metric));
    const std::string notes = caveat_for(found.metrics) +
                              sentence_lines("Warning: ", found.warnings()) +
                              sentence_lines("Diagnosis: ", diagnoses);
    print_text(text + (notes.empty() ? "" : "\n" + notes));
}

} // namespace

int run_compare(const CompareOptions &options) {
    const Question &question = options.question;
    if (options.file_b.empty() && (question.a.empty() || question.b.empty()))
        throw Error("give two files, or choose two sides of one, as in -a target=ib_srpt -b "
                    "target=strait-srp");
    const Results first = load_results(options.file_a);
    std::error_code ignored;
    const bool one_file =
        options.file_b.empty() || fs::equivalent(options.file_a, options.file_b, ignored);
    const Results second = one_file ? Results() : load_results(options.file_b);

    const Answer found = answer(question, first, one_file ? first : second);
    if (found.rows.empty())
        throw Error(
            "the two sides have no case and metric in common: A has such as '{}', and B '{}'",
            found.a.front().name, found.b.front().name);
    print_answer(found, options.json);
    return 0;
}

int run_trend(const TrendOptions &options) {
    const Results results = load_all(options.files);
    const std::vector<const Metric *> leading = leading_metrics(choose_cases(results));
    const Metric &metric = options.metric.empty() && !leading.empty()
                               ? *leading.front()
                               : find_metric(options.metric.empty() ? "iops" : options.metric);
    const Trend trend = trend_of(results, metric, options.smallest_move);
    if (trend.paths.empty())
        throw Error("no path has {} under two labels; the labels are {}", metric.name,
                    join(labels_of(results)));
    if (!options.json) {
        print_text(sentence_lines("", trend.verdict()) + plain_table(trend.table) +
                   plain_table(trend.moves()) + caveat_for({&metric}));
        return 0;
    }
    Json paths = Json::array();
    for (const auto &[whole, steps] : trend.paths) {
        Json &path = paths.emplace_back(move_json(whole));
        path["moves"] = Json::array();
        std::ranges::transform(steps, std::back_inserter(path["moves"]), move_json);
    }
    print_json({{"verdict", trend.verdict()}, {"paths", paths}});
    return 0;
}

} // namespace strait::bench
