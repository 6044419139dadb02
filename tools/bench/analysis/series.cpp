// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/series.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include "common/statistics.hpp"

namespace strait::bench {
namespace {

constexpr const char *kPathSeparators = "- ";

// An adapter is named without its number.
bool part_fits(const std::string &part, const std::string &wanted) {
    return part == wanted || fnmatch(wanted.c_str(), part.c_str(), 0) == 0 ||
           (part.starts_with(wanted + "_") &&
            part.find_first_of(kPathSeparators) == std::string::npos);
}

// The path with a star for the first and longest part that fits.
std::optional<std::string> starred(const std::string &path, const std::string &wanted) {
    constexpr std::size_t kMostParts = 32;
    std::vector<std::size_t> ends;
    for (std::size_t at = path.find_first_of(kPathSeparators);
         at != std::string::npos && ends.size() < kMostParts;
         at = path.find_first_of(kPathSeparators, at + 1))
        ends.push_back(at);
    ends.push_back(path.size());
    for (std::size_t first = 0; first < ends.size(); first++) {
        const std::size_t start = first == 0 ? 0 : ends[first - 1] + 1;
        for (std::size_t last = ends.size(); last-- > first;)
            if (part_fits(lower(path.substr(start, ends[last] - start)), wanted))
                return path.substr(0, start) + "*" + path.substr(ends[last]);
    }
    return std::nullopt;
}

bool factor_fits(const std::string &key, const std::string &value, const std::string &wanted) {
    return key == "path" || key == "port" ? starred(value, lower(wanted)).has_value()
                                          : lower(value) == lower(wanted);
}

class Chooser {
  public:
    Chooser(const Choice &choice, const Words &ignored) : choice_(&choice), ignored_(&ignored) {}

    // Null if it is not chosen.
    Series *series_for(const Boot &boot, const std::string &name, const Facts &factors) {
        if (!matches(boot, factors))
            return nullptr;
        const auto [place, fresh] = places_.emplace(name_without(name, factors), cases.size());
        if (fresh)
            cases.push_back({place->first, {}});
        return &cases[place->second];
    }

    Cases cases;

  private:
    [[nodiscard]] bool matches(const Boot &boot, const Facts &factors) const {
        return std::ranges::all_of(*choice_, [&](const auto &chosen) {
            const auto own = factors.find(chosen.first);
            return std::ranges::any_of(chosen.second, [&](const std::string &wanted) {
                return chosen.first == "label"
                           ? boot.label == wanted
                           : factor_fits(chosen.first, own != factors.end() ? own->second : "",
                                         wanted);
            });
        });
    }

    [[nodiscard]] std::string name_without(const std::string &name, const Facts &factors) const {
        Words words = split(name, ' ');
        for (const auto &[key, value] : factors) {
            if (key == "path" || std::ranges::count(*ignored_, key) == 0)
                continue;
            std::erase(words, value);
            std::erase(words, fmt::format("{}={}", key, value));
        }
        std::string rest = join(words, " ");
        if (const auto paths = choice_->find("path"); paths != choice_->end())
            for (const std::string &wanted : paths->second)
                if (const auto path = starred(rest, lower(wanted)))
                    return *path;
        return rest;
    }

