// SPDX-License-Identifier: GPL-2.0
#include "straitctl/paths.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "straitctl/lun_counts.hpp"
#include "straitctl/objects.hpp"
#include "straitctl/ownership.hpp"

namespace strait {
namespace {

// LIO looks at the state when a command starts. So once a LUN has been seen with none running,
// it gets no further than that any more.
class Draining {
  public:
    Draining(const Machine &machine, const Config &running, const std::vector<PathGroup> &groups)
        : machine_(&machine), running_(&running) {
        for (const PathGroup &group : groups) {
            luns_.insert(group.luns.begin(), group.luns.end());
            disks_.insert(group.disk);
        }
        // One that is still served through another group need never be idle.
        for (const PathGroup &group : read_path_groups(machine, running))
            if (!group.luns.empty() && serves_io(group.state))
                disks_.erase(group.disk);
    }

    // The disks that have yet to be seen idle.
    std::set<std::string> busy_disks() {
        std::set<std::string> busy;
        for (const LunUse &use : read_all_lun_uses(*machine_, *running_)) {
            if (use.counts.running == 0)
                idle_.emplace(use.session.id, use.seen_as);
            if (idle_.contains({use.session.id, use.seen_as}))
                continue;
            // Nothing tells any more which disk a removed mapping was for.
            if (use.disk.empty())
                busy.insert(fmt::format("what was LUN {} of {}", use.seen_as, use.session.acl));
            else if (luns_.contains({use.target->key(), use.lun}))
                busy.insert(use.disk);
        }
        std::erase_if(disks_, [this](const std::string &disk) { return !has_io_in_flight(disk); });
        busy.insert(disks_.begin(), disks_.end());
        return busy;
    }

  private:
    // This also shows what has come over TCP, or through the kernel's own drivers.
    [[nodiscard]] bool has_io_in_flight(const std::string &disk) const {
        const std::string &device = running_->disks.at(disk).device;
        return !device.empty() && read_value(machine_->root / "sys/dev/block" / device / "inflight")
                                          .value_or("")
                                          .find_first_of("123456789") != std::string::npos;
    }

    const Machine *machine_;
    const Config *running_;
    std::set<std::pair<std::string, unsigned>> luns_;
    std::set<std::string> disks_;
    std::set<std::pair<std::uint64_t, std::uint64_t>> idle_; // by session, and its number
};

// A host's next flush goes to the other head, which cannot reach this one's caches.
void flush_disk(const Disk &disk) {
    if (disk.type != DiskType::Block && disk.type != DiskType::File)
        return;
    // A device's path may be gone by now, or be another's.
    const fs::path node = "/dev/block/" + disk.device;
    const Descriptor file(
        open((!disk.device.empty() && present(node) ? node.c_str() : disk.path.c_str()),
             O_RDONLY | O_CLOEXEC));
    if (!file || fsync(file.get()) != 0)
        throw SystemError("flush " + disk.path, errno);
}

} // namespace

std::vector<PathGroup> read_path_groups(const Machine &machine, const Config &running) {
    std::map<std::pair<std::string, std::string>, decltype(PathGroup::luns)> members;
    for (const auto &[key, target] : running.targets)
        for (const auto &[number, disk] : target.luns)
            members[{disk, group_of_lun(machine, target, number)}].emplace(key, number);

    std::vector<PathGroup> groups;
    for (const auto &[disk_name, disk] : running.disks)
        for (const auto &[name, group] : disk.groups) {
            const fs::path folder = disk.folder / "alua" / name;
            groups.push_back({disk_name, name, group.id, folder, state_of(disk, name),
                              read_number(folder / "preferred") != 0, members[{disk_name, name}]});
        }
    return groups;
}

std::set<std::string> disks_of_file(const Machine &machine, const fs::path &file,
                                    const Config &config, const Config &running) {
    const Managed own = Ownership(machine, file, {}).own();
    std::set<std::string> disks;
    for (const auto &[name, disk] : running.disks)
        if (config.disks.contains(name) || own.contains(disk_key(name)))
            disks.insert(name);
    return disks;
}

void switch_paths(const Machine &machine, const Config &running,
                  const std::vector<PathGroup> &groups, const std::string &state,
                  Seconds patience) {
    for (const PathGroup &group : groups) {
        try {
            write_setting(group.folder, state_spec(), state);
        } catch (const Error &error) {
            throw Error(
                "cannot make the ALUA group {} of {} {}; its access_type must be implicit or both, "
                "and it must support that state ({})",
                group.name, group.disk, state_spec().show(state), error.what());
        }
    }
    if (serves_io(state))
        return;

    Draining draining(machine, running, groups);
    std::set<std::string> busy;
    if (!wait_until([&] { return (busy = draining.busy_disks()).empty(); }, patience))
        throw Error(
            "the paths are {}, but commands are still inside {} after {} s. A write may yet land, "
            "so no other head may take over",
            state_spec().show(state), some_of({busy.begin(), busy.end()}), patience.count());
    std::set<std::string> flushed;
    for (const PathGroup &group : groups)
        if (!group.luns.empty() && flushed.insert(group.disk).second)
            flush_disk(running.disks.at(group.disk));
}

} // namespace strait
