// SPDX-License-Identifier: GPL-2.0
#include "straitctl/medium.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

namespace strait {
namespace {

// Not one that comes from the disk's contents, which are the initiator's to change.
bool is_lasting(const fs::path &path) {
    const std::string text = path;
    for (const char *prefix : {"/dev/disk/by-id/", "/dev/disk/by-path/", "/dev/disk/by-partuuid/",
                               "/dev/mapper/", "/dev/md/", "/dev/zvol/"})
        if (text.starts_with(prefix))
            return !text.starts_with("/dev/disk/by-id/lvm-pv-uuid-");
    return false;
}

Medium block_medium(const Machine &machine, const std::string &path, const std::string &device) {
    const fs::path folder = machine.root / "sys/dev/block" / device;
    const auto start = read_value(folder / "start");
    const fs::path whole = start ? folder / ".." : folder;
    const std::string partition = start ? " from " + *start : "";
    const std::uint64_t bytes = read_number(folder / "size") * 512;
    for (const char *file : {"dm/uuid", "md/uuid", "wwid", "device/wwid", "serial"})
        if (const std::string id = read_value(whole / file).value_or(""); !id.empty())
            return {path, printable(id) + partition, "", bytes};

    // The kernel counts this up whenever a device appears, or gets another medium.
    const auto sequence = read_value(whole / "diskseq");
    return {path, sequence ? "diskseq " + *sequence + partition : "", read_boot_id(machine), bytes};
}

// An inode's number alone passes to the next file that is made.
Medium file_medium(const Machine &machine, const std::string &path) {
    struct statx status{};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME | STATX_SIZE, &status) != 0)
        return {path, "", read_boot_id(machine), 0};
    if ((status.stx_mask & STATX_BTIME) == 0)
        return {path,
                fmt::format("inode {} on {}:{}", status.stx_ino, status.stx_dev_major,
                            status.stx_dev_minor),
                read_boot_id(machine), status.stx_size};
    return {path,
            fmt::format("inode {} born {}.{:09}", status.stx_ino, status.stx_btime.tv_sec,
                        status.stx_btime.tv_nsec),
            "", status.stx_size};
}

bool are_on_one_filesystem(const fs::path &a, const fs::path &b) {
    struct stat first{};
    struct stat second{};
    return stat(a.parent_path().c_str(), &first) == 0 &&
           stat(b.parent_path().c_str(), &second) == 0 && first.st_dev == second.st_dev;
}

// A snapshot or a clone of a filesystem has the same inodes.
bool is_cloned_file(const Medium &a, const Medium &b) {
    return a.id.starts_with("inode ") && !is_same_storage(a.path, b.path) &&
           !are_on_one_filesystem(a.path, b.path);
}

} // namespace

Medium medium_of(const Machine &machine, const std::string &name, const Disk &disk) {
    if (disk.type == DiskType::Ramdisk)
        return {"", "ramdisk " + name, "", disk.size};
    if (disk.type == DiskType::User)
        return {"", "handler " + disk.handler, "", disk.size};
    const std::string device =
        disk.device.empty() ? device_number(disk.path).value_or("") : disk.device;
    return device.empty() ? file_medium(machine, disk.path)
                          : block_medium(machine, disk.path, device);
}

bool is_same_medium(const Medium &a, const Medium &b) {
    if (a.boot == b.boot)
        return !a.id.empty() && a.id == b.id && !is_cloned_file(a, b);
    return a.bytes == b.bytes && a.path == b.path && is_lasting(a.path);
}

bool is_other_medium(const Medium &a, const Medium &b) {
    return !is_same_medium(a, b) &&
           ((a.boot.empty() && b.boot.empty()) || !is_same_storage(a.path, b.path));
}

std::string read_boot_id(const Machine &machine) {
    return read_value(machine.root / "proc/sys/kernel/random/boot_id").value_or("unknown");
}

std::optional<std::string> device_number(const fs::path &path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || !S_ISBLK(status.st_mode))
        return std::nullopt;
    return fmt::format("{}:{}", major(status.st_rdev), minor(status.st_rdev));
}

std::string scsi_address_of(const Machine &machine, const fs::path &path) {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || (!S_ISBLK(status.st_mode) && !S_ISCHR(status.st_mode)))
        return "";
    const fs::path device =
        machine.root / "sys/dev" / (S_ISBLK(status.st_mode) ? "block" : "char") /
        fmt::format("{}:{}/device", major(status.st_rdev), minor(status.st_rdev));
    const Words addresses = list_names(device / "scsi_device");
    return addresses.empty() ? "" : addresses.front();
}

void extend_file(const fs::path &path, std::uint64_t bytes) {
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0)
        throw SystemError("open " + path.string(), errno);
    const auto size = static_cast<off_t>(bytes);
    if (size <= status.st_size)
        return;
    // posix_fallocate() would write zeroes where it has to, perhaps over a host's data.
    if (fallocate(file.get(), 0, status.st_size, size - status.st_size) != 0 &&
        (errno != EOPNOTSUPP || ftruncate(file.get(), size) != 0))
        throw SystemError(fmt::format("give {} a size of {} bytes", path.string(), bytes), errno);
    if (fsync(file.get()) != 0)
        throw SystemError("sync " + path.string(), errno);
}

bool is_same_storage(const fs::path &a, const fs::path &b) {
    std::error_code ignored;
    return a == b || fs::equivalent(a, b, ignored) ||
           (device_number(a) && device_number(a) == device_number(b));
}

std::optional<std::string> disk_at(const Config &config, const std::string &path) {
    for (const auto &[name, disk] : config.disks)
        if (!disk.path.empty() && is_same_storage(disk.path, path))
            return name;
    return std::nullopt;
}

std::optional<std::string> disk_called(const Config &config, const std::string &given) {
    return config.disks.contains(given) ? std::optional(given) : disk_at(config, given);
}

std::optional<std::string> lasting_path(const fs::path &path) {
    if (!device_number(path) || is_lasting(path))
        return path;
    for (const auto &[folder, prefix] : {std::pair{"by-id", "wwn-"},
                                         {"by-id", "nvme-eui."},
                                         {"by-id", "dm-uuid-"},
                                         {"by-id", "md-uuid-"},
                                         {"by-id", ""},
                                         {"by-partuuid", ""},
                                         {"by-path", ""}})
        for (const std::string &name : list_names(fs::path("/dev/disk") / folder, prefix))
            if (const fs::path link = fs::path("/dev/disk") / folder / name;
                is_lasting(link) && is_disk_path(link.string()) && is_same_storage(link, path))
                return link.string();
    return std::nullopt;
}

} // namespace strait
