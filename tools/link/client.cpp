// SPDX-License-Identifier: GPL-2.0
#include "link/client.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "common/machine.hpp"
#include "common/output.hpp"
#include "common/rdma.hpp"
#include "link/baseline.hpp"
#include "link/threads.hpp"

namespace strait::link {
namespace {

constexpr unsigned kBaselineRounds = 7;

unsigned count_rounds(const ClientOptions &options, const std::optional<Report> &baseline) {
    const bool compared = baseline || !options.save.empty();
    if (options.rounds != 0 && options.rounds < kLeastRounds && compared)
        throw Error("telling a loss from noise takes --rounds of {} or more", kLeastRounds);
    if (options.rounds != 0)
        return options.rounds;
    if (baseline)
        return static_cast<unsigned>(baseline->results.front().rounds.size());
    return compared ? kBaselineRounds : 1;
}

// Of cases that run at once.
void measure_round(std::span<Result> results, Report &report, const Peer &peer, bool with_table) {
    std::deque<Connection> connections;
    for (Result &result : results) {
        for (unsigned thread = 0; thread < report.method.threads; thread++)
            connections.emplace_back(peer, result.item, report.method);
        result.is_inline = connections.back().is_inline();
    }
    if (report.path.port.empty()) {
        report.path = connections.front().path();
        print_text(with_table ? format_heading(report) : "");
    }
    try {
        const std::vector<Timings> timings = send_at_once(connections, report.method);
        for (std::size_t i = 0; i < results.size(); i++)
            results[i].add_round(timings[i]);
    } catch (const Error &error) {
        throw Error("{}: {}", results.front().item.name(), error.what());
    }
}

// Rounds take turns, each on fresh queue pairs, so that a bad moment does not hit one case alone.
void measure(Report &report, const Peer &peer, unsigned rounds, bool with_table) {
    auto before = read_port_counters(Machine().adapters());
    const std::size_t together = report.method.directions();
    for (unsigned round = 1; round <= rounds; round++) {
        for (std::size_t first = 0; first < report.results.size(); first += together) {
            const auto results = std::span(report.results).subspan(first, together);
            measure_round(results, report, peer, with_table);
            for (const Result &result : results)
                print_text(with_table && round == rounds ? format_row(result) : "");
        }
    }
    for (const auto &[name, count] : read_port_counters(Machine().adapters()))
        if (name.starts_with(report.path.port + "/") && counts_trouble(name) &&
            count > before[name])
            report.errors[fs::path(name).filename()] = count - before[name];
    print_text(with_table ? format_errors(report) : "");
    if (report.method.inline_sends && std::ranges::none_of(report.results, &Result::is_inline))
        remark("no message went inline: that takes a WRITE or SEND small enough for the adapter");
}

} // namespace

int run_client(const ClientOptions &options) {
    std::optional<Report> baseline;
    std::vector<Case> cases;
    if (options.check.empty()) {
        cases = list_cases(options.sweep, options.method);
    } else {
        baseline = parse_baseline(read_file(options.check), options.check);
        std::ranges::transform(baseline->results, std::back_inserter(cases), &Result::item);
    }
    const unsigned rounds = count_rounds(options, baseline);
    if (!options.save.empty())
        check_saveable(options.save);
    const auto endpoint = parse_endpoint(options.host, options.port, true);
    if (!endpoint)
        throw Error("'{}' is no address or known host", printable(options.host));

    Report report{endpoint->name(), {}, baseline ? baseline->method : options.method};
    if (options.method.cpu)
        report.method.cpu = options.method.cpu;
    if (!options.method.route.source.empty())
        report.method.route.source = options.method.route.source;
    if (std::string &source = report.method.route.source; !source.empty()) {
        const auto local = parse_endpoint(source, 1, true);
        if (!local)
            throw Error("the source '{}' is no address or known host", printable(source));
        source = local->address;
    }
    // The last of them first, so that a CPU that is missing shows before anything is sent.
    for (unsigned thread = report.method.threads * report.method.directions();
         report.method.cpu && thread-- > 0;)
        pin_to(*report.method.cpu + thread);
    report.clock_overhead_ns = clock_overhead();
    for (const Case &item : cases)
        report.results.push_back({item});
    measure(report, {*endpoint, std::chrono::seconds(options.timeout)}, rounds, !options.json);
    if (!options.save.empty())
        save_baseline(report, options.save);

    Json json = as_json(report);
    std::vector<Finding> findings;
    if (baseline) {
        for (const std::string &change : path_changes(*baseline, report))
            remark(change);
        findings = compare(*baseline, report,
                           {options.tolerance_percent / 100, options.tail_tolerance_percent / 100});
        json["check"] = as_json(findings);
    }
    if (options.json)
        print_json(json);
    else if (baseline)
        print_text(format_findings(findings));
    return std::ranges::count(findings, Verdict::Loss, &Finding::verdict) != 0 ? kLossStatus : 0;
}

} // namespace strait::link
