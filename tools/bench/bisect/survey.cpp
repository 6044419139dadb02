// SPDX-License-Identifier: GPL-2.0
#include "bench/bisect/survey.hpp"

#include <algorithm>
#include <cmath>

namespace strait::bench {
namespace {

constexpr std::size_t kFirstBoots = 3;
// With these, and something to bisect, a case that is still in doubt holds nothing up.
constexpr std::size_t kAmpleBoots = 9;

Words cases_with(const Survey &survey, Change change) {
    Words names;
    for (const Comparison &row : survey.cases)
        if (row.change == change)
            names.push_back(row.name);
    return names;
}

// A later search adds boots. Without them, a bisection that is taken up again decides as it did.
Results first_boots(const Results &all, const std::string &label, std::size_t count) {
    Results some;
    for (const Boot &boot : all.boots)
        if (boot.label == label && some.boots.size() < count)
            some.boots.push_back(boot);
    return some;
}

bool mean_has_moved(const Results &good, const Results &bad, const Metric &metric,
                    const Words &cases) {
    Evidence evidence;
    for (const Boot &boot : good.boots)
        evidence.a.push_back(score_of(boot, metric, cases));
    for (const Boot &boot : bad.boots)
        evidence.b.push_back(score_of(boot, metric, cases));
    return judge(evidence, {0, 1, 1, metric.depends_on_placement()}).shift != Shift::Unknown;
}

} // namespace

double score_of(const Boot &boot, const Metric &metric, const Words &cases) {
    std::vector<double> logarithms;
    for (const Run &run : boot.runs) {
        if (std::ranges::count(cases, run.name) == 0)
            continue;
        const auto value = metric.of(run);
        if (!value)
            throw Error("{} has no figure for the metric {}", run.name, metric.name);
        logarithms.push_back(std::log(*value));
    }
    return mean(logarithms);
}

Survey survey_ends(const History &history, const BootEnds &boot_ends, const Metric &metric,
                   const SearchLimits &limits) {
    for (std::size_t boots = kFirstBoots;; boots = std::min(boots + boots / 2, limits.most_boots)) {
        const Results &all = boot_ends(boots);
        const Results good = first_boots(all, history.good_end, boots);
        const Results bad = first_boots(all, history.bad_end, boots);
        Survey survey{compare_cases(choose_cases(good), choose_cases(bad), {&metric},
                                    100 * limits.smallest_change),
                      {}};
        survey.groups = {cases_with(survey, Change::Worse), cases_with(survey, Change::Better)};
        std::erase(survey.groups, Words());

        // Paths that swap places may each be in doubt while their mean is not.
        const Words doubtful = cases_with(survey, Change::Unknown);
        const bool last = boots >= limits.most_boots;
        if (survey.groups.empty() && !doubtful.empty() && (boots >= kAmpleBoots || last) &&
            mean_has_moved(good, bad, metric, doubtful))
            survey.groups = {doubtful};
        if (doubtful.empty() || last || (boots >= kAmpleBoots && !survey.groups.empty()))
            return survey;
    }
}

} // namespace strait::bench
