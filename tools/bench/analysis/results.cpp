// SPDX-License-Identifier: GPL-2.0
#include "bench/results.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "bench/analysis/rows.hpp"

namespace strait::bench {
namespace {

constexpr const char *kFormat = "strait-bench";
constexpr int kVersion = 1;
constexpr std::size_t kLargestResults = std::size_t{256} << 20U;

// Each type lists its fields once, for both directions.
void fields(auto &visit, std::type_identity<HostFacts> /*type*/, auto &facts) {
    visit("system", facts.system);
    visit("ports", facts.ports);
}

void fields(auto &visit, std::type_identity<ThreadUsage> /*type*/, auto &thread) {
    visit("name", thread.name);
    visit("cpu", thread.cpu);
    visit("percent", thread.percent);
}

void fields(auto &visit, std::type_identity<Vector> /*type*/, auto &vector) {
    visit("name", vector.name);
    visit("affinity", vector.affinity);
    visit("per_second", vector.per_second);
}

void fields(auto &visit, std::type_identity<Usage> /*type*/, auto &usage) {
    visit("core_percent", usage.core_percent);
    visit("threads", usage.threads);
    visit("interrupts", usage.interrupts);
    visit("cpu_us_per_io", usage.cpu_us_per_io);
    visit("context_switches_per_second", usage.context_switches_per_second);
    visit("counters", usage.counters);
    visit("profile", usage.profile);
}

void fields(auto &visit, std::type_identity<Instructions> /*type*/, auto &cost) {
    visit("total", cost.total);
    visit("owners", cost.owners);
    visit("soft_nic", cost.soft_nic);
    visit("events", cost.events);
    visit("functions", cost.functions);
}

void fields(auto &visit, std::type_identity<Run> /*type*/, auto &run) {
    visit("name", run.name);
    visit("factors", run.factors);
    visit("disk", run.disk);
    visit("iops", run.iops);
    visit("kib_per_second", run.kib_per_second);
    visit("milliseconds", run.milliseconds);
    visit("latency_us", run.latency_us);
    visit("steady", run.steady);
    visit("hosts", run.hosts);
    visit("instructions", run.instructions);
}

void fields(auto &visit, std::type_identity<Failure> /*type*/, auto &failure) {
    visit("name", failure.name);
    visit("error", failure.error);
}

void fields(auto &visit, std::type_identity<Boot> /*type*/, auto &boot) {
    visit("label", boot.label);
    visit("started", boot.started);
    visit("complete", boot.complete);
    visit("hosts", boot.hosts);
    visit("ceilings", boot.ceilings);
    visit("runs", boot.runs);
    visit("failures", boot.failures);
}

void fields(auto &visit, std::type_identity<Results> /*type*/, auto &results) {
    visit("title", results.title);
    visit("plan", results.plan);
    visit("boots", results.boots);
}

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

template <typename T> Json encode(const T &value) {
    Json json = Json::object();
    if constexpr (Scalar<T>) {
        json = value;
    } else if constexpr (requires { value.has_value(); }) {
        json = value ? encode(*value) : Json();
    } else if constexpr (requires { typename T::mapped_type; }) {
        for (const auto &[key, item] : value)
            json[key] = encode(item);
    } else if constexpr (std::ranges::range<T>) {
        json = Json::array();
        for (const auto &item : value)
            json.push_back(encode(item));
    } else {
        auto visit = [&](const char *key, const auto &field) { json[key] = encode(field); };
        fields(visit, std::type_identity<T>(), value);
    }
    return json;
}

void expect(bool holds, std::string_view name, const char *type) {
    if (!holds)
        throw Error("'{}' must be {}", printable(name), type);
}

// A field that is missing keeps its default, and one that is unknown is ignored.
template <typename T> void decode(const Json &json, std::string_view name, T &value) {
    if constexpr (std::is_same_v<T, std::string>) {
        expect(json.is_string(), name, "text");
        json.get_to(value);
    } else if constexpr (std::is_same_v<T, bool>) {
        expect(json.is_boolean(), name, "true or false");
        json.get_to(value);
    } else if constexpr (Scalar<T>) {
        expect(json.is_number() && json >= 0 && json <= std::numeric_limits<T>::max(), name,
               "a number, and not negative");
        json.get_to(value);
    } else if constexpr (requires { value.has_value(); }) {
        if (!json.is_null())
            decode(json, name, value.emplace());
    } else if constexpr (requires { typename T::mapped_type; }) {
        expect(json.is_object(), name, "an object");
        for (const auto &[key, item] : json.items())
            decode(item, key, value[key]);
    } else if constexpr (std::ranges::range<T>) {
        expect(json.is_array(), name, "a list");
        for (const Json &item : json)
            decode(item, name, value.emplace_back());
    } else {
        expect(json.is_object(), name, "an object");
        auto visit = [&](const char *key, auto &field) {
            if (json.contains(key))
                decode(json[key], key, field);
        };
        fields(visit, std::type_identity<T>(), value);
    }
}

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

} // namespace

const std::vector<Metric> &metrics() {
    static const std::vector<Metric> all{
        {"instructions", "Instructions for each I/O", false,
         [](const Run &run) { return positive(run.instructions ? run.instructions->total : 0); }},
        {"iops", "IOPS", true, [](const Run &run) { return positive(run.iops); }},
        {"bandwidth", "MiB/s", true,
         [](const Run &run) { return positive(run.kib_per_second / 1024); }},
        {"latency", "Mean latency (us)", false,
         [](const Run &run) { return latency(run, "mean"); }},
        {"latency-p99", "99% latency (us)", false,
         [](const Run &run) { return latency(run, "p99"); }},
        {"target-cpu", "Target CPU for each I/O (us)", false,
         [](const Run &run) { return cpu_of(run, "target"); }},
        {"initiator-cpu", "Initiator CPU for each I/O (us)", false,
         [](const Run &run) { return cpu_of(run, "initiator"); }}};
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

Results parse_results(const std::string &text, const std::string &file) {
    const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
    if (first == std::string::npos || text[first] != '{')
        return parse_rows(text, file);

    const Json json = parse_json_file(text, file, kFormat, kVersion);
    Results results;
    try {
        decode(json, "the file", results);
    } catch (const Error &error) {
        throw Error("{}: {}", file, error.what());
    }
    return results;
}

Results load_results(const fs::path &path) {
    return parse_results(read_file(path, kLargestResults), path);
}

void save_results(const Results &results, const fs::path &path) {
    Json json{{"format", kFormat}, {"version", kVersion}};
    json.update(encode(results));
    const std::string text = format_json(json) + "\n";
    if (text.size() > kLargestResults)
        throw Error("{} would grow beyond {} MiB, which is the limit", path.string(),
                    kLargestResults >> 20U);
    StagedFile(path, text, kReadable).commit();
}

void to_json(Json &json, const HostFacts &facts) {
    json = encode(facts);
}

void from_json(const Json &json, HostFacts &facts) {
    decode(json, "facts", facts);
}

void to_json(Json &json, const Usage &usage) {
    json = encode(usage);
}

void from_json(const Json &json, Usage &usage) {
    decode(json, "usage", usage);
}

} // namespace strait::bench
