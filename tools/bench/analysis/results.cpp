// SPDX-License-Identifier: GPL-2.0
#include "bench/results.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "bench/analysis/csv.hpp"
#include "bench/analysis/fio_output.hpp"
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
    visit("builds", facts.builds);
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
    visit("interrupts_per_io", usage.interrupts_per_io);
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
    visit("port", run.port);
    visit("ios", run.ios);
    visit("iops", run.iops);
    visit("kib_per_second", run.kib_per_second);
    visit("milliseconds", run.milliseconds);
    visit("latency_us", run.latency_us);
    visit("steady", run.steady);
    visit("hosts", run.hosts);
    visit("instructions", run.instructions);
    visit("served", run.served);
    visit("queue_depth", run.queue_depth);
    visit("notes", run.notes);
}

void fields(auto &visit, std::type_identity<Failure> /*type*/, auto &failure) {
    visit("name", failure.name);
    visit("error", failure.error);
    visit("factors", failure.factors);
    visit("retried", failure.retried);
}

void fields(auto &visit, std::type_identity<Boot> /*type*/, auto &boot) {
    visit("label", boot.label);
    visit("started", boot.started);
    visit("complete", boot.complete);
    visit("retry", boot.retry);
    visit("hosts", boot.hosts);
    visit("ceilings", boot.ceilings);
    visit("runs", boot.runs);
    visit("failures", boot.failures);
}

void fields(auto &visit, std::type_identity<Question> /*type*/, auto &question) {
    visit("a", question.a);
    visit("b", question.b);
    visit("metrics", question.metrics);
    visit("smallest_change", question.smallest_change);
}

void fields(auto &visit, std::type_identity<Results> /*type*/, auto &results) {
    visit("title", results.title);
    visit("plan", results.plan);
    visit("questions", results.questions);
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

// The first release noted only a failure's name: "TARGET PATTERN SIZE KEY=VALUE...".
Facts factors_in(const std::string &name) {
    const Words words = split(name, ' ');
    if (words.size() < 4)
        return {};
    Facts factors{{"target", words[0]},  {"pattern", words[1]}, {"block_size", words[2]},
                  {"backstore", "null"}, {"sessions", "1"},     {"jobs", "1"}};
    if (words[0].starts_with("strait"))
        factors.insert({{"preset", "balanced"}, {"express", "true"}});
    for (const std::string &word : words)
        if (const auto value = between(word, "=", " "))
            factors[word.substr(0, word.find('='))] = *value;
    return factors;
}

Results parse_own(const std::string &text, const std::string &file) {
    const Json json = parse_json_file(text, file, kFormat, kVersion);
    Results results;
    try {
        decode(json, "the file", results);
    } catch (const Error &error) {
        throw Error("{}: {}", file, error.what());
    }
    for (Boot &boot : results.boots)
        for (Failure &failure : boot.failures)
            if (failure.factors.empty())
                failure.factors = factors_in(failure.name);
    return results;
}

Results parse_any(const std::string &text, const std::string &file) {
    if (text.find('\0') != std::string::npos)
        throw Error("{} is not text in UTF-8", file);
    if (is_fio_json(text))
        return parse_fio_results(text, file);
    if (const std::size_t first = text.find_first_not_of(" \t\r\n\xef\xbb\xbf");
        first != std::string::npos && text[first] == '{')
        return parse_own(text, file);
    return is_own_csv(text) ? parse_csv(text, file) : parse_rows(text, file);
}

// Boots that have only their file's name for a label get the folder's.
Results load_folder(const fs::path &folder) {
    Results all{fs::canonical(folder).filename(), "", {}, {}, folder};
    for (const std::string &name : list_names(folder)) {
        if (name.starts_with('.') || fs::is_directory(folder / name))
            continue;
        for (Boot &boot :
             parse_any(read_file(folder / name, kLargestResults), folder / name).boots) {
            if (boot.label == fs::path(name).stem())
                boot.label = all.title;
            all.boots.push_back(std::move(boot));
        }
    }
    if (all.boots.empty())
        throw Error("the folder {} has no results", folder.string());
    return all;
}

} // namespace

void Usage::add_threads(const std::vector<ThreadUsage> &more) {
    constexpr std::size_t kMostThreads = 24;
    std::ranges::copy(more, std::back_inserter(threads));
    std::ranges::stable_sort(threads, std::greater(), &ThreadUsage::percent);
    threads.resize(std::min(threads.size(), std::max(kMostThreads, core_percent.size())));
}

Results parse_results(const std::string &text, const std::string &file) {
    Results results = parse_any(text, file);
    results.file = file;
    return results;
}

Results load_results(const fs::path &path) {
    if (std::error_code ignored; fs::is_directory(path, ignored))
        return load_folder(path);
    return parse_results(read_file(path, kLargestResults), path);
}

Results load_all(const Words &files) {
    if (files.size() == 1)
        return load_results(files.front());
    std::vector<Results> each;
    std::map<std::string, std::set<std::size_t>> owners;
    for (const std::string &file : files) {
        for (const Boot &boot : each.emplace_back(load_results(file)).boots)
            owners[boot.label].insert(each.size());
    }

    Results all;
    Words titles;
    for (Results &one : each) {
        titles.push_back(one.title);
        for (Boot &boot : one.boots) {
            if (owners[boot.label].size() > 1)
                boot.label = fmt::format("{} ({})", boot.label, one.file);
            all.boots.push_back(std::move(boot));
        }
    }
    titles.erase(std::ranges::unique(titles).begin(), titles.end());
    all.title = join(titles, "; ");
    all.file = join(files);
    return all;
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
