// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/answers.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace strait::bench {
namespace {

// The label itself; or in any case; or cut short at a space, as "4.4" for "4.4 (afd2ff9)"; or all
// that fit a pattern.
Words labels_meant(const Results &results, const std::string &given) {
    const Words labels = labels_of(results);
    const auto those = [&](const auto &fits) {
        Words found;
        std::ranges::copy_if(labels, std::back_inserter(found), fits, lower);
        return found;
    };
    if (std::ranges::count(labels, given) != 0)
        return {given};
    const std::string wanted = lower(given);
    Words found = those([&](const std::string &label) { return label == wanted; });
    if (found.empty())
        found = those([&](const std::string &label) { return label.starts_with(wanted + " "); });
    if (found.size() > 1)
        throw Error("{}: the label '{}' could be any of {}", results.file, given, join(found));
    if (found.empty())
        found = those([&](const std::string &label) {
            return fnmatch(wanted.c_str(), label.c_str(), 0) == 0;
        });
    if (found.empty())
        throw Error("{} has no label '{}'; its labels are {}", results.file, given, join(labels));
    return found;
}

Cases choose_side(const Results &results, Choice choice, const Words &keys, const Words &pairs) {
    if (const auto given = choice.find("label"); given != choice.end())
        for (const std::string &label : std::exchange(given->second, {}))
            std::ranges::copy(labels_meant(results, label), std::back_inserter(given->second));
    Cases cases = choose_cases(results, choice, keys);
    if (cases.empty())
        throw Error("{} has no runs{}", results.file,
                    pairs.empty() ? "" : " of " + join(pairs, " "));
    return cases;
}

// Boots of different kernels are no repeats of each other, unless the user says so.
void check_one_label(const Results &results, const Choice &choice, const char *option) {
    if (const Words labels = labels_of(results); labels.size() > 1 && !choice.contains("label"))
        throw Error("{} has several labels; choose one or more with {} label=NAME: {}",
                    results.file, option, join(labels));
}

// By what sets it apart.
std::string side_name(const Words &own, const Words &other, const std::string &file) {
    Words values;
    for (const std::string &pair : own) {
        const bool is_plain =
            lower(pair).starts_with("label=") || lower(pair).starts_with("target=");
        if (std::ranges::count(other, pair) == 0)
            values.push_back(is_plain ? pair.substr(pair.find('=') + 1) : pair);
    }
    return values.empty() ? file : join(values, " and ");
}

// Only the first of each case.
Words failure_sentences(const Answer &found) {
    Words sentences;
    std::set<std::string> told;
    for (const Comparison &row : found.rows) {
        if (!told.insert(row.name).second)
            continue;
        for (const auto &[side, name] : {std::pair(&row.b, &found.name_b), {&row.a, &found.name_a}})
            if (side->failed != 0)
                sentences.push_back(fmt::format("Failed: {} of {} of {} on {} gave no figures",
                                                side->failed, counted(side->tries, "run"), row.name,
                                                *name));
    }
    return sentences;
}

std::string change_sentence(const Answer &found, Change change,
                            const std::vector<Comparison> &rows) {
    const Comparison &most = *std::ranges::max_element(rows, {}, [](const Comparison &row) {
        return std::abs(std::log(row.judgement.ratio.value));
    });
    return fmt::format("{} is {} than {} in {} of {}{} {}, at {:.3f} times, in {}", found.name_b,
                       name_of(change), found.name_a, rows.size(),
                       counted(found.rows.size(), "figure"),
                       rows.size() > 1 ? "; most of all" : ":", most.metric->name,
                       most.judgement.ratio.value, most.name);
}

// Without a second boot the noise is unknown, and so is taken to be the least.
std::string boots_needed(const Comparison &row) {
    const Judgement &judgement = row.judgement;
    if (!judgement.more_boots)
        return fmt::format("over {} boots", kMostBoots);
    return fmt::format("{} {}", judgement.has_interval ? "about" : "at least",
                       counted(*judgement.more_boots, "more boot"));
}

std::string open_sentence(const Answer &found, const std::vector<Comparison> &rows) {
    const auto [least, most] = std::ranges::minmax(rows, {}, [](const Comparison &row) {
        return row.judgement.more_boots.value_or(kMostBoots);
    });
    std::string needs = boots_needed(most);
    if (const auto &fewest = least.judgement.more_boots;
        fewest && fewest != most.judgement.more_boots)
        needs += fmt::format(", and for some only {}", *fewest);
    return fmt::format("Cannot tell {} from {} in {} of {}; that takes {}", found.name_b,
                       found.name_a, rows.size(), counted(found.rows.size(), "figure"), needs);
}

std::string outcome_of(const Comparison &row) {
    if (row.change == Change::Unknown)
        return fmt::format("{} ({})", name_of(row.change), boots_needed(row));
    if (row.change == Change::Failed)
        return fmt::format("{} ({} in A, {} in B)", name_of(row.change), row.a.failed,
                           row.b.failed);
    return name_of(row.change);
}

std::vector<Question> peer_questions(const Results &results) {
    constexpr std::array kPeers{
        std::pair{"ib_srpt", "strait-srp"}, std::pair{"ib_isert", "strait-iser"},
        std::pair{"tgt-iser", "strait-iser"}, std::pair{"nvmet-rdma", "strait-srp"},
        std::pair{"nvmet-rdma", "strait-iser"}};
    std::vector<Question> questions;
    for (const auto &[peer, ours] : kPeers)
        if (!choose_cases(results, {{"target", {peer}}}).empty() &&
            !choose_cases(results, {{"target", {ours}}}).empty())
            questions.push_back(
                {{fmt::format("target={}", peer)}, {fmt::format("target={}", ours)}});
    return questions;
}

} // namespace

