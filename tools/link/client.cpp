// SPDX-License-Identifier: GPL-2.0
#include "link/client.hpp"

#include <nlohmann/json.hpp>
#include <sched.h>

#include <algorithm>

#include "common/output.hpp"
#include "link/baseline.hpp"

namespace strait::link {
namespace {

constexpr unsigned kBaselineRounds = 7;

void pin_to(unsigned cpu) {
    std::vector<cpu_set_t> set(kHighestCpu / CPU_SETSIZE + 1);
    const std::size_t bytes = set.size() * sizeof(cpu_set_t);
    CPU_SET_S(cpu, bytes, set.data());
    if (sched_setaffinity(0, bytes, set.data()) != 0)
        throw Error("there is no CPU {} that this process may use; see 'taskset -cp $$'", cpu);
}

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

// Rounds take turns, each on fresh queue pairs, so that a bad moment does not hit one case alone.
void measure(Report &report, const Peer &peer, unsigned rounds, bool with_table) {
    for (unsigned round = 1; round <= rounds; round++) {
        for (Result &result : report.results) {
            Connection connection(peer, result.item, report.method);
            if (report.path.port.empty()) {
                report.path = connection.path();
                print_text(with_table ? format_heading(report) : "");
            }
            result.is_inline = connection.is_inline();
            try {
                result.add_round(send_traffic(connection, report.method));
            } catch (const Error &error) {
                throw Error("{}: {}", result.item.name(), error.what());
            }
            if (with_table && round == rounds)
                print_text(format_row(result));
        }
    }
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
    if (report.method.cpu)
        pin_to(*report.method.cpu);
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
        findings = compare(*baseline, report, options.tolerance_percent / 100);
        json["check"] = as_json(findings);
    }
    if (options.json)
        print_json(json);
    else if (baseline)
        print_text(format_findings(findings));
    return std::ranges::count(findings, Verdict::Loss, &Finding::verdict) != 0 ? kLossStatus : 0;
}

} // namespace strait::link
