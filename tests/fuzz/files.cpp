// SPDX-License-Identifier: GPL-2.0
// The files that users write or paste, and what is then made of them.
#include "bench/analysis/csv.hpp"
#include "bench/analysis/formats.hpp"
#include "bench/analysis/rows.hpp"
#include "bench/plan.hpp"
#include "fuzz/targets.hpp"
#include "link/baseline.hpp"
#include "straitctl/config_edit.hpp"
#include "straitctl/history.hpp"
#include "straitctl/importers.hpp"
#include "straitctl/initiator_disks.hpp"
#include "straitctl/lun_counts.hpp"
#include "straitctl/ownership.hpp"
#include "straitctl/persistent.hpp"
#include "straitctl/saved_copy.hpp"

namespace strait::test {
namespace {

// What has been written must read back, and as the same.
void check_round_trip(const Config &config) {
    const std::string text = format_config(config, Secrets::Shown);
    try {
        require(format_config(parse_config(text, "again"), Secrets::Shown) == text);
    } catch (const Error &error) {
        throw std::logic_error(error.what() + ("\n" + text));
    }
}

void check_conversion(const Config &config) try {
    check_round_trip(parse_config(format_config(config, Secrets::Shown), "converted"));
} catch (const Error &error) {
    throw std::logic_error(error.what());
}

void fuzz_config(std::string_view input) {
    check_round_trip(parse_config(input, "input"));
    // An edit may give a text that is refused, but none that means something else.
    const std::string text = std::string(input) + "\n";
    const Config named =
        parse_config(with_item(text, {"groups", "fuzz"}, "iqn.2026-01.a.b"), "edited");
    require(named.hosts.initiators_of("fuzz").contains("iqn.2026-01.a.b"));
    parse_config(without_permissions(text, [](auto &&...) { return true; }), "edited");
}

void fuzz_scst(std::string_view input) {
    Words left_out;
    guess_import_format(input);
    check_conversion(parse_scst_conf(input, "input", left_out));
}

// Its second half is what it includes, whatever it asks for.
void fuzz_tgt(std::string_view input) {
    Words left_out;
    check_conversion(parse_targets_conf(
        input, "input", left_out, [&](const std::string &pattern, const std::string &) {
            return std::vector{std::pair{pattern, std::string(input.substr(input.size() / 2))}};
        }));
}

void fuzz_connections(std::string_view input) {
    const std::string text = format_persistent(parse_persistent(input, "input"));
    require(format_persistent(parse_persistent(text, "again")) == text);
}

void fuzz_saveconfig(std::string_view input) {
    Words left_out;
    const Config config = parse_saveconfig(input, "input", left_out);
    check_conversion(config);

    Changes changes;
    for (const auto &[key, object] : objects_of({}, config)) {
        if (key.size() % 2 == 0)
            changes.removed.insert(key);
        for (const auto &[name, value] : object.settings)
            changes.set[key].emplace_back(find_spec(*object.schema, name)->file, value);
    }
    with_changes(input, "input", config, changes);
}

// What straitctl keeps for itself, the page that it asks a disk for, and the kernel's counters.
void fuzz_notes(std::string_view input) {
    require(input.find(unit_designator(input)) != std::string::npos);
    for (const auto &[lun, counts] : parse_lun_counts(input))
        require(!counts.since(counts).latency_percentile(1));
    if (input.starts_with("straitctl")) {
        parse_managed(input, "input");
        return;
    }
    const std::string text = format_history(parse_history(input, "input"));
    require(format_history(parse_history(text, "again")) == text);
}

void fuzz_plan(std::string_view input) {
    const bench::Plan plan = bench::parse_plan(std::string(input), "input");
    require(plan.cases() != 0);
}

void fuzz_results(std::string_view input) {
    const bench::Results results = bench::parse_results(std::string(input), "input");
    require(bench::format_html(results).find("<script") == std::string::npos);
    bench::format_markdown(results);
    bench::choose_cases(results, {{"path", {"mlx4", "*-1"}}}, {"path"});
    bench::format_csv(results);
    bench::format_rows(results);
}

void fuzz_link(std::string_view input) {
    if (const auto request = link::decode_request(
            {reinterpret_cast<const std::uint8_t *>(input.data()), input.size()}))
        require(request->slots != 0 &&
                request->offset(UINT64_MAX) + request->size <= request->bytes());
    const link::Report baseline = link::parse_baseline(input, "input");
    link::format_findings(link::compare(baseline, baseline, {0.1, 0.5}));
}

} // namespace

std::map<std::string_view, FuzzTarget> fuzz_targets() {
    return {{"config", fuzz_config}, {"saveconfig", fuzz_saveconfig},   {"scst", fuzz_scst},
            {"tgt", fuzz_tgt},       {"connections", fuzz_connections}, {"notes", fuzz_notes},
            {"plan", fuzz_plan},     {"results", fuzz_results},         {"link", fuzz_link}};
}

} // namespace strait::test
