// SPDX-License-Identifier: GPL-2.0
#include "bench/plan.hpp"

#include <algorithm>
#include <cmath>

#include "bench/analysis/answers.hpp"
#include "bench/matrix.hpp"

namespace strait::bench {
namespace {

constexpr std::int64_t kPlanVersion = 1;
constexpr std::size_t kMostInitiators = 32;
constexpr unsigned kDay = 86400;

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

    const auto initiators = file.find("initiator");
    if (!initiators)
        return;
    for (const TomlValue &table : initiators->list()) {
        const std::size_t number = plan.initiators.size() + 1;
        table.allow_only({"host", "command", "program", "sudo"});
        plan.initiators.push_back(
            read_host(table, number == 1 ? "initiator" : fmt::format("initiator{}", number)));
    }
    if (plan.initiators.empty() || plan.initiators.size() > kMostInitiators)
        initiators->refuse(fmt::format("from 1 to {} tables", kMostInitiators));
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

void read_existing(const TomlValue &table, Plan &plan) {
    table.allow_only({"serial", "device", "backing", "overwrite"});
    const std::string &name = table.name();
    if (name.empty() || name.find_first_of(" =") != std::string::npos || printable(name) != name ||
        std::ranges::count(target_kinds(), lower(name), &TargetKind::name) != 0)
        throw Error("{}: an existing target needs one word of its own for a name, and not '{}'",
                    table.where(), printable(name));
    const auto device = table.find("device");
    const auto backing = table.find("backing");
    const auto overwrite = table.find("overwrite");
    const TomlValue serial = table.require("serial");
    if (serial.text().empty() || printable(serial.text()) != serial.text())
        serial.refuse("the disk's serial number, as 'lsblk -o NAME,SERIAL' shows it");
    plan.existing[name] = {name,
                           "existing",
                           backing ? read_path(*backing) : "",
                           0,
                           overwrite && overwrite->flag(),
                           serial.text(),
                           device ? read_path(*device) : ""};
}

Words read_words(const TomlValue &values) {
    Words words;
    for (const TomlValue &value : values.list())
        words.push_back(value.text());
    return words;
}

// It is put to made-up results, so that a slip does not show only after hours of boots.
void read_question(const TomlValue &table, Plan &plan) {
    table.allow_only({"a", "b", "metric", "smallest_change"});
    Question question{read_words(table.require("a")), read_words(table.require("b"))};
    if (const auto names = table.find("metric"))
        question.metrics = read_words(*names);
    if (const auto smallest = table.find("smallest_change")) {
        question.smallest_change = smallest->node().value<double>().value_or(0);
        if (std::isnan(question.smallest_change) || question.smallest_change < 0.1 ||
            question.smallest_change > 1000)
            smallest->refuse("a percentage from 0.1 to 1000");
    }
    try {
        const Results outline = plan.outline();
        if (answer(question, outline, outline).rows.empty())
            throw Error("a and b have no case in common");
    } catch (const Error &error) {
        throw Error("{}: {}", table.where(), error.what());
    }
    plan.questions.push_back(std::move(question));
}

void read_run(const TomlValue &table, Plan &plan) {
    table.allow_only({"boots", "most_boots", "fio", "repeats", "seconds", "ios", "warm_up_seconds",
                      "warm_up_ios", "steady_seconds", "engine", "profile", "link", "timeout",
                      "boot_timeout", "first_port"});
    const auto count = [&](const char *key, unsigned &into, unsigned lowest, unsigned highest) {
        if (const auto value = table.find(key))
            into = read_count(*value, lowest, highest);
    };
    count("boots", plan.boots, 1, 1000);
    count("most_boots", plan.most_boots, plan.boots, 1000);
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
    if (const auto options = table.find("fio"))
        for (const TomlValue &option : options->entries())
            read_fio_option(option, plan.fio);
    if (const auto profile = table.find("profile"))
        plan.profile = profile->flag();
    if (const auto link = table.find("link"))
        plan.link = link->flag();
}

} // namespace

const Backstore &Plan::disk_of(const Setup &setup) const {
    return setup.kind().fabric == Fabric::Existing ? existing.at(setup.target)
                                                   : backstores.at(setup.backstore);
}

Results Plan::outline() const {
    Results results{title, text, {{}}, questions, "the plan"};
    for (const Group &group : groups) {
        for (const Load &load : group.loads) {
            Run &run = results.boots[0].runs.emplace_back();
            run.name = case_name(group.setup, load);
            run.factors = case_factors(group.setup, load);
            for (const Metric &metric : metrics())
                metric.set(run, 1);
        }
    }
    return results;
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
    root.allow_only({"version", "title", "target", "initiator", "disk", "existing", "matrix",
                     "compare", "run", "commands"});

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
    if (const auto targets = root.find("existing"))
        for (const TomlValue &target : targets->entries())
            read_existing(target, plan);
    for (const TomlValue &matrix : root.require("matrix").list())
        read_matrix(matrix, plan);
    if (plan.groups.empty())
        root.require("matrix").refuse("a table, or several");

    if (const auto questions = root.find("compare"))
        for (const TomlValue &question : questions->list())
            read_question(question, plan);
    if (const auto run = root.find("run"))
        read_run(*run, plan);
    if (const auto commands = root.find("commands")) {
        commands->allow_only(
            {"build", "install", "reboot", "identify", "before", "recover", "log"});
        for (const TomlValue &command : commands->entries())
            plan.commands[command.name()] = command.text("a shell command in quotes");
    }
    return plan;
}

} // namespace strait::bench
