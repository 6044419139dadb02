// SPDX-License-Identifier: GPL-2.0
#include "straitctl/holders.hpp"

#include "straitctl/medium.hpp"

namespace strait {
namespace {

fs::path block_folder(const Machine &machine, const fs::path &device) {
    return machine.root / "sys/dev/block" / device_number(device).value_or("none");
}

// Those of /proc have no size, and can be longer than a value of sysfs.
Words lines_in(const fs::path &file) {
    return present(file) ? split(read_file(file), '\n') : Words();
}

// "36 35 98:0 / /mnt rw shared:1 - ext4 /dev/sda1 rw". Btrfs shows a number of its own.
std::optional<std::string> mount_point(const Machine &machine, const std::string &number) {
    for (const std::string &line : lines_in(machine.root / "proc/self/mountinfo")) {
        const Words fields = split(line, ' ');
        const Words source = split(between(line, " - ", "\n").value_or(""), ' ');
        if (fields.size() > 4 &&
            (fields[2] == number || (source.size() > 1 && source[1].starts_with("/dev/") &&
                                     device_number(source[1]) == number)))
            return fields[4];
    }
    return std::nullopt;
}

// A claim is an open file with O_EXCL, whose flags /proc shows no more. So any opener is named.
std::optional<std::string> opener(const Machine &machine, const std::string &number) {
    for (const std::string &pid : list_names(machine.root / "proc")) {
        const fs::path process = machine.root / "proc" / pid;
        for (const std::string &fd : parse_unsigned(pid) ? list_names(process / "fd") : Words()) {
            std::error_code ignored;
            if (const fs::path file = fs::read_symlink(process / "fd" / fd, ignored);
                file.string().starts_with("/dev/") && device_number(file) == number)
                return fmt::format("{} (process {})", read_value(process / "comm").value_or(""),
                                   pid);
        }
    }
    return std::nullopt;
}

// What is said of the device in that folder of sysfs, without a subject.
std::optional<std::string> use_of(const Machine &machine, const Config &lio,
                                  const fs::path &folder) {
    const std::string number = read_value(folder / "dev").value_or("none");
    if (const auto point = mount_point(machine, number))
        return "is mounted at " + *point;
    if (const Words holders = list_names(folder / "holders"); !holders.empty())
        return "is part of " + read_value(folder / "holders" / holders.front() / "dm/name")
                                   .value_or(holders.front());
    for (const std::string &line : lines_in(machine.root / "proc/swaps"))
        if (device_number(line.substr(0, line.find(' '))) == number)
            return "is swap space";
    for (const auto &[name, disk] : lio.disks)
        if (disk.device == number)
            return "is the backstore " + name;
    if (const auto process = opener(machine, number))
        return "is open in " + *process;
    return std::nullopt;
}

} // namespace

std::string describe_holder(const Machine &machine, const fs::path &device, const Config &lio) {
    const fs::path folder = block_folder(machine, device);
    if (const auto use = use_of(machine, lio, folder))
        return "it " + *use;
    for (const std::string &name : list_names(folder))
        if (present(folder / name / "partition"))
            if (const auto use = use_of(machine, lio, folder / name))
                return fmt::format("its partition {} {}", name, *use);
    if (present(folder / "partition"))
        if (const auto use = use_of(machine, lio, folder / ".."))
            return "the disk that it is a partition of " + *use;
    return "the kernel has claimed it, as for ZFS, DRBD, or a mount in another namespace";
}

std::string multipath_map_of(const Machine &machine, const fs::path &device) {
    const fs::path holders = block_folder(machine, device) / "holders";
    for (const std::string &name : list_names(holders))
        if (read_value(holders / name / "dm/uuid").value_or("").starts_with("mpath-"))
            return read_value(holders / name / "dm/name").value_or(name);
    return "";
}

} // namespace strait
