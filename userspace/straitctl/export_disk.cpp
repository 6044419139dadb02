// SPDX-License-Identifier: GPL-2.0
#include "straitctl/export_disk.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/output.hpp"
#include "straitctl/binding.hpp"
#include "straitctl/holders.hpp"

namespace strait {
namespace {

std::uint64_t given_size(const ExportOptions &options) {
    const auto size = parse_size(options.size);
    const auto page = static_cast<std::uint64_t>(getpagesize());
    if (!size || *size % page != 0)
        throw Error(R"(--size must be like "64M" or "2TiB", and a multiple of {}, not '{}')", page,
                    options.size);
    return *size;
}

bool takes_discards(const Machine &machine, const Disk &disk) {
    if (const auto device = device_number(disk.path)) {
        const fs::path folder = machine.root / "sys/dev/block" / *device;
        return read_number((present(folder / "partition") ? folder / ".." : folder) /
                           "queue/discard_max_bytes") != 0;
    }
    // Asked of a file without a name, beside it.
    const Descriptor probe(
        open(fs::path(disk.path).parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600));
    return probe && fallocate(probe.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1) == 0;
}

} // namespace

ExportedDisk::MadeFile::~MadeFile() {
    if (!path.empty())
        unlink(path.c_str());
}

ExportedDisk::ExportedDisk(Edit &edit, const ExportOptions &options, const Config &running,
                           const History &history)
    : machine_(&edit.context->machine), options_(&options), file_(&edit.before), running_(&running),
      history_(&history) {
    if (const std::string &given = options.device;
        options.name.empty() && file_->disks.contains(given) &&
        (device_number(given) || fs::is_regular_file(given)) && disk_at(*file_, given) != given)
        throw Error("{} is a file here, and another disk's name; give the path of the one that you "
                    "mean, and a "
                    "--name if it is new",
                    given);
    // A new name is for a new disk, even if its file is called like an old one.
    if (const auto known = options.name.empty() || options.name == options.device
                               ? disk_called(*file_, options.device)
                               : disk_at(*file_, options.device)) {
        take_known(*known);
        return;
    }
    if (options.changes_access)
        throw Error("{} has no disk '{}'; 'straitctl export' adds one", edit.context->file,
                    options.device);
    choose_storage();
    choose_identity();
    if (disk_.has_path() && takes_discards(*machine_, disk_))
        disk_.settings["emulate_tpu"] = "1";
    edit.text += format_disk(name_, disk_);
}

void ExportedDisk::take_known(const std::string &name) {
    name_ = name;
    if (!options_->name.empty() && options_->name != name_)
        throw Error("{} is exported as {} already", options_->device, name_);
    // For the serial number that it has if the file gives none.
    Config bound;
    bound.disks[name_] = file_->disks.at(name_);
    bind_to_machine(*machine_, bound, {*running_, {}, {}});
    disk_ = bound.disks.at(name_);
    if (!options_->serial.empty() && options_->serial != disk_.serial)
        throw Error("{} has the serial number '{}' already; change that in the file", name_,
                    disk_.serial);
    if (options_->ramdisk && disk_.type != DiskType::Ramdisk)
        throw Error("{} is no ramdisk; choose another name", name_);
    if (!options_->size.empty() && given_size(*options_) != size_of(*machine_, disk_))
        throw Error("{} has another size already; see 'straitctl grow'", name_);
}

void ExportedDisk::choose_name() {
    name_ =
        options_->name.empty() ? fs::path(options_->device).filename().string() : options_->name;
    if (!is_disk_name(name_))
        throw Error("'{}' cannot name a disk; give a --name without a slash or a dot at its start",
                    name_);
    if (file_->disks.contains(name_) || running_->disks.contains(name_))
        throw Error("another disk is called {} already; choose a --name", name_);
}

void ExportedDisk::choose_storage() {
    const std::string &device = options_->device;
    if (options_->ramdisk) {
        if (device.find('/') != std::string::npos)
            throw Error("a ramdisk has only a name, unlike '{}'", device);
        choose_name();
        disk_.type = DiskType::Ramdisk;
        disk_.size = given_size(*options_);
        return;
    }

    const bool is_new = !options_->size.empty() && !present(device);
    if (!is_new && !device_number(device) && !fs::is_regular_file(device))
        throw Error("{} is no block device and no file{}", device,
                    present(device) ? "" : "; --size makes a file");
    if (const auto holder = disk_at(*running_, device))
        throw Error("{} is in use as the backstore {}", device, *holder);
    if (device_number(device) && is_busy(device))
        throw Error("{} is in use: {}", device, describe_holder(*machine_, device, *running_));
    if (!is_new && !options_->size.empty() &&
        (device_number(device) || fs::file_size(device) != given_size(*options_)))
        throw Error("{} is there already, and has its own size; leave --size out", device);

    choose_name();
    disk_.type = device_number(device) ? DiskType::Block : DiskType::File;
    choose_path();
    if (is_new)
        make_file();
}

void ExportedDisk::make_file() {
    // Most likely a device's name is misspelt, and a file there would be in memory.
    if (disk_.path.starts_with("/dev/") && !disk_.path.starts_with("/dev/shm/"))
        throw Error("there is no {}, and /dev is no place for a file", disk_.path);
    const std::uint64_t size = given_size(*options_);
    if (options_->guards.dry_run)
        return remark(fmt::format("would make {}, of {}", disk_.path, rounded_size(size)));
    if (!Descriptor(open(disk_.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)))
        throw SystemError("make " + disk_.path, errno);
    made_.path = disk_.path;
    extend_file(disk_.path, size);
}

void ExportedDisk::choose_path() {
    const fs::path given = fs::absolute(options_->device).lexically_normal();
    const auto lasting = lasting_path(given);
    if (!lasting)
        remark(fmt::format(
            "{} has no lasting name in /dev/disk, and may be another disk after a reboot",
            given.string()));
    disk_.path = lasting.value_or(given);
    if (!is_disk_path(disk_.path))
        throw Error(
            "LIO cannot take the path '{}': it is too long, or has a comma or a control character",
            disk_.path);
}

bool ExportedDisk::is_in_use(const std::string &serial) const {
    const auto has_it = [&](const auto &disk) { return disk.second.serial == serial; };
    return std::ranges::any_of(running_->disks, has_it) ||
           std::ranges::any_of(file_->disks, has_it);
}

// A disk that has been exported before is the same to its initiators again.
void ExportedDisk::choose_identity() {
    const std::string earlier = history_->serial_of(medium_of(*machine_, name_, disk_));
    disk_.serial = options_->serial.empty() && !is_in_use(earlier) ? earlier : options_->serial;
    if (!options_->serial.empty() && (!is_serial(disk_.serial) || is_in_use(disk_.serial)))
        throw Error("--serial must be 1 to 250 printable ASCII characters that no other disk has, "
                    "unlike '{}'",
                    disk_.serial);

    const auto known = history_->disks.find(disk_.serial);
    const KnownDisk *old = known == history_->disks.end() ? nullptr : &known->second;
    if (old != nullptr && old->block_size_chosen)
        disk_.settings["block_size"] = old->block_size;
    for (const auto &[key, value] : old != nullptr ? old->inquiry : Settings())
        if (const Spec *spec = find_spec(disk_schema(), key);
            spec != nullptr && spec->accept(value))
            disk_.settings[key] = value;
    // targetcli saves this attribute, and not the product itself.
    if (const auto product = disk_.settings.find("product");
        old == nullptr || (product != disk_.settings.end() && product->second == alias_of(name_))) {
        disk_.settings.erase("product");
        disk_.settings["emulate_model_alias"] = "1";
    }
    if (old != nullptr && old->wwn.size() > 11)
        disk_.company = parse_unsigned(old->wwn.substr(5, 6), 16);
    if (!disk_.serial.empty())
        return;

    disk_.serial = random_serial();
    for (const auto &[serial, other] : history_->disks)
        if (!other.superseded && disk_.has_path() && other.medium.path == disk_.path &&
            !is_in_use(serial))
            remark(fmt::format(
                "{} may not be the disk that was there before, so it gets a new WWN; that one had "
                "--serial {}",
                disk_.path, shell_word(serial)));
}

} // namespace strait
