// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/series.hpp"

#include <algorithm>
#include <cmath>

#include "common/statistics.hpp"

namespace strait::bench {
namespace {

std::string fact_of(const Boot &boot, const Run &run, const std::string &key) {
    const auto found = run.factors.find(key);
    if (key == "label")
        return boot.label;
    return found != run.factors.end() ? found->second : "";
}

bool matches(const Boot &boot, const Run &run, const Facts &choice) {
    return std::ranges::all_of(choice, [&](const auto &wanted) {
        return fact_of(boot, run, wanted.first) == wanted.second;
    });
}

std::string name_without(const Run &run, const Words &keys) {
    Words words = split(run.name, ' ');
    for (const auto &[key, value] : run.factors) {
        if (std::ranges::count(keys, key) == 0)
            continue;
        std::erase(words, value);
        std::erase(words, fmt::format("{}={}", key, value));
    }
    return join(words, " ");
}

} // namespace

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

Cases choose_cases(const Results &results, const Facts &choice, const Words &ignored) {
    Cases cases;
    std::map<std::string, std::size_t> places;
    for (const Boot &boot : results.boots) {
        for (const Run &run : boot.runs) {
            if (!matches(boot, run, choice))
                continue;
            const std::string name = name_without(run, ignored);
            const auto [place, fresh] = places.emplace(name, cases.size());
            if (fresh)
                cases.push_back({name, {}});
            cases[place->second].boots[&boot].push_back(&run);
        }
    }
    return cases;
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

std::string format_figure(double value) {
    if (value < 99.95)
        return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : 1);
    std::string digits = fmt::format("{:.0f}", value);
    for (std::size_t at = digits.size(); at > 3;)
        digits.insert(at -= 3, ",");
    return digits;
}

} // namespace strait::bench
