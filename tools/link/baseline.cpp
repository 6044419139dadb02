// SPDX-License-Identifier: GPL-2.0
#include "link/baseline.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace strait::link {
namespace {

constexpr double kRisk = 0.01;
constexpr double kMissRisk = 0.05; // of calling a loss fine
constexpr std::array kVerdicts{"fine", "unsure", "loss"};

template <typename Number>
Number read_number(const Json &object, const char *key, Number lowest, Number highest) {
    const Json &value = object.at(key);
    if (!(std::is_integral_v<Number> ? value.is_number_integer() : value.is_number()) ||
        value.get<double>() < static_cast<double>(lowest) ||
        value.get<double>() > static_cast<double>(highest))
        throw Error("{} must be a number from {} to {}", key, lowest, highest);
    return value.get<Number>();
}

// The first release wrote fewer.
bool is_given(const Json &object, const char *key) {
    return object.contains(key) && !object[key].is_null();
}

Method read_method(const Json &json) {
    Method method;
    method.seconds = read_number(json, "seconds", kShortestDuration, kLongestDuration);
    method.iterations = read_number(json, "iterations", std::uint64_t{0}, kMostIterations);
    method.events = json.at("wait") == "events";
    method.inline_sends = json.at("inline");
    method.pause_us = read_number(json, "pause_us", 0U, kLongestPause);
    method.warm = json.at("warm");
    method.verify = json.at("verify");
    if (!json.at("cpu").is_null())
        method.cpu = read_number(json, "cpu", 0U, kHighestCpu);
    if (is_given(json, "threads"))
        method.threads = read_number(json, "threads", 1U, kMostThreads);
    method.bidirectional = json.value("bidirectional", false);
    method.route.source = json.value("source", "");
    if (is_given(json, "tos"))
        method.route.type_of_service = read_number<std::uint8_t>(json, "tos", 0, UINT8_MAX);
    if (is_given(json, "sl"))
        method.route.service_level = read_number<std::uint8_t>(json, "sl", 0, kHighestServiceLevel);
    return method;
}

Result read_result(const Json &json) {
    Result result{{parse_operation(json.at("operation")),
                   read_number(json, "size", 1U, kLargestMessage),
                   read_number(json, "depth", 1U, kDeepestQueue),
                   read_number(json, "queue_pairs", 1U, kMostQueuePairs)}};
    if (is_given(json, "beside"))
        result.item.beside = parse_operation(json["beside"]);
    for (const Json &round : json.at("rounds"))
        result.rounds.push_back(
            {read_number(round, "mib_per_second", 1e-12, 1e12),
             read_number(round, "median_us", 1e-12, 1e12),
             is_given(round, "p99_us") ? read_number(round, "p99_us", 1e-12, 1e12) : 0});
    if (result.rounds.size() < kLeastRounds || result.rounds.size() > kMostRounds)
        throw Error("a case needs from {} to {} rounds", kLeastRounds, kMostRounds);
    return result;
}

// Welch's test, on logarithms.
Finding judge(const Result &before, const Result &now, double Round::*figure, double risk,
              double tolerance) {
    std::array<double, 2> means{};
    double squared_error = 0;
    double weights = 0;
    for (const Result *side : {&before, &now}) {
        std::vector<double> values;
        values.reserve(side->rounds.size());
        for (const Round &round : side->rounds)
            values.push_back(std::log(round.*figure));
        const auto count = static_cast<double>(values.size());
        const double part = std::max(variance(values), kLeastNoise * kLeastNoise) / count;
        means = {means[1], mean(values)};
        squared_error += part;
        weights += part * part / (count - 1);
    }
    const Difference change{means[1] - means[0], std::sqrt(squared_error),
                            squared_error * squared_error / weights};

    const bool bandwidth = figure == &Round::mib_per_second;
    const double loss = bandwidth ? -change.value : change.value;
    const double allowed = bandwidth ? -std::log1p(-tolerance) : std::log1p(tolerance);
    Verdict verdict = Verdict::Unsure;
    if (loss > allowed && loss > change.margin(risk))
        verdict = Verdict::Loss;
    else if (loss + change.margin(kMissRisk) <= allowed)
        verdict = Verdict::Fine;
    const char *latency = figure == &Round::p99_us ? "p99_us" : "median_us";
    return {now.item.name(),    bandwidth ? "mib_per_second" : latency,
            std::exp(means[0]), std::exp(means[1]),
            change.ratio(),     verdict};
}

bool has_tails(const Result &result) {
    return std::ranges::count(result.rounds, 0, &Round::p99_us) == 0;
}

} // namespace

