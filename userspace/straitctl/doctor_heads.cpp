// SPDX-License-Identifier: GPL-2.0
#include "straitctl/doctor_heads.hpp"

#include <algorithm>

#include "straitctl/paths.hpp"
#include "straitctl/reservations.hpp"
#include "straitctl/saved_copy.hpp"

namespace strait {
namespace {

// One for all disks that it is true of.
void add_finding(std::vector<Finding> &findings, const char *check, const Words &disks,
                 const char *problem, const std::string &remedy) {
    if (!disks.empty())
        findings.push_back({check, fmt::format("{}: {}", problem, some_of(disks)), remedy});
}

bool is_on(const Disk &running, const char *attribute) {
    return read_number(running.folder / "attrib" / attribute) != 0;
}

} // namespace

std::vector<Finding> examine_heads(const Machine &machine, const Config &file,
                                   const Config &running) {
    std::vector<Finding> findings;
    if (file.heads.empty())
        return findings;
    Words reserving;
    Words cached;
    for (const auto &[name, disk] : file.disks) {
        if (running.disks.contains(name) && is_on(running.disks.at(name), "emulate_pr"))
            reserving.push_back(name);
        if (disk.type == DiskType::Ramdisk ||
            (disk.type == DiskType::File && !disk.options.contains("async")))
            cached.push_back(name);
    }
    add_finding(
        findings, "unshared_reservations", reserving,
        "a host can reserve these disks, and the other heads would not know",
        "take emulate_pr = true out, or serve hosts that fence by reservations from one head");
    add_finding(findings, "unshared_cache", cached,
                "each head keeps its own copy of these disks' data in memory",
                "use a block device that all heads have, or a file on a cluster filesystem with "
                "async = true");

    for (const fs::path &saved : saveconfig_files(machine)) {
        const std::string text = present(saved) ? read_file(saved) : "";
        Words copied;
        for (const auto &[name, disk] : file.disks)
            if (text.find(in_quotes(disk.serial)) != std::string::npos)
                copied.push_back(name);
        add_finding(
            findings, "saved_head", copied,
            "targetcli has saved these disks, and its service may bring them up active at boot",
            fmt::format("remove {}, and in targetcli: set global auto_save_on_exit=false",
                        saved.string()));
    }
    return findings;
}

std::vector<Finding> find_unshared_state(const Machine &machine, const Config &running) {
    std::map<std::string, std::vector<PathGroup>> groups;
    for (PathGroup &group : read_path_groups(machine, running))
        if (group.name != kDefaultGroup)
            groups[group.disk].push_back(std::move(group));

    Words reserved;
    Words locking;
    for (const auto &[name, own] : groups) {
        const Disk &disk = running.disks.at(name);
        const auto is_remote = [](const PathGroup &group) { return group.luns.empty(); };
        const auto is_used = [](const PathGroup &group) {
            return !group.luns.empty() && serves_io(group.state);
        };
        // A lone group is only worth calling not optimized if another machine has a better one.
        const bool both_serve = own.size() == 1
                                    ? own.front().state == kNonOptimized
                                    : std::ranges::any_of(own, [&](const PathGroup &group) {
                                          return is_remote(group) && serves_io(group.state);
                                      });
        if (both_serve && std::ranges::any_of(own, is_used) && is_on(disk, "emulate_caw"))
            locking.push_back(name);
        if (std::ranges::any_of(own, is_remote) && !read_registrants(disk.folder).empty())
            reserved.push_back(name);
    }

    std::vector<Finding> findings;
    add_finding(findings, "unshared_reservations", reserved,
                "these disks have reservations, which the machine with their other ALUA group does "
                "not know",
                "serve hosts that fence by reservations from one head, and set emulate_pr = false "
                "elsewhere");
    add_finding(findings, "unshared_locks", locking,
                "two heads seem to serve these disks at once, and COMPARE AND WRITE is atomic only "
                "within one",
                "keep all heads but one on standby");
    return findings;
}

} // namespace strait
