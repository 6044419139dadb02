// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/bisect.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

#include "bench/bisect/candidates.hpp"
#include "bench/bisect/survey.hpp"

namespace strait::bench {
namespace {

constexpr std::size_t kMostListed = 30;

// A finding for each group of the survey. A plan of one case needs no survey, and is one group.
struct Bisection {
    Survey survey;
    std::vector<Finding> findings;

    [[nodiscard]] const char *verdict() const {
        if (std::ranges::any_of(findings, &Finding::ends_differ))
            return "changed";
        const bool agree = survey.cases.empty()
                               ? findings.at(0).ends_agree
                               : std::ranges::all_of(survey.cases, [](const Comparison &row) {
                                     return row.change == Change::None;
                                 });
        return name_of(agree ? Change::None : Change::Unknown);
    }
};

Bisection bisect(const Plan &plan, const Metric &metric, History &history, Candidates &candidates,
                 const SearchLimits &limits) {
    const auto boot_ends = [&](std::size_t boots) -> const Results & {
        for (const std::string &end : {history.good_end, history.bad_end})
            for (std::size_t number = 0; number < boots; number++)
                if (candidates.boot(end, number) == nullptr)
                    throw Error("{} is an end of the range, and cannot be measured",
                                history.describe(end));
        return candidates.results();
    };
    Bisection done;
    if (plan.cases() == 1)
        done.survey.groups = {{case_name(plan.groups[0].setup, plan.groups[0].loads[0])}};
    else
        done.survey = survey_ends(history, boot_ends, metric, limits);
    for (const Words &cases : done.survey.groups) {
        const auto measure = [&](const std::string &candidate, std::size_t number) {
            const Boot *boot = candidates.boot(candidate, number);
            return boot != nullptr ? std::optional(score_of(*boot, metric, cases)) : std::nullopt;
        };
        done.findings.push_back(search(history, measure, limits, remark));
    }
    return done;
}

// Of the geometric mean, where no group has been bisected.
Ratio ratio_of_all(const Survey &survey) {
    Ratio all;
    const double share = 1 / static_cast<double>(survey.cases.size());
    for (const Comparison &row : survey.cases)
        for (const auto part : {&Ratio::value, &Ratio::low, &Ratio::high})
            all.*part *= std::pow(row.judgement.ratio.*part, share);
    return all;
}

std::string describe(const Ratio &ratio) {
    return fmt::format("{:.3f} (95%: {:.3f} to {:.3f})", ratio.value, ratio.low, ratio.high);
}

Json ratio_json(const Ratio &ratio) {
    return {{"ratio", ratio.value}, {"low", ratio.low}, {"high", ratio.high}};
}

Json finding_json(const Finding &finding) {
    Json object{{"ends_differ", finding.ends_differ}, {"ends", ratio_json(finding.ends)}};
    if (finding.ends_differ) {
        object["suspects"] = finding.range.suspects;
        object["across"] = ratio_json(finding.across);
    }
    return object;
}

// The first finding that has a culprit stands at the top too.
void print_as_json(const Bisection &done, const Metric &metric, const Candidates &candidates) {
    auto first = std::ranges::find_if(done.findings, &Finding::ends_differ);
    if (first == done.findings.end())
        first = done.findings.begin();
    Json object = finding_json(first != done.findings.end()
                                   ? *first
                                   : Finding{false, false, ratio_of_all(done.survey), {}, {}});
    object.update({{"metric", metric.name},
                   {"verdict", done.verdict()},
                   {"boots", candidates.boots()},
                   {"skipped", candidates.skipped()},
                   {"cases", Json::array()},
                   {"findings", Json::array()}});
    for (const Comparison &row : done.survey.cases)
        object["cases"]
            .emplace_back(ratio_json(row.judgement.ratio))
            .update({{"case", row.name}, {"verdict", name_of(row.change)}});
    for (std::size_t i = 0; i < done.findings.size(); i++)
        object["findings"].emplace_back(finding_json(done.findings[i]))["cases"] =
            done.survey.groups[i];
    print_json(object);
}

std::string describe_range(const Finding &finding, History &history) {
    const Words &suspects = finding.range.suspects;
    std::string text =
        suspects.size() == 1
            ? "The culprit is " + printable(history.describe(suspects.front())) + "\n"
            : fmt::format("The change is in one of these {}, which cannot be told apart:\n",
                          suspects.size());
    for (std::size_t i = 0; suspects.size() > 1 && i < std::min(suspects.size(), kMostListed); i++)
        text += fmt::format("  {}\n", printable(history.describe(suspects[i])));
    if (suspects.size() > kMostListed)
        text +=
            fmt::format("  and so on, up to {}\n", printable(history.describe(finding.range.bad)));
    return text + fmt::format("Against {}, the ratio is {}.\n",
                              printable(history.describe(finding.range.goods.front())),
                              describe(finding.across));
}

void print_as_text(const Bisection &done, const Metric &metric, const Candidates &candidates,
                   History &history) {
    std::string text = fmt::format("{}, bad end to good end, in {} boots in all:\n", metric.title,
                                   candidates.boots());
    for (const Comparison &row : done.survey.cases)
        text += fmt::format("  {}: {}, {}\n", printable(row.name), describe(row.judgement.ratio),
                            name_of(row.change));
    for (std::size_t i = 0; i < done.findings.size(); i++) {
        const Finding &finding = done.findings[i];
        text += fmt::format("\n{}: {}.\n", printable(some_of(done.survey.groups[i])),
                            describe(finding.ends));
        if (finding.ends_differ && (finding.ends.value > 1) == metric.more_is_better)
            text += "The end that you call bad is the better one.\n";
        if (finding.ends_differ)
            text += describe_range(finding, history);
    }
    if (const std::string verdict = done.verdict(); verdict == name_of(Change::None))
        text += "No difference between the ends, so there is nothing to bisect.\n";
    else if (verdict == name_of(Change::Unknown))
        text += "Cannot tell whether the ends differ. With a larger --most-boots, it goes on.\n";
    for (const auto &[candidate, reason] : candidates.skipped())
        text +=
            printable(fmt::format("Skipped {}: {}", history.describe(candidate), reason)) + "\n";
    print_text(text);
}

} // namespace

int run_bisect(const BisectOptions &options) {
    const Plan plan = parse_plan(read_file(options.plan), options.plan);
    if (!plan.commands.contains("reboot"))
        throw Error("{} needs a reboot command under [commands] to bisect with", options.plan);
    const std::string usual_metric = plan.counter.empty() ? "iops" : "instructions";
    const Metric &metric = find_metric(options.metric.empty() ? usual_metric : options.metric);

    std::optional<GitHistory> git;
    std::optional<ListHistory> list;
    if (options.kernels.empty() && (options.good.empty() || options.bad.empty()))
        throw Error("give a git range with --good and --bad, or a list with --kernels");
    History &history =
        options.kernels.empty()
            ? static_cast<History &>(git.emplace(options.repository, options.good, options.bad))
            : list.emplace(options.kernels);

    catch_signals();
    Candidates candidates(plan, metric, history, git ? &*git : nullptr, options.folder,
                          git ? history.good_end + ".." + history.bad_end : join(options.kernels));
    Bisection done;
    try {
        done = bisect(plan, metric, history, candidates,
                      {options.most_boots, options.smallest_percent / 100});
    } catch (const std::exception &) {
        if (candidates.boots() != 0)
            remark(fmt::format("{} boots are kept in {}; the same command goes on from there",
                               candidates.boots(), options.folder));
        throw;
    }
    if (options.json)
        print_as_json(done, metric, candidates);
    else
        print_as_text(done, metric, candidates, history);
    return 0;
}

} // namespace strait::bench
