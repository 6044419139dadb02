// SPDX-License-Identifier: GPL-2.0
#include "bench/analysis/metrics.hpp"

#include <algorithm>

namespace strait::bench {
namespace {

// A target that polls has none at all, and that must still give a ratio.
constexpr double kFewestInterrupts = 0.001;

std::optional<double> positive(double value) {
    return value > 0 ? std::optional(value) : std::nullopt;
}

std::optional<double> latency(const Run &run, const char *rank) {
    const auto found = run.latency_us.find(rank);
    return found != run.latency_us.end() ? positive(found->second) : std::nullopt;
}

std::optional<double> cpu_of(const Run &run, std::string_view role) {
    double sum = 0;
    for (const auto &[name, usage] : run.hosts)
        sum += name.starts_with(role) ? usage.cpu_us_per_io : 0;
    return positive(sum);
}

std::optional<double> interrupts_of(const Run &run, std::string_view role) {
    std::optional<double> sum;
    for (const auto &[name, usage] : run.hosts)
        if (name.starts_with(role) && usage.interrupts_per_io)
            sum = std::max(sum.value_or(0) + *usage.interrupts_per_io, kFewestInterrupts);
    return sum;
}

} // namespace

const std::vector<Metric> &metrics() {
    static const std::vector<Metric> all{
        {"instructions", "Instructions for each I/O", false,
         [](const Run &run) { return positive(run.instructions ? run.instructions->total : 0); },
         [](Run &run, double value) { run.instructions.emplace().total = value; }},
        {"iops", "IOPS", true, [](const Run &run) { return positive(run.iops); },
         [](Run &run, double value) { run.iops = value; }},
        {"bandwidth", "MiB/s", true,
         [](const Run &run) { return positive(run.kib_per_second / 1024); },
         [](Run &run, double value) { run.kib_per_second = value * 1024; }},
        {"latency", "Mean latency (us)", false, [](const Run &run) { return latency(run, "mean"); },
         [](Run &run, double value) { run.latency_us["mean"] = value; }},
        {"latency-p99", "99% latency (us)", false,
         [](const Run &run) { return latency(run, "p99"); },
         [](Run &run, double value) { run.latency_us["p99"] = value; }},
        {"target-cpu", "Target CPU for each I/O (us)", false,
         [](const Run &run) { return cpu_of(run, "target"); },
         [](Run &run, double value) { run.hosts["target"].cpu_us_per_io = value; }},
        {"initiator-cpu", "Initiator CPU for each I/O (us)", false,
         [](const Run &run) { return cpu_of(run, "initiator"); },
         [](Run &run, double value) { run.hosts["initiator"].cpu_us_per_io = value; }},
        {"interrupts", "Target interrupts for each I/O", false,
         [](const Run &run) { return interrupts_of(run, "target"); },
         [](Run &run, double value) { run.hosts["target"].interrupts_per_io = value; }},
        {"initiator-interrupts", "Initiator interrupts for each I/O", false,
         [](const Run &run) { return interrupts_of(run, "initiator"); },
         [](Run &run, double value) { run.hosts["initiator"].interrupts_per_io = value; }}};
    return all;
}

const Metric &find_metric(std::string_view name) {
    Words names;
    for (const Metric &metric : metrics()) {
        if (metric.name == lower(name))
            return metric;
        names.push_back(metric.name);
    }
    throw Error("there is no metric '{}'; choose one of {}", printable(name), join(names));
}

} // namespace strait::bench
