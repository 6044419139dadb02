// SPDX-License-Identifier: GPL-2.0
#include "straitctl/dump.hpp"

#include <algorithm>

#include "straitctl/limits.hpp"
#include "straitctl/running.hpp"

namespace strait {
namespace {

// What the disk has decided for itself goes without saying.
Settings read_disk_settings(const std::string &disk_name, const Disk &disk) {
    Settings settings = read_settings(disk.folder, disk_schema());
    for (const auto &[name, source] : {std::pair{"block_size", "hw_block_size"},
                                       {"optimal_sectors", "hw_max_sectors"},
                                       {"queue_depth", "hw_queue_depth"}})
        if (settings[name] == read_value(disk.folder / "attrib" / source))
            settings.erase(name);
    std::erase_if(settings, [](const auto &setting) {
        const Spec &spec = *find_spec(disk_schema(), setting.first);
        return (!spec.fallback && setting.second == "0") || !spec.accept(setting.second);
    });
    const std::string usual = read_number(disk.folder / "attrib/emulate_model_alias") != 0
                                  ? alias_of(disk_name)
                                  : usual_product(disk.type);
    // A pscsi disk answers INQUIRY by itself, and a user backstore's handler does.
    if (disk.type == DiskType::Pscsi || disk.type == DiskType::User)
        for (const char *key : kInquiryTexts)
            settings.erase(key);
    else if (settings["product"].empty() || settings["product"] == usual)
        settings.erase("product");
    return settings;
}

void complete_groups(const std::string &disk_name, Disk &disk, Words &left_out) {
    // One without an ID can have no LUN.
    std::erase_if(disk.groups, [](const auto &group) {
        return group.second.id == 0 && group.first != kDefaultGroup;
    });
    for (auto &[name, group] : disk.groups) {
        group.settings = read_settings(disk.folder / "alua" / name, alua_schema());
        const std::string state = group.settings["state"];
        if (!state_spec().accept(state)) {
            left_out.push_back(
                fmt::format("the state {} of the ALUA group {} of {}", state, name, disk_name));
            group.settings["state"] = kStandby;
        } else if (group.id == 0 && state == kActive) {
            group.settings.erase("state");
        }
    }
}

void complete_target(const Machine &machine, const Config &config, Target &target,
                     Words &left_out) {
    const fs::path folder = folder_of(machine, target);
    target.settings = read_settings(folder, target.schema());
    std::erase_if(target.luns, [&](const auto &lun) { return !config.disks.contains(lun.second); });
    for (const auto &[number, disk] : target.luns)
        if (const std::string group = group_of_lun(machine, target, number);
            group != kDefaultGroup && config.disks.at(disk).groups.contains(group))
            target.lun_groups[number] = group;
    // Hosts go by it only with ALUA, and LIO otherwise picks one that is free.
    if (target.lun_groups.empty() || !target.enabled)
        target.settings.erase("relative_port_id");
    std::erase_if(target.acls, [&](const auto &acl) {
        if (parse_initiator(target.protocol, acl.first) == acl.first)
            return false;
        left_out.push_back(fmt::format("the ACL {} of {}", acl.first, target.title()));
        return true;
    });
    for (auto &[initiator, acl] : target.acls) {
        acl.settings = read_settings(folder / "acls" / initiator, target.acl_schema());
        std::erase_if(acl.mappings, [&](const auto &mapping) {
            return !mapping.second.lun || !target.luns.contains(*mapping.second.lun);
        });
    }
}

void complete_limits(const Machine &machine, Config &config, Words &left_out) {
    std::erase_if(config.limits, [&](const auto &limit) {
        if (config.serves(limit.first))
            return false;
        left_out.push_back(fmt::format("the {}, which is not served", limit.first.label()));
        return true;
    });
    for (auto &[limited, settings] : config.limits)
        settings = read_settings(folder_of(machine, limited), limit_schema());
}

} // namespace

Config read_for_dump(const Machine &machine, Words &left_out) {
    Running running = read_running(machine);
    Config &config = running.config;
    for (const std::string &target : running.foreign_targets)
        left_out.push_back("the target " + target);
    std::erase_if(config.disks, [&](const auto &entry) {
        const auto &[name, disk] = entry;
        const bool unfit = disk.type == DiskType::Other || !disk.enabled || !is_disk_name(name);
        if (unfit)
            left_out.push_back("the backstore " + disk.folder.string());
        return unfit;
    });

    for (auto &[name, disk] : config.disks) {
        disk.settings = read_disk_settings(name, disk);
        complete_groups(name, disk, left_out);
    }
    for (auto &[key, target] : config.targets)
        complete_target(machine, config, target, left_out);
    complete_limits(machine, config, left_out);
    mark_shared_wwns(config);
    config.tuning = read_settings(machine.modules(), tuning_schema());
    // Only a choice that overrules the kernel's own is the administrator's.
    const std::string lane = read_value(machine.strait() / "express_lane").value_or("");
    if (lane == "open" || lane == "shut: untested kernel" || lane == "shut: unsupported kernel")
        config.tuning.erase("express");
    config.srp = read_settings(fabric_settings_folder(machine, Protocol::Srp), srp_schema());
    config.iser = read_settings(fabric_settings_folder(machine, Protocol::Iser), iser_schema());
    if (config.uses(Protocol::Srp))
        config.service_guid = read_service_guid(machine);
    return std::move(config);
}

void adopt_running_identities(const Machine &machine, Config &config) {
    const Config running = read_running(machine).config;
    for (auto &[name, disk] : config.disks) {
        const auto same = running.disks.find(name);
        if (same == running.disks.end() || disk.serial.empty() ||
            same->second.serial != disk.serial)
            continue;
        const Settings settings = read_disk_settings(name, same->second);
        for (const char *key : kInquiryTexts)
            if (settings.contains(key))
                disk.settings.emplace(key, settings.at(key));
        disk.company = same->second.company;
    }

    // LIO numbers ports in the order in which they are enabled, and a lone one is always the first.
    for (auto &[key, target] : config.targets)
        if (const auto same = running.targets.find(key);
            same != running.targets.end() && same->second.enabled && running.targets.size() > 1)
            if (const auto id = read_setting(folder_of(machine, same->second),
                                             *find_spec(target.schema(), "relative_port_id")))
                target.settings.emplace("relative_port_id", *id);
}

} // namespace strait
