// SPDX-License-Identifier: GPL-2.0
#include "bench/plan.hpp"

#include <algorithm>

#include "common/names.hpp"
#include "common/toml.hpp"

namespace strait::bench {
namespace {

constexpr std::int64_t kPlanVersion = 1;
constexpr std::size_t kMostCases = 2000;
constexpr std::size_t kMostInitiators = 32;
constexpr unsigned kDay = 86400;

const std::vector<TargetKind> kTargets{
    {"strait-srp", Fabric::Srp, "strait_srp"},  {"strait-iser", Fabric::Iser, "strait_iser"},
    {"ib_srpt", Fabric::Srp, "ib_srpt"},        {"ib_isert", Fabric::Iser, "ib_isert"},
    {"nvmet-rdma", Fabric::Nvme, "nvmet_rdma"}, {"tgt-iser", Fabric::Iser, ""}};

struct Case {
    Setup setup;
    Load load;
};

unsigned read_count(const TomlValue &value, unsigned lowest, unsigned highest) {
    return static_cast<unsigned>(value.number(lowest, highest));
}

// In any case, and with "_" or "-".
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

// The kernel takes paths in lists that commas and newlines separate.
std::string read_path(const TomlValue &value) {
    std::string path = value.text();
    if (!path.starts_with('/') || path.find(',') != std::string::npos || printable(path) != path)
        value.refuse("an absolute path without a comma or a control character");
    return path;
}

Words ssh_command(const TomlValue &host, const Words &agent) {
    const std::string name = host.text();
    if (name.empty() || name.starts_with('-') || name.find(' ') != std::string::npos ||
        printable(name) != name)
        host.refuse(R"("local", or a host's name for ssh, such as "root@storage1")");
    Words quoted;
    std::ranges::transform(agent, std::back_inserter(quoted), shell_word);
    return {"ssh",
            "-T",
            "-oBatchMode=yes",
            "-oConnectTimeout=15",
            "-oServerAliveInterval=5",
            "-oServerAliveCountMax=6",
            "--",
            name,
            join(quoted, " ")};
}

HostPlan read_host(const TomlValue &table, const std::string &role) {
    const auto host = table.find("host");
    const auto command = table.find("command");
    const auto program = table.find("program");
    const auto sudo = table.find("sudo");
    if (host.has_value() == command.has_value() || (command && (program || sudo)))
        throw Error("{}: the {} needs a host, or else a command alone", table.where(), role);

    HostPlan plan{role, host ? host->text() : "", {}};
    if (command) {
        for (const TomlValue &word : command->list())
            plan.command.push_back(word.text("a list of words"));
        if (plan.command.empty())
            command->refuse("a program and its arguments");
        return plan;
    }

    const bool local = lower(plan.name) == "local";
    plan.command = {local ? fs::read_symlink("/proc/self/exe").string() : "strait-bench", "agent"};
    if (program)
        plan.command.front() = program->text();
    if (sudo && sudo->flag())
        plan.command.insert(plan.command.begin(), {"sudo", "-n", "--"});
    if (!local)
        plan.command = ssh_command(*host, plan.command);
    return plan;
}

void read_hosts(const TomlValue &file, Plan &plan) {
    const TomlValue target = file.require("target");
    target.allow_only({"host", "command", "program", "sudo", "counter"});
    plan.target = read_host(target, "target");
    if (const auto counter = target.find("counter"))
        plan.counter = read_path(*counter);

    const TomlValue initiators = file.require("initiator");
    for (const TomlValue &table : initiators.list()) {
        const std::size_t number = plan.initiators.size() + 1;
        table.allow_only({"host", "command", "program", "sudo"});
        plan.initiators.push_back(
            read_host(table, number == 1 ? "initiator" : fmt::format("initiator{}", number)));
    }
    if (plan.initiators.empty() || plan.initiators.size() > kMostInitiators)
        initiators.refuse(fmt::format("from 1 to {} tables", kMostInitiators));
}

void read_disk(const TomlValue &table, Plan &plan) {
    const auto device = table.find("device");
    const auto folder = table.find("folder");
    // A plan may call a disk of its own "ramdisk" or "volume".
    const bool built_in = table.name() == "null" || table.name() == "ram" ||
                          (plan.backstores.contains(table.name()) && !device && !folder);
    if (built_in)
        table.allow_only({"size"});
    else if (device)
        table.allow_only({"device", "overwrite"});
    else
        table.allow_only({"device", "folder", "size"});

    Backstore &store = plan.backstores[table.name()];
    if (device) {
        const auto overwrite = table.find("overwrite");
        store = {table.name(), "device", read_path(*device), 0, overwrite && overwrite->flag()};
    } else if (folder) {
        store = {table.name(), "file", read_path(*folder), 1024 * kMiB};
    } else if (!built_in) {
        throw Error("{}: the disk '{}' needs a device, or a folder for a file of its own",
                    table.where(), printable(table.name()));
    }
    if (const auto size = table.find("size")) {
        store.size = size->size();
        if (store.size % kMiB != 0 || store.size < 16 * kMiB)
            size->refuse(R"(whole MiB, and at least "16M")");
    }
}

void read_factor(const TomlValue &value, const Plan &plan, Case &item) {
    const std::string &key = value.name();
    Words choices;
    if (key == "target") {
        std::ranges::transform(kTargets, std::back_inserter(choices), &TargetKind::name);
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

// Cases that differ only in what means nothing to their target are one case.
void add_case(Case item, const TomlValue &matrix, Plan &plan) {
    const TargetKind &kind = find_target(item.setup.target);
    if (kind.fabric == Fabric::Iser)
        item.setup.channels = 0;
    if (!kind.is_strait()) {
        item.setup.preset = Setup().preset;
        item.setup.express = true;
    }
    if (const Backstore &store = plan.backstores.at(item.setup.backstore);
        item.load.writes() && !store.writable)
        throw Error("{}: {} would destroy the data on {}; if that is meant, say 'overwrite = true' "
                    "for the disk '{}'",
                    matrix.where(), item.load.pattern, store.path, printable(store.name));

    auto group = std::ranges::find(plan.groups, item.setup, &Group::setup);
    if (group == plan.groups.end())
        group = plan.groups.insert(group, {item.setup, {}});
    if (std::ranges::count(group->loads, item.load) == 0)
        group->loads.push_back(item.load);
}

void read_matrix(const TomlValue &matrix, Plan &plan) {
    matrix.allow_only(kFactors);
    static_cast<void>(matrix.require("target"));

    std::vector<Case> cases(1);
    for (const std::string &key : kFactors) {
        const auto factor = matrix.find(key);
        if (!factor)
            continue;
        const std::vector<TomlValue> values = factor->list();
        if (values.empty())
            throw Error("{}: {} is an empty list", factor->where(), key);
        if (plan.cases() + cases.size() * values.size() > kMostCases)
            throw Error("{}: a plan can have at most {} cases", factor->where(), kMostCases);
        std::vector<Case> product;
        for (const Case &item : cases)
            for (const TomlValue &value : values)
                read_factor(value, plan, product.emplace_back(item));
        cases = std::move(product);
    }
    for (const Case &item : cases)
        add_case(item, matrix, plan);
}

void read_run(const TomlValue &table, Plan &plan) {
    table.allow_only({"boots", "repeats", "seconds", "ios", "warm_up_seconds", "warm_up_ios",
                      "steady_seconds", "engine", "profile", "link", "timeout", "boot_timeout",
                      "first_port"});
    const auto count = [&](const char *key, unsigned &into, unsigned lowest, unsigned highest) {
        if (const auto value = table.find(key))
            into = read_count(*value, lowest, highest);
    };
    count("boots", plan.boots, 1, 1000);
    count("repeats", plan.repeats, 1, 1000);
    count("seconds", plan.length.seconds, 1, kDay);
    count("ios", plan.length.ios, 1, INT32_MAX);
    count("warm_up_seconds", plan.warm_up.seconds, 0, kDay);
    count("warm_up_ios", plan.warm_up.ios, 1, INT32_MAX);
    count("steady_seconds", plan.steady_seconds, 0, kDay);
    // A slope takes two of fio's samples.
    if (plan.steady_seconds == 1)
        plan.steady_seconds = 2;
    count("timeout", plan.timeout, 1, kDay);
    count("boot_timeout", plan.boot_timeout, 1, kDay);
    count("first_port", plan.first_port, 1024, 65000);
    for (const std::string prefix : {"", "warm_up_"})
        if (table.find(prefix + "seconds") && table.find(prefix + "ios"))
            throw Error("{0}: give either {1}seconds or {1}ios", table.where(), prefix);

    if (const auto engine = table.find("engine"))
        plan.engine = read_choice(*engine, {"libaio", "io_uring"});
    if (const auto profile = table.find("profile"))
        plan.profile = profile->flag();
    if (const auto link = table.find("link"))
        plan.link = link->flag();
}

} // namespace

const TargetKind &find_target(std::string_view name) {
    const auto found = std::ranges::find(kTargets, name, &TargetKind::name);
    if (found == kTargets.end())
        throw Error("there is no target '{}'", printable(name));
    return *found;
}

Facts case_factors(const Setup &setup, const Load &load) {
    Facts factors{{"target", setup.target},
                  {"backstore", setup.backstore},
                  {"sessions", std::to_string(setup.sessions)},
                  {"pattern", load.pattern},
                  {"block_size", format_size(load.block_size)},
                  {"depth", std::to_string(load.depth)},
                  {"jobs", std::to_string(load.jobs)}};
    if (!setup.port.empty())
        factors["port"] = setup.port;
    if (setup.channels != 0)
        factors["channels"] = std::to_string(setup.channels);
    if (find_target(setup.target).is_strait()) {
        factors["preset"] = setup.preset;
        factors["express"] = setup.express ? "true" : "false";
    }
    return factors;
}

std::string case_name(const Setup &setup, const Load &load) {
    std::string name = fmt::format("{} {} {} depth={}", setup.target, load.pattern,
                                   format_size(load.block_size), load.depth);
    Setup plain_setup;
    plain_setup.target = setup.target;
    Load plain_load = load;
    plain_load.jobs = 1;
    Facts plain = case_factors(plain_setup, plain_load);
    for (const auto &[key, value] : case_factors(setup, load))
        if (plain[key] != value)
            name += fmt::format(" {}={}", key, value);
    return name;
}

std::size_t Plan::cases() const {
    std::size_t count = 0;
    for (const Group &group : groups)
        count += group.loads.size();
    return count;
}

Plan parse_plan(const std::string &text, const std::string &file) {
    const toml::table table = parse_toml(text, file);
    const TomlValue root("the plan", table);
    if (const TomlValue version = root.require("version");
        version.node().value_exact<std::int64_t>() != kPlanVersion)
        version.refuse(fmt::format("{} for this strait-bench", kPlanVersion));
    root.allow_only(
        {"version", "title", "target", "initiator", "disk", "matrix", "run", "commands"});

    Plan plan;
    plan.text = text;
    const auto title = root.find("title");
    plan.title = title ? title->text() : fs::path(file).stem().string();
    read_hosts(root, plan);

    plan.backstores = {{"null", {"null", "null", "", 4096 * kMiB}},
                       {"ram", {"ram", "ram", "", 1024 * kMiB}},
                       {"ramdisk", {"ramdisk", "ramdisk", "", 1024 * kMiB}},
                       {"volume", {"volume", "volume", "", 4096 * kMiB}}};
    if (const auto disks = root.find("disk"))
        for (const TomlValue &disk : disks->entries())
            read_disk(disk, plan);
    for (const TomlValue &matrix : root.require("matrix").list())
        read_matrix(matrix, plan);
    if (plan.groups.empty())
        root.require("matrix").refuse("a table, or several");

    if (const auto run = root.find("run"))
        read_run(*run, plan);
    if (const auto commands = root.find("commands")) {
        commands->allow_only({"build", "install", "reboot", "recover", "log"});
        for (const TomlValue &command : commands->entries())
            plan.commands[command.name()] = command.text("a shell command in quotes");
    }
    return plan;
}

} // namespace strait::bench
