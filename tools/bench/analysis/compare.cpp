// SPDX-License-Identifier: GPL-2.0
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>

#include "bench/analysis/commands.hpp"
#include "bench/analysis/comparison.hpp"
#include "bench/analysis/diagnosis.hpp"

namespace strait::bench {
namespace {

constexpr std::array kChanges{"cannot tell", "no difference", "better", "worse"};

struct Outcome {
    std::vector<Comparison> rows;
    Words warnings;
    Words diagnoses;
};

Facts parse_choice(const Words &pairs, Words &keys) {
    Facts choice;
    for (const std::string &pair : pairs) {
        const auto value = between(pair, "=", "\n");
        if (!value)
            throw Error(
                "a side is chosen by KEY=VALUE, such as target=ib_srpt or label=6.12.9, not '{}'",
                printable(pair));
        keys.push_back(lower(pair.substr(0, pair.find('='))));
        choice[keys.back()] = *value;
    }
    return choice;
}

// It may be given in any case, and cut short at a space: "4.4" is "4.4 (afd2ff9)".
std::string whole_label(const Words &labels, const std::string &given) {
    Words fitting = labels;
    std::erase_if(fitting, [&](const std::string &label) {
        return !(lower(label) + " ").starts_with(lower(given) + " ");
    });
    return fitting.size() == 1 ? fitting.front() : given;
}

// Boots of different kernels are no repeats of each other.
Cases choose_side(const Results &results, const std::string &file, Facts choice, const Words &keys,
                  const char *option) {
    const Words labels = labels_of(results);
    if (labels.size() > 1 && !choice.contains("label"))
        throw Error("{} has several labels; choose one with {} label=NAME: {}", file, option,
                    join(labels));
    if (choice.contains("label"))
        choice["label"] = whole_label(labels, choice["label"]);
    Cases cases = choose_cases(results, choice, keys);
    if (cases.empty())
        throw Error("{} has no runs{}", file,
                    choice.empty()
                        ? ""
                        : fmt::format(" that {} chooses; its labels are {}", option, join(labels)));
    return cases;
}

Words warn(const std::vector<Comparison> &rows, const Cases &a, const Cases &b) {
    Words warnings;
    if (std::ranges::any_of(
            rows, [](const Comparison &row) { return std::min(row.boots_a, row.boots_b) == 1; }))
        warnings.emplace_back(
            "only one boot on a side. Paths can swap places from boot to boot, which "
            "more runs in one boot do not show: measure three boots or more");
    Words unmatched;
    for (const Cases *side : {&a, &b})
        for (const Series &series : *side)
            if (std::ranges::count(rows, series.name, &Comparison::name) == 0)
                unmatched.push_back(series.name);
    if (!unmatched.empty())
        warnings.push_back(fmt::format("{} cases have nothing to be compared with, such as {}",
                                       unmatched.size(), unmatched.front()));
    return warnings;
}

Words diagnose_both(const Cases &a, const Cases &b) {
    Words sentences = diagnose_sides(a, b);
    for (const std::string &sentence : diagnose(a))
        sentences.push_back("A: " + sentence);
    for (const std::string &sentence : diagnose(b))
        sentences.push_back("B: " + sentence);
    return sentences;
}

void print_as_json(const Outcome &outcome) {
    Json rows = Json::array();
    for (const Comparison &row : outcome.rows) {
        const bool known = row.change != Change::Unknown;
        rows.push_back({{"case", row.name},
                        {"metric", row.metric->name},
                        {"a", row.a},
                        {"b", row.b},
                        {"boots_a", row.boots_a},
                        {"boots_b", row.boots_b},
                        {"ratio", row.ratio.value},
                        {"low", known ? Json(row.ratio.low) : Json()},
                        {"high", known ? Json(row.ratio.high) : Json()},
                        {"verdict", kChanges.at(static_cast<std::size_t>(row.change))}});
    }
    print_json(
        {{"comparisons", rows}, {"warnings", outcome.warnings}, {"diagnoses", outcome.diagnoses}});
}

std::string table_of(const std::vector<Comparison> &rows, const Metric &metric) {
    std::vector<Words> table{{metric.title, "A", "B", "BOOTS", "B/A", "95% INTERVAL", "B IS"}};
    for (const Comparison &row : rows)
        if (row.metric == &metric)
            table.push_back({printable(row.name), format_figure(row.a), format_figure(row.b),
                             fmt::format("{}+{}", row.boots_a, row.boots_b),
                             fmt::format("{:.3f}", row.ratio.value),
                             row.change == Change::Unknown
                                 ? "-"
                                 : fmt::format("{:.3f} to {:.3f}", row.ratio.low, row.ratio.high),
                             kChanges.at(static_cast<std::size_t>(row.change))});
    return table.size() == 1 ? "" : format_table(table) + "\n";
}

void print_as_text(const Outcome &outcome, const std::vector<const Metric *> &chosen) {
    std::string text;
    for (const Metric *metric : chosen)
        text += table_of(outcome.rows, *metric);
    if (std::ranges::all_of(outcome.rows,
                            [](const Comparison &row) { return row.change == Change::None; }))
        text += "No difference. One that lies within the intervals could have been missed.\n";
    if (std::ranges::count(chosen, &find_metric("instructions")) != 0)
        text += fmt::format("{}\n", kLabCaveat);
    for (const std::string &warning : outcome.warnings)
        text += fmt::format("Warning: {}.\n", printable(warning));
    for (const std::string &sentence : outcome.diagnoses)
        text += fmt::format("Diagnosis: {}.\n", printable(sentence));
    print_text(text);
}

} // namespace

int run_compare(const CompareOptions &options) {
    if (options.file_b.empty() && (options.choice_a.empty() || options.choice_b.empty()))
        throw Error("give two files, or choose two sides of one, as in -a target=ib_srpt -b "
                    "target=strait-srp");
    Words keys;
    const Facts choice_a = parse_choice(options.choice_a, keys);
    const Facts choice_b = parse_choice(options.choice_b, keys);

    // One copy of one file, so that its boots are known to be the same on both sides.
    const Results first = load_results(options.file_a);
    std::error_code ignored;
    const bool one_file =
        options.file_b.empty() || fs::equivalent(options.file_a, options.file_b, ignored);
    const Results second = one_file ? Results() : load_results(options.file_b);
    const Cases a = choose_side(first, options.file_a, choice_a, keys, "-a");
    const Cases b = choose_side(one_file ? first : second,
                                one_file ? options.file_a : options.file_b, choice_b, keys, "-b");

    std::vector<const Metric *> chosen;
    for (const std::string &name : options.metrics)
        chosen.push_back(&find_metric(name));
    if (chosen.empty())
        chosen = leading_metrics(a);

    Outcome outcome{compare_cases(a, b, chosen), {}, diagnose_both(a, b)};
    if (outcome.rows.empty())
        throw Error(
            "the two sides have no case and metric in common: A has such as '{}', and B '{}'",
            a.front().name, b.front().name);
    outcome.warnings = warn(outcome.rows, a, b);
    if (options.json)
        print_as_json(outcome);
    else
        print_as_text(outcome, chosen);
    return 0;
}

} // namespace strait::bench
