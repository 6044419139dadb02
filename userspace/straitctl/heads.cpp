// SPDX-License-Identifier: GPL-2.0
#include "straitctl/heads.hpp"

#include <algorithm>

namespace strait {
namespace {

void join_head(Disk &disk, const std::string &name, const Head &head) {
    disk.groups[name] = {head.id,
                         {{"preferred", head.preferred ? "1" : "0"}, {"nonop_delay_msecs", "0"}}};
    // A LUN starts out in the default group.
    disk.groups[kDefaultGroup] = {0, implied_settings(disk.groups[name])};
    // A reservation would hold on one head only, and a host would take itself for protected.
    disk.settings.emplace("emulate_pr", "0");
}

} // namespace

std::string own_head(const Machine &machine, const Config &config) {
    const std::string host =
        lower(read_value(machine.root / "proc/sys/kernel/hostname").value_or(""));
    for (const std::string &name : {host, host.substr(0, host.find('.'))})
        if (config.heads.contains(name))
            return name;
    Words names;
    for (const auto &[name, head] : config.heads)
        names.push_back(name);
    throw Error("this machine is called '{}', and the file's heads are {}", printable(host),
                join(names));
}

void narrow_to_own_head(const Machine &machine, Config &config) {
    if (config.heads.empty() || !config.head.empty())
        return;
    config.head = own_head(machine, config);
    std::erase_if(config.heads, [&](const auto &other) { return other.first != config.head; });
    const Head &head = config.heads.at(config.head);
    config.service_guid = head.service_guid;
    std::erase_if(config.targets, [&](const auto &target) {
        return std::ranges::count(head.targets, target.first) == 0;
    });

    unsigned port = head.id * (kMostTargetsOfHead + 1);
    for (const std::string &key : head.targets) {
        Target &target = config.targets.at(key);
        target.settings.emplace("relative_port_id", std::to_string(++port));
        for (const auto &[number, disk] : target.luns)
            target.lun_groups[number] = config.head;
    }
    for (auto &[name, disk] : config.disks)
        join_head(disk, config.head, head);
}

} // namespace strait