Report parse_baseline(std::string_view text, const std::string &file) {
    const Json json = parse_json_file(text, file, kFormat, kFormatVersion);
    try {
        const Json &path = json.at("path");
        Report baseline{json.at("server"),
                        {path.at("port"), path.at("transport"), path.at("rate"), path.at("mtu"),
                         path.value("traffic_class", 0U), path.value("service_level", 0U)},
                        read_method(json.at("method"))};
        const Json &results = json.at("results");
        if (results.empty() || results.size() > kMostCases)
            throw Error("it needs from 1 to {} results", kMostCases);
        if (baseline.method.bidirectional && results.size() % 2 != 0)
            throw Error("results in both directions come in pairs");
        for (const Json &result : results)
            baseline.results.push_back(read_result(result));
        return baseline;
    } catch (const std::exception &error) {
        throw Error("{} is no baseline: {}", file, error.what());
    }
}

void check_saveable(const fs::path &path) {
    const StagedFile trial(path, "", kPrivate);
    try {
        if (present(path) && fs::file_size(path) != 0)
            parse_json_file(read_file(path), path, kFormat, kFormatVersion);
    } catch (const Error &error) {
        throw Error("{}; only a baseline is replaced", error.what());
    }
}

void save_baseline(const Report &report, const fs::path &path) {
    StagedFile(path, format_json(as_json(report)) + "\n", kReadable).commit();
}

// At depth 1 or with pauses, the bandwidth says no more than the latency; and otherwise the
// latency is mostly the wait in the queue.
std::vector<Finding> compare(const Report &baseline, const Report &report,
                             const Tolerance &tolerance) {
    const double risk = kRisk / static_cast<double>(2 * report.results.size());
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < report.results.size(); i++) {
        const Result &before = baseline.results.at(i);
        const Result &now = report.results[i];
        const bool queued = now.item.depth * now.item.queue_pairs * report.method.threads > 1 &&
                            report.method.pause_us == 0;
        findings.push_back(judge(before, now, queued ? &Round::mib_per_second : &Round::median_us,
                                 risk, tolerance.usual));
        if (has_tails(before) && has_tails(now))
            findings.push_back(judge(before, now, &Round::p99_us, risk, tolerance.tail));
    }
    return findings;
}

Words path_changes(const Report &baseline, const Report &report) {
    Words changes;
    const auto note = [&](const char *what, const auto &before, const auto &now) {
        if (before != now)
            changes.push_back(fmt::format("the {} was {}, and is {}", what, before, now));
    };
    note("server", baseline.server, report.server);
    note("port", baseline.path.port, report.path.port);
    note("rate", baseline.path.rate, report.path.rate);
    note("MTU", baseline.path.mtu, report.path.mtu);
    if (baseline.method.route.type_of_service || baseline.method.route.service_level) {
        note("traffic class", baseline.path.traffic_class, report.path.traffic_class);
        note("service level", baseline.path.service_level, report.path.service_level);
    }
    return changes;
}

std::string format_findings(const std::vector<Finding> &findings) {
    std::vector<Words> rows{
        {"CASE", "FIGURE", "BASELINE", "NOW", "RATIO", "95% INTERVAL", "VERDICT"}};
    for (const Finding &finding : findings)
        rows.push_back({finding.name, finding.metric, fmt::format("{:.5g}", finding.before),
                        fmt::format("{:.5g}", finding.now),
                        fmt::format("{:.3f}", finding.ratio.value),
                        fmt::format("{:.3f} to {:.3f}", finding.ratio.low, finding.ratio.high),
                        kVerdicts.at(static_cast<std::size_t>(finding.verdict))});

    const auto losses = std::ranges::count(findings, Verdict::Loss, &Finding::verdict);
    const auto unsure = std::ranges::count(findings, Verdict::Unsure, &Finding::verdict);
    std::string summary = "No loss.";
    if (losses != 0) {
        summary = fmt::format("The link is slower in {} of {} figures.", losses, findings.size());
    } else if (unsure != 0) {
        summary =
            fmt::format("Cannot tell: the rounds scatter too much to rule a loss out in {} of {} "
                        "figures. More --rounds, here and in the baseline, would settle it.",
                        unsure, findings.size());
    }
    if (std::ranges::count(findings, std::string_view("p99_us"), &Finding::metric) == 0)
        summary += " No tail was compared: that takes 500 messages in each round of both runs.";
    return "\n" + format_table(rows) + "\n" + summary + "\n";
}

Json as_json(const std::vector<Finding> &findings) {
    Json rows = Json::array();
    for (const Finding &finding : findings)
        rows.push_back({{"case", finding.name},
                        {"figure", finding.metric},
                        {"baseline", finding.before},
                        {"now", finding.now},
                        {"ratio", finding.ratio.value},
                        {"low", finding.ratio.low},
                        {"high", finding.ratio.high},
                        {"verdict", kVerdicts.at(static_cast<std::size_t>(finding.verdict))}});
    return rows;
}

} // namespace strait::link
