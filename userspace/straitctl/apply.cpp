// SPDX-License-Identifier: GPL-2.0
#include "straitctl/apply.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "straitctl/binding.hpp"
#include "straitctl/plan.hpp"
#include "straitctl/reservations.hpp"

namespace strait {
namespace {

constexpr std::string_view kManagedHeader = "straitctl managed 1";

Managed read_managed(const Machine &machine) {
    const fs::path file = machine.notes() / "managed";
    if (!present(file))
        return {};
    // It can outgrow a configuration, and so the limit for one.
    std::ifstream in(file);
    std::string line;
    if (!std::getline(in, line) || line != kManagedHeader)
        throw Error(
            "{} is from another straitctl; remove it, and what the configuration does not name "
            "will be left alone",
            file.string());
    Managed managed;
    while (std::getline(in, line))
        managed.insert(managed.end(), line);
    return managed;
}

void write_managed(const Machine &machine, const Managed &managed) {
    std::string text(kManagedHeader);
    for (const std::string &key : managed)
        text.append("\n").append(key);
    StagedFile(machine.notes() / "managed", text + "\n",
               kPrivate | fs::perms::group_read | fs::perms::others_read)
        .commit();
}

bool tunes(const Config &config, const std::string &module) {
    return std::ranges::any_of(config.tuning, [&](const auto &setting) {
        return find_spec(tuning_schema(), setting.first)->file.starts_with(module + "/");
    });
}

bool needs_fabric(const Config &config, Protocol protocol) {
    return config.uses(protocol) || !(protocol == Protocol::Srp ? config.srp : config.iser).empty();
}

Words modules_for(const Machine &machine, const Config &config) {
    std::set<std::string> names;
    for (const auto &[name, disk] : config.disks) {
        names.insert("target_core_mod");
        if (disk.type != DiskType::Ramdisk)
            names.insert(disk.type == DiskType::Block ? "target_core_iblock" : "target_core_file");
    }
    if (tunes(config, "strait"))
        names.insert("strait");
    for (const Protocol protocol : {Protocol::Srp, Protocol::Iser})
        if (const std::string module = std::string("strait_") + name_of(protocol);
            needs_fabric(config, protocol) || tunes(config, module))
            names.insert(module);
    std::erase_if(names, [&](const std::string &name) { return machine.has_module(name); });
    return {names.begin(), names.end()};
}

void load_modules(const Machine &machine, const Config &config, const Words &modules) {
    for (const std::string &module : modules)
        machine.load_module(module,
                            module == "strait_srp" && config.service_guid
                                ? fmt::format("srpt_service_guid=0x{:016x}", *config.service_guid)
                                : "");
    if (!modules.empty() && !present(machine.lio()) && machine.has_module("target_core_mod"))
        machine.mount_configfs();
    for (const Protocol protocol : {Protocol::Srp, Protocol::Iser})
        if (const fs::path fabric = fabric_settings_folder(machine, protocol).parent_path();
            needs_fabric(config, protocol) && mkdir(fabric.c_str(), 0755) != 0 && errno != EEXIST)
            throw SystemError("make " + fabric.string(), errno);
}

// What is in or links to something that has to wait, waits too.
std::set<std::string> with_dependents(std::set<std::string> keys, const Objects &objects) {
    for (std::size_t known = 0; known != keys.size();) {
        known = keys.size();
        for (const auto &[key, object] : objects)
            if (keys.contains(object.parent) || keys.contains(object.linked))
                keys.insert(key);
    }
    return keys;
}

bool is_foreign(const Sides &sides, const std::string &key) {
    return !sides.wanted.contains(key) && !sides.managed.contains(key);
}

// What the file merely implies must not reach what others have made.
void respect_others(const Config &config, const Running &running, Sides &sides) {
    bool others_use_srp = std::ranges::any_of(
        running.foreign_targets, [](const std::string &name) { return name.starts_with("srpt/"); });
    for (const auto &[key, target] : running.config.targets)
        others_use_srp = others_use_srp || (target.protocol == Protocol::Srp &&
                                            is_foreign(sides, target_key(target)));
    Object &srp = sides.wanted.at("srp");
    if (!config.srp.contains("rdma_cm_port") && read_number(srp.folder / "rdma_cm_port") != 0 &&
        (others_use_srp || !sides.managed.contains("srp#rdma_cm_port"))) {
        srp.settings.clear();
        sides.managed.erase("srp#rdma_cm_port");
    }

    for (const auto &[key, object] : sides.running) {
        if (object.kind != Object::Kind::Acl || !is_foreign(sides, key) ||
            !sides.wanted.contains(object.parent))
            continue;
        const Target &target = config.targets.at(object.parent.substr(object.parent.find('/') + 1));
        if (target.protocol == Protocol::Iser && !target.settings.contains("authentication") &&
            implied_settings(target).at("authentication") == "0" &&
            read_number(sides.running.at(object.parent).folder / "attrib/authentication") != 0)
            throw Error("{}: {}, which straitctl did not make, would need no CHAP any more; say "
                        "authentication = true or false for the target",
                        target.origin, object.label);
    }

    for (const auto &[key, disk] : running.config.disks)
        if (const std::string name = disk.folder.filename();
            name != key && !is_foreign(sides, disk_key(name)))
            throw Error("two backstores are called {}; remove the one that straitctl did not make",
                        name);
}

void check_storage_comes_free(const Binding &binding, const Plan &plan, const Sides &sides,
                              const Config &config) {
    std::set<fs::path> removed;
    for (const Step &step : plan.steps)
        if (step.action == Step::Action::Remove)
            removed.insert(step.object.folder);
    for (const auto &[holder, name] : binding.taken_from)
        if (!removed.contains(sides.running.at(disk_key(holder)).folder))
            throw Error("{}: {} is in use as the backstore {}", config.disks.at(name).origin,
                        config.disks.at(name).path, holder);
}

Words notes_on_service_guid(const Machine &machine, const Config &config) {
    const auto running = read_service_guid(machine);
    if (!running || !config.service_guid || running == config.service_guid)
        return {};
    return {
        fmt::format("the service GUID stays 0x{:016x} until strait_srp is loaded anew", *running)};
}

} // namespace

Descriptor lock_target(const Machine &machine) {
    return lock_file(machine.notes() / "lock");
}

Config load_config(const fs::path &file) {
    Config config = parse_config(read_file(file), file);
    if (config.has_secrets() && fs::is_regular_file(file) &&
        (fs::status(file).permissions() & fs::perms::others_read) != fs::perms::none)
        throw Error("{} holds CHAP secrets, and everybody can read it; run: chmod 600 {}",
                    file.string(), shell_word(file.string()));
    return config;
}

Applied apply_config(const Machine &machine, Config config, IfAbsent if_absent, bool dry_run) {
    // Only to learn which addresses are those of RDMA ports.
    if (!dry_run && config.uses(Protocol::Iser))
        machine.load_module("rdma_ucm");
    const Running running = read_running(machine);
    const Binding binding = bind_to_machine(machine, config, running);
    if (if_absent == IfAbsent::Refuse && !binding.reasons.empty())
        throw Error("{}. With --wait, the rest is applied now, and this when it appears",
                    binding.reasons.front());

    Sides sides{objects_of(machine, config),
                objects_of(machine, running.config),
                read_managed(machine),
                {},
                {}};
    sides.deferred = with_dependents(binding.absent, sides.wanted);
    for (const auto &[disk, user] : running.foreign_users)
        sides.foreign_users[disk_key(disk)] = user;
    respect_others(config, running, sides);
    Plan plan = make_plan(sides);
    check_storage_comes_free(binding, plan, sides, config);

    const Words modules = modules_for(machine, config);
    Applied applied{{}, binding.reasons, notes_on_service_guid(machine, config)};
    if (!dry_run) {
        load_modules(machine, config, modules);
        if (running.config.disks.empty() && !config.disks.empty())
            choose_database(machine.lio());
        // modprobe.d may have given them other values than their defaults.
        if (!modules.empty())
            plan = make_plan(sides);

        // Noted first, so that the next run knows what to clear away if this one is killed.
        Managed both = sides.managed;
        both.insert(plan.managed.begin(), plan.managed.end());
        write_managed(machine, both);
        try {
            run_steps(plan.steps);
        } catch (const Undone &) {
            write_managed(machine, sides.managed);
            throw;
        }
        write_managed(machine, plan.managed);
    }

    for (const std::string &module : modules)
        applied.changes.push_back("load " + module);
    std::ranges::transform(plan.steps, std::back_inserter(applied.changes), &Step::describe);
    applied.notes.insert(applied.notes.end(), plan.notes.begin(), plan.notes.end());
    return applied;
}

} // namespace strait