Words Answer::verdict() const {
    std::map<Change, std::vector<Comparison>> sorted;
    for (const Comparison &row : rows)
        sorted[row.change].push_back(row);

    Words sentences = failure_sentences(*this);
    for (const Change change : {Change::Worse, Change::Better})
        if (sorted.contains(change))
            sentences.push_back(change_sentence(*this, change, sorted[change]));
    if (sorted.contains(Change::Unknown))
        sentences.push_back(open_sentence(*this, sorted[Change::Unknown]));
    if (sorted.contains(Change::None))
        sentences.push_back(fmt::format(
            "No difference between {} and {} in {} of {}: one of {:g}% is ruled out", name_a,
            name_b, sorted[Change::None].size(), counted(rows.size(), "figure"), smallest_change));
    return sentences;
}

Words Answer::warnings() const {
    Words found;
    if (std::ranges::any_of(
            rows, [](const Comparison &row) { return std::min(row.a.boots, row.b.boots) == 1; }))
        found.emplace_back("only one boot on a side. Paths can swap places from boot to boot, "
                           "which more runs in one boot do not show");
    Words unmatched;
    std::size_t retried = 0;
    for (const Cases *side : {&a, &b}) {
        for (const Series &series : *side) {
            retried += series.retried;
            if (std::ranges::count(rows, series.name, &Comparison::name) == 0)
                unmatched.push_back(series.name +
                                    (series.failed() != 0 ? ", which has failed" : ""));
        }
    }
    if (retried != 0)
        found.push_back(fmt::format("{} had failed before a retry", counted(retried, "run")));
    if (!unmatched.empty())
        found.push_back(fmt::format("{} cases have nothing to be compared with, such as {}",
                                    unmatched.size(), unmatched.front()));
    return found;
}

Table Answer::ratios(const Metric &metric) const {
    const auto figure = [](const Comparison::Side &side) {
        return side.boots != 0 ? format_figure(side.figure) : "-";
    };
    Table table{{metric.title, "A", "B", "BOOTS", "B/A", "95% INTERVAL", "B IS"}};
    for (const Comparison &row : rows) {
        const Ratio &ratio = row.judgement.ratio;
        if (row.metric == &metric)
            table.push_back(
                {printable(row.name), figure(row.a), figure(row.b),
                 fmt::format("{}+{}", row.a.boots, row.b.boots),
                 row.has_ratio() ? fmt::format("{:.3f}", ratio.value) : "-",
                 row.judgement.has_interval ? format_interval(ratio.low, ratio.high) : "-",
                 outcome_of(row)});
    }
    return table;
}

Answer answer(const Question &question, const Results &a, const Results &b) {
    const Choice choice_a = parse_choice(question.a);
    const Choice choice_b = parse_choice(question.b);
    // Both sides of each boot have the same kernel.
    if (&a != &b || choice_a.contains("label") || choice_b.contains("label")) {
        check_one_label(a, choice_a, "-a");
        check_one_label(b, choice_b, "-b");
    }
    Words keys;
    for (const Choice *choice : {&choice_a, &choice_b})
        for (const auto &[key, values] : *choice)
            keys.push_back(key);

    Answer found{side_name(question.a, question.b, a.file),
                 side_name(question.b, question.a, b.file),
                 question.smallest_change,
                 choose_side(a, choice_a, keys, question.a),
                 choose_side(b, choice_b, keys, question.b),
                 {},
                 {}};
    for (const std::string &name : question.metrics)
        found.metrics.push_back(&find_metric(name));
    if (found.metrics.empty())
        found.metrics = leading_metrics(found.a);
    if (found.metrics.empty())
        found.metrics = {&find_metric("iops")};
    found.rows = compare_cases(found.a, found.b, found.metrics, found.smallest_change);
    return found;
}

bool is_history(const Results &results) {
    constexpr std::size_t kFewLabels = 3;
    return labels_of(results).size() > kFewLabels;
}

std::vector<Question> questions_of(const Results &results) {
    if (!results.questions.empty())
        return results.questions;
    std::vector<Question> questions = peer_questions(results);
    const Words labels = is_history(results) ? Words() : labels_of(results);
    for (std::size_t i = 1; i < labels.size(); i++)
        questions.push_back({{"label=" + labels[i - 1]}, {"label=" + labels[i]}});
    return questions;
}

} // namespace strait::bench
