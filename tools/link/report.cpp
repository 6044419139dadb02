// SPDX-License-Identifier: GPL-2.0
#include "link/report.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace strait::link {
namespace {

constexpr const char *kRow = "{:<12} {:>6} {:>5} {:>4} {:>9} {:>9} {:>8} {:>8} {:>8} {:>8} {:>8} "
                             "{:>8} {:>8} {:>8}\n";

double kiops(const Timings &timings) {
    return static_cast<double>(timings.latency.count()) / timings.seconds / 1000;
}

double mib_per_second(const Timings &timings, const Case &item) {
    return kiops(timings) * 1000 * item.size / (1U << 20U);
}

// Three digits or more.
std::string figure(double value) {
    int decimals = 0;
    while (decimals < 4 && value * std::pow(10, decimals) < 100)
        decimals++;
    return fmt::format("{:.{}f}", value, decimals);
}

template <typename Value> Json or_null(const std::optional<Value> &value) {
    return value ? Json(*value) : Json();
}

std::optional<double> percentile_us(const Histogram &times, double share) {
    const auto nanoseconds = times.percentile(share);
    return nanoseconds ? std::optional(*nanoseconds / 1000) : std::nullopt;
}

Json microseconds(const Histogram &times) {
    return {{"minimum", times.minimum() / 1000},
            {"mean", times.mean() / 1000},
            {"median", or_null(percentile_us(times, 0.5))},
            {"p99", or_null(percentile_us(times, 0.99))},
            {"p99.9", or_null(percentile_us(times, 0.999))},
            {"maximum", times.maximum() / 1000}};
}

Json as_json(const Result &result) {
    Json rounds = Json::array();
    for (const Round &round : result.rounds)
        rounds.push_back({{"mib_per_second", round.mib_per_second},
                          {"median_us", round.median_us},
                          {"p99_us", round.p99_us > 0 ? Json(round.p99_us) : Json()}});
    const Timings &timings = result.timings;
    return {{"operation", name_of(result.item.operation)},
            {"beside", result.item.beside ? Json(name_of(*result.item.beside)) : Json()},
            {"size", result.item.size},
            {"depth", result.item.depth},
            {"queue_pairs", result.item.queue_pairs},
            {"inline", result.is_inline},
            {"messages", timings.latency.count()},
            {"empty_requests", timings.empty_requests},
            {"seconds", timings.seconds},
            {"mib_per_second", mib_per_second(timings, result.item)},
            {"kiops", kiops(timings)},
            {"latency_us", microseconds(timings.latency)},
            {"post_us", microseconds(timings.post)},
            {"rounds", rounds}};
}

} // namespace

void Result::add_round(const Timings &round) {
    timings.add(round);
    rounds.push_back({mib_per_second(round, item), round.latency.quantile(0.5) / 1000,
                      percentile_us(round.latency, 0.99).value_or(0)});
}

std::string format_heading(const Report &report) {
    const Method &method = report.method;
    std::string how = method.events ? "Events" : "Busy polling";
    if (method.pause_us != 0)
        how += fmt::format(", {} pauses of {} us", method.warm ? "warm" : "idle", method.pause_us);
    if (method.threads > 1)
        how += fmt::format(", {} threads", method.threads);
    if (method.bidirectional)
        how += ", each two rows at once";
    if (method.verify)
        how += ", every message verified (which slows it)";
    return fmt::format("To {} through {}: {}, {}, MTU {}, traffic class {}, SL {}.\n"
                       "{}. Times are in us, and each includes about {:.3f} for the clock.\n\n",
                       report.server, printable(report.path.port), report.path.transport,
                       report.path.rate, report.path.mtu, report.path.traffic_class,
                       report.path.service_level, how, report.clock_overhead_ns / 1000) +
           fmt::format(kRow, "OPERATION", "SIZE", "DEPTH", "QPS", "MiB/s", "kIOPS", "MIN", "MEAN",
                       "MEDIAN", "99%", "99.9%", "MAX", "POST", "POST 99%");
}

std::string format_row(const Result &result) {
    const Case &item = result.item;
    const Histogram &latency = result.timings.latency;
    const auto time = [](double nanoseconds) { return figure(nanoseconds / 1000); };
    const auto ranked = [](const Histogram &times, double share) {
        const auto value = percentile_us(times, share);
        return value ? figure(*value) : "-";
    };
    return fmt::format(kRow,
                       std::string(name_of(item.operation)) + (result.is_inline ? " inline" : ""),
                       format_size(item.size), item.depth, item.queue_pairs,
                       figure(mib_per_second(result.timings, item)), figure(kiops(result.timings)),
                       time(latency.minimum()), time(latency.mean()), ranked(latency, 0.5),
                       ranked(latency, 0.99), ranked(latency, 0.999), time(latency.maximum()),
                       ranked(result.timings.post, 0.5), ranked(result.timings.post, 0.99));
}

std::string format_errors(const Report &report) {
    Words rises;
    for (const auto &[name, rise] : report.errors)
        rises.push_back(fmt::format("{} by {:.0f}", printable(name), rise));
    const std::string port = printable(report.path.port);
    return rises.empty()
               ? fmt::format("\nNo error counter of {} has risen.\n", port)
               : fmt::format("\nError counters of {} have risen: {}.\n", port, join(rises));
}

Json as_json(const Report &report) {
    const Method &method = report.method;
    Json results = Json::array();
    for (const Result &result : report.results)
        results.push_back(as_json(result));
    return {{"version", kFormatVersion},
            {"format", kFormat},
            {"server", report.server},
            {"path",
             {{"port", report.path.port},
              {"transport", report.path.transport},
              {"rate", report.path.rate},
              {"mtu", report.path.mtu},
              {"traffic_class", report.path.traffic_class},
              {"service_level", report.path.service_level}}},
            {"method",
             {{"seconds", method.seconds},
              {"iterations", method.iterations},
              {"wait", method.events ? "events" : "poll"},
              {"inline", method.inline_sends},
              {"pause_us", method.pause_us},
              {"warm", method.warm},
              {"verify", method.verify},
              {"cpu", or_null(method.cpu)},
              {"threads", method.threads},
              {"bidirectional", method.bidirectional},
              {"source", method.route.source},
              {"tos", or_null(method.route.type_of_service)},
              {"sl", or_null(method.route.service_level)}}},
            {"errors", report.errors},
            {"clock_overhead_ns", report.clock_overhead_ns},
            {"results", results}};
}

} // namespace strait::link
