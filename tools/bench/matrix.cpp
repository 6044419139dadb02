// SPDX-License-Identifier: GPL-2.0
#include "bench/matrix.hpp"

#include <algorithm>
#include <functional>

#include "bench/analysis/fields.hpp"
#include "common/names.hpp"

namespace strait::bench {
namespace {

constexpr std::size_t kMostCases = 2000;

struct Case {
    Setup setup;
    Load load;
};

// A key with its values, and what to do with one of them.
struct Factor {
    TomlValue values;
    std::function<void(const TomlValue &value, Case &item)> take;
};

// It becomes a part of a path, of a module's arguments or of a job file.
std::string read_key(const TomlValue &value) {
    std::string key = lower(value.name());
    std::ranges::replace(key, '-', '_');
    if (key.empty() ||
        key.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
        throw Error("{}: '{}' is no name of letters, digits and '_'", value.where(),
                    printable(value.name()));
    return key;
}

std::string read_word(const TomlValue &value) {
    constexpr const char *kAccepted = "a whole number, true, false, or one word in quotes";
    if (value.node().is_boolean())
        return value.flag() ? "1" : "0";
    std::string word = value.node().is_integer()
                           ? std::to_string(value.number(INT64_MIN, INT64_MAX))
                           : value.text(kAccepted);
    if (word.empty() || word.find_first_of(" \"#;$") != std::string::npos ||
        printable(word) != word)
        value.refuse(kAccepted);
    return word;
}

void read_factor(const TomlValue &value, const Plan &plan, Case &item) {
    const std::string &key = value.name();
    Words choices;
    if (key == "target") {
        std::ranges::transform(target_kinds(), std::back_inserter(choices), &TargetKind::name);
        for (const auto &[name, disk] : plan.existing)
            choices.push_back(name);
        item.setup.target = read_choice(value, choices);
    } else if (key == "port") {
        item.setup.port = value.text();
        if (split(item.setup.port, '/').size() != 2 && !parse_endpoint(item.setup.port, 1))
            value.refuse(R"(a port of the target like "mlx5_0/1", or its IP address)");
    } else if (key == "backstore") {
        for (const auto &[name, store] : plan.backstores)
            choices.push_back(name);
        item.setup.backstore = read_choice(value, choices);
    } else if (key == "sessions") {
        item.setup.sessions = read_count(value, 1, 64);
    } else if (key == "initiators") {
        item.setup.initiators = read_count(value, 1, static_cast<unsigned>(plan.initiators.size()));
    } else if (key == "channels") {
        item.setup.channels = read_count(value, 0, 256);
    } else if (key == "preset") {
        item.setup.preset = read_choice(value, {"balanced", "latency", "throughput"});
    } else if (key == "express") {
        item.setup.express = value.flag();
    } else if (key == "pattern") {
        item.load.pattern =
            read_choice(value, {"randread", "randwrite", "randrw", "read", "write", "rw"});
    } else if (key == "block_size") {
        item.load.block_size = value.size();
        if (item.load.block_size % 512 != 0 || item.load.block_size > 16 * kMiB)
            value.refuse(R"(a multiple of 512 up to "16M")");
    } else if (key == "depth") {
        item.load.depth = read_count(value, 1, 4096);
    } else {
        item.load.jobs = read_count(value, 1, 1024);
    }
}

void add_parameter_factors(const TomlValue &modules, Parameters Setup::*side,
                           std::vector<Factor> &factors) {
    for (const TomlValue &module : modules.entries())
        for (const TomlValue &values : module.entries())
            factors.push_back(
                {values, [side, name = read_key(module)](const TomlValue &value, Case &item) {
                     (item.setup.*side)[name][read_key(value)] = read_word(value);
                 }});
}

std::vector<Factor> list_factors(const TomlValue &matrix, const Plan &plan) {
    Words keys = kFactors;
    keys.emplace_back("initiators");
    std::vector<Factor> factors;
    for (const std::string &key : keys)
        if (const auto values = matrix.find(key))
            factors.push_back({*values, [&plan](const TomlValue &value, Case &item) {
                                   read_factor(value, plan, item);
                               }});
    keys.insert(keys.end(), {"parameter", "initiator_parameter", "fio"});
    matrix.allow_only(keys);

    if (const auto modules = matrix.find("parameter"))
        add_parameter_factors(*modules, &Setup::parameters, factors);
    if (const auto modules = matrix.find("initiator_parameter"))
        add_parameter_factors(*modules, &Setup::initiator_parameters, factors);
    if (const auto options = matrix.find("fio"))
        for (const TomlValue &values : options->entries())
            factors.push_back({values, [](const TomlValue &value, Case &item) {
                                   read_fio_option(value, item.load.fio);
                               }});
    return factors;
}

// Cases that differ only in what means nothing to their target are one case.
void add_case(const Case &item, const TomlValue &matrix, Plan &plan) {
    const Setup setup = item.setup.essential();
    if (plan.initiators.empty() && setup.kind().fabric != Fabric::Local)
        throw Error("{}: {} needs an initiator", matrix.where(), printable(setup.target));
    if (const Backstore &store = plan.disk_of(setup); item.load.writes() && !store.writable)
        throw Error("{}: {} would destroy the data on {}; if that is meant, say 'overwrite = true' "
                    "for '{}'",
                    matrix.where(), item.load.pattern,
                    store.serial.empty() ? store.path : "the disk " + store.serial,
                    printable(store.name));

    auto group = std::ranges::find(plan.groups, setup, &Group::setup);
    if (group == plan.groups.end())
        group = plan.groups.insert(group, {setup, {}});
    if (std::ranges::count(group->loads, item.load) == 0)
        group->loads.push_back(item.load);
}

} // namespace

unsigned read_count(const TomlValue &value, unsigned lowest, unsigned highest) {
    return static_cast<unsigned>(value.number(lowest, highest));
}

std::string read_choice(const TomlValue &value, const Words &choices) {
    const auto plain = [](std::string text) {
        std::ranges::replace(text, '_', '-');
        return lower(text);
    };
    const std::string accepted = "one of " + join(choices);
    const std::string given = value.text(accepted);
    auto found = std::ranges::find(choices, given);
    if (found == choices.end())
        found = std::ranges::find(choices, plain(given), plain);
    if (found == choices.end())
        value.refuse(accepted);
    return *found;
}

void read_fio_option(const TomlValue &value, Facts &options) {
    static const std::vector<std::pair<const char *, const char *>> refused{
        {"rw readwrite bs bs_* bssplit bsrange blocksize* iodepth numjobs ioengine",
         "the plan has a key of its own for that"},
        {"runtime timeout time_based ramp_time io_size io_limit number_ios loops ss* steadystate*",
         "the plan has its own lengths"},
        {"filename* directory opendir nrfiles size filesize offset* allow_* read_iolog* replay_* "
         "*trim* zone* create_* unlink* pre_read overwrite verify* do_verify exec_*",
         "fio may touch only the disk under test, and only as the pattern says"},
        {"direct buffered name thread stonewall new_group wait_for* group_reporting unified_* "
         "*percentile* disable_* gtod_reduce stats *_on_error ignore_error",
         "the figures would be wrong"}};
    const std::string option = read_key(value);
    for (const auto &[patterns, reason] : refused)
        if (fits_any(option, patterns))
            throw Error("{}: fio's {} cannot be set: {}", value.where(), option, reason);
    options[option] = read_word(value);
}

void read_matrix(const TomlValue &matrix, Plan &plan) {
    const std::vector<Factor> factors = list_factors(matrix, plan);
    static_cast<void>(matrix.require("target"));

    std::vector<Case> cases(1);
    for (const auto &[factor, take] : factors) {
        const std::vector<TomlValue> values = factor.list();
        if (values.empty())
            throw Error("{}: {} is an empty list", factor.where(), factor.name());
        if (plan.cases() + cases.size() * values.size() > kMostCases)
            throw Error("{}: a plan can have at most {} cases", factor.where(), kMostCases);
        std::vector<Case> product;
        for (const Case &item : cases)
            for (const TomlValue &value : values)
                take(value, product.emplace_back(item));
        cases = std::move(product);
    }
    for (const Case &item : cases)
        add_case(item, matrix, plan);
}

} // namespace strait::bench