    const Choice *choice_;
    const Words *ignored_;
    std::map<std::string, std::size_t> places_;
};

std::string family_of(const std::string &path) {
    const std::size_t last = path.find_last_not_of("0123456789");
    return last < path.size() - 1 && path[last] == '-' ? path.substr(0, last) : path;
}

bool agree(const std::vector<const Series *> &family, const Metric &metric) {
    constexpr double kWidestFamily = 1.15;
    std::map<const Boot *, std::vector<double>> figures;
    for (const Series *series : family)
        for (const auto &[boot, figure] : series->by_boot(metric))
            figures[boot].push_back(figure);
    return std::ranges::all_of(figures, [](const auto &boot) {
        return std::ranges::max(boot.second) <= kWidestFamily * std::ranges::min(boot.second);
    });
}

} // namespace

std::size_t Series::failed() const {
    const auto idle = std::ranges::count_if(runs(), [](const Run *run) { return run->iops <= 0; });
    return failures.size() + static_cast<std::size_t>(idle);
}

std::map<const Boot *, double> Series::by_boot(const Metric &metric) const {
    std::map<const Boot *, double> means;
    for (const auto &[boot, repeats] : boots) {
        std::vector<double> logarithms;
        for (const Run *run : repeats)
            if (const auto value = metric.of(*run))
                logarithms.push_back(std::log(*value));
        if (!logarithms.empty())
            means[boot] = std::exp(mean(logarithms));
    }
    return means;
}

std::vector<double> Series::figures(const Metric &metric) const {
    std::vector<double> values;
    for (const auto &[boot, value] : by_boot(metric))
        values.push_back(value);
    return values;
}

std::vector<const Run *> Series::runs() const {
    std::vector<const Run *> all;
    for (const auto &[boot, repeats] : boots)
        all.insert(all.end(), repeats.begin(), repeats.end());
    return all;
}

const Run &Series::typical(const Metric &metric) const {
    std::vector<const Run *> all = runs();
    std::ranges::sort(all, {}, [&](const Run *run) { return metric.of(*run).value_or(0); });
    return *all.at(all.size() / 2);
}

Choice parse_choice(const Words &pairs) {
    Choice choice;
    for (const std::string &pair : pairs) {
        const std::size_t sign = pair.find('=');
        if (sign == std::string::npos)
            throw Error(
                "a side is chosen by KEY=VALUE, such as target=ib_srpt or label=6.12.9, not '{}'",
                printable(pair));
        choice[lower(pair.substr(0, sign))].push_back(pair.substr(sign + 1));
    }
    return choice;
}

Cases choose_cases(const Results &results, const Choice &choice, const Words &ignored) {
    Chooser chooser(choice, ignored);
    for (const Boot &boot : results.boots) {
        for (const Run &run : boot.runs)
            if (Series *series = chooser.series_for(boot, run.name, run.factors))
                series->boots[&boot].push_back(&run);
        for (const Failure &failure : boot.failures) {
            Series *series = chooser.series_for(boot, failure.name, failure.factors);
            if (series != nullptr && failure.retried)
                series->retried++;
            else if (series != nullptr)
                series->failures.emplace(&boot, &failure);
        }
    }
    return std::move(chooser.cases);
}

Cases merge_families(const Cases &cases, const Metric &metric) {
    std::map<std::string, std::vector<const Series *>> families;
    for (const Series &series : cases)
        families[family_of(series.name)].push_back(&series);

    Cases merged;
    for (const Series &series : cases) {
        const auto &[name, family] = *families.find(family_of(series.name));
        if (family.front() != &series)
            continue;
        if (family.size() == 1 || !agree(family, metric)) {
            for (const Series *member : family)
                merged.push_back(*member);
            continue;
        }
        Series &all = merged.emplace_back(Series{name, {}});
        for (const Series *member : family) {
            for (const auto &[boot, runs] : member->boots)
                std::ranges::copy(runs, std::back_inserter(all.boots[boot]));
            all.failures.insert(member->failures.begin(), member->failures.end());
        }
    }
    return merged;
}

Words labels_of(const Results &results) {
    Words labels;
    for (const Boot &boot : results.boots)
        if (std::ranges::count(labels, boot.label) == 0)
            labels.push_back(boot.label);
    return labels;
}

std::vector<const Metric *> leading_metrics(const Cases &cases) {
    std::vector<const Metric *> known;
    for (const char *name : {"instructions", "iops", "target-cpu", "latency-p99"}) {
        const Metric &metric = find_metric(name);
        if (std::ranges::any_of(
                cases, [&](const Series &series) { return !series.figures(metric).empty(); }))
            known.push_back(&metric);
        if (metric.name == "instructions" && !known.empty())
            break;
    }
    return known;
}

std::string counted(std::size_t count, const char *thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string format_interval(double low, double high) {
    constexpr double kWidest = 1000;
    return high > kWidest * low ? "too wide" : fmt::format("{:.3f} to {:.3f}", low, high);
}

std::string format_figure(double value) {
    if (value < 99.95)
        return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : 1);
    std::string digits = fmt::format("{:.0f}", value);
    for (std::size_t at = digits.size(); at > 3;)
        digits.insert(at -= 3, ",");
    return digits;
}

} // namespace strait::bench
