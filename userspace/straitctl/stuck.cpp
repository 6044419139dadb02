// SPDX-License-Identifier: GPL-2.0
#include "straitctl/stuck.hpp"

#include <algorithm>

#include "straitctl/running.hpp"

namespace strait {
namespace {

// By LUN.
std::map<std::uint64_t, std::uint64_t> oldest_commands(const Session &session) {
    std::map<std::uint64_t, std::uint64_t> ages;
    for (const std::string &channel : session.channels)
        for (const std::string &pair :
             split(read_value(session.folder / channel / "stuck_luns").value_or(""), ' ')) {
            const auto lun = parse_unsigned(pair.substr(0, pair.find(':')));
            const auto seconds = parse_unsigned(between(pair, ":", " ").value_or(""));
            if (lun && seconds)
                ages[*lun] = std::max(ages[*lun], *seconds);
        }
    return ages;
}

std::string disk_behind(const Machine &machine, const Config &running, const Session &session,
                        std::uint64_t seen_as) {
    const Target *target = target_of(running, session);
    const auto lun =
        target == nullptr ? std::nullopt : lun_behind(machine, *target, session.acl, seen_as);
    return target != nullptr && lun ? target->luns.at(*lun) : "";
}

struct StuckDisk {
    std::string path;
    std::uint64_t seconds = 0;
    std::set<std::string> waiters;
};

Finding finding_for(const std::string &label, const StuckDisk &disk) {
    return {"stuck_lun",
            fmt::format("{} is stuck: its oldest command has been running for {} s; waiting: {}",
                        label, disk.seconds, join({disk.waiters.begin(), disk.waiters.end()})),
            fmt::format("look in dmesg for errors of {}, and bring it back or make it fail its "
                        "I/O; the target cannot take a command back from a disk, so an unexport "
                        "would wait too",
                        disk.path.empty() ? "its storage" : "the storage behind " + disk.path)};
}

} // namespace

std::vector<StuckLun> read_stuck_luns(const Machine &machine, const Config &running,
                                      const Session &session) {
    std::vector<StuckLun> luns;
    for (const auto &[lun, seconds] : oldest_commands(session))
        luns.push_back({lun, seconds, disk_behind(machine, running, session, lun)});
    return luns;
}

std::vector<Finding> find_stuck_disks(const Machine &machine, const Config &running) {
    std::map<std::string, StuckDisk> disks; // by label
    for (const Session &session : read_sessions(machine))
        for (const StuckLun &stuck : read_stuck_luns(machine, running, session)) {
            const std::string path = stuck.disk.empty() ? "" : running.disks.at(stuck.disk).path;
            StuckDisk &disk =
                disks[stuck.disk.empty()
                          ? fmt::format("the disk behind LUN {} of {}", stuck.lun, session.acl)
                          : "the " + disk_label(stuck.disk, running.disks.at(stuck.disk))];
            disk.path = path;
            disk.seconds = std::max(disk.seconds, stuck.seconds);
            disk.waiters.insert(fmt::format("{} (LUN {})", session.acl, stuck.lun));
        }

    std::vector<Finding> findings;
    findings.reserve(disks.size());
    for (const auto &[label, disk] : disks)
        findings.push_back(finding_for(label, disk));
    return findings;
}

} // namespace strait
