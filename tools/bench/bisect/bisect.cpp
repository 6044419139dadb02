// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/bisect.hpp"

#include <nlohmann/json.hpp>

#include "bench/bisect/candidates.hpp"
#include "bench/bisect/search.hpp"

namespace strait::bench {
namespace {

constexpr std::size_t kMostListed = 30;

std::string describe(const Ratio &ratio) {
    return fmt::format("{:.3f} (95%: {:.3f} to {:.3f})", ratio.value, ratio.low, ratio.high);
}

Json ratio_json(const Ratio &ratio) {
    return {{"ratio", ratio.value}, {"low", ratio.low}, {"high", ratio.high}};
}

void print_as_json(const Finding &finding, const Metric &metric, const Candidates &candidates) {
    Json object{{"metric", metric.name},
                {"ends_differ", finding.ends_differ},
                {"ends", ratio_json(finding.ends)},
                {"boots", candidates.boots()},
                {"skipped", candidates.skipped()}};
    if (finding.ends_differ) {
        object["suspects"] = finding.range.suspects;
        object["across"] = ratio_json(finding.across);
    }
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

void print_as_text(const Finding &finding, const Metric &metric, const Candidates &candidates,
                   History &history) {
    std::string text = fmt::format("{}, bad end to good end: {}, in {} boots in all.\n",
                                   metric.title, describe(finding.ends), candidates.boots());
    if (finding.ends_differ && (finding.ends.value > 1) == metric.more_is_better)
        text += "The end that you call bad is the better one.\n";
    text += finding.ends_differ
                ? describe_range(finding, history)
                : "No difference between the ends, so there is nothing to bisect.\n";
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
    Finding finding;
    try {
        finding = search(
            history,
            [&](const std::string &candidate, std::size_t boot) {
                return candidates.score(candidate, boot);
            },
            {options.most_boots, options.smallest_percent / 100}, remark);
    } catch (const std::exception &) {
        if (candidates.boots() != 0)
            remark(fmt::format("{} boots are kept in {}; the same command goes on from there",
                               candidates.boots(), options.folder));
        throw;
    }
    if (options.json)
        print_as_json(finding, metric, candidates);
    else
        print_as_text(finding, metric, candidates, history);
    return 0;
}

} // namespace strait::bench
