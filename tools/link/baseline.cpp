// SPDX-License-Identifier: GPL-2.0
#include "link/baseline.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>

namespace strait::link {
namespace {

constexpr double kRisk = 0.01;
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
    return method;
}

Result read_result(const Json &json) {
    Result result{{parse_operation(json.at("operation")),
                   read_number(json, "size", 1U, kLargestMessage),
                   read_number(json, "depth", 1U, kDeepestQueue),
                   read_number(json, "queue_pairs", 1U, kMostQueuePairs)}};
    for (const Json &round : json.at("rounds"))
        result.rounds.push_back({read_number(round, "mib_per_second", 1e-12, 1e12),
                                 read_number(round, "median_us", 1e-12, 1e12)});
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
    Verdict verdict = Verdict::Fine;
    if (loss > (bandwidth ? -std::log1p(-tolerance) : std::log1p(tolerance)))
        verdict = loss > change.margin(risk) ? Verdict::Loss : Verdict::Unsure;
    return {now.item.name(),    bandwidth ? "mib_per_second" : "median_us",
            std::exp(means[0]), std::exp(means[1]),
            change.ratio(),     verdict};
}

} // namespace

Report parse_baseline(std::string_view text, const std::string &file) {
    const Json json = parse_json_file(text, file, kFormat, kFormatVersion);
    try {
        const Json &path = json.at("path");
        Report baseline{json.at("server"),
                        {path.at("port"), path.at("transport"), path.at("rate"), path.at("mtu")},
                        read_method(json.at("method"))};
        const Json &results = json.at("results");
        if (results.empty() || results.size() > kMostCases)
            throw Error("it needs from 1 to {} results", kMostCases);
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
std::vector<Finding> compare(const Report &baseline, const Report &report, double tolerance) {
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < report.results.size(); i++) {
        const Result &now = report.results[i];
        const bool queued =
            now.item.depth * now.item.queue_pairs > 1 && report.method.pause_us == 0;
        findings.push_back(judge(baseline.results.at(i), now,
                                 queued ? &Round::mib_per_second : &Round::median_us,
                                 kRisk / static_cast<double>(report.results.size()), tolerance));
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
    if (losses != 0)
        summary = fmt::format("The link is slower in {} of {} cases.", losses, findings.size());
    else if (unsure != 0)
        summary = "No loss beyond the noise. More --rounds would settle the unsure cases.";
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
