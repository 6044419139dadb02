// SPDX-License-Identifier: GPL-2.0
// Gives an imported disk the looks that it had, as far as LIO can.
#include "straitctl/import_draft.hpp"

namespace strait {
namespace {

constexpr std::size_t kMostImportedDisks = 4096;

} // namespace

// INQUIRY pads with spaces, and LIO does not take them.
void ImportDraft::set_inquiry(Disk &disk, const std::string &name, const std::string &text,
                              const Stanza &source) {
    const Spec &spec = *find_spec(disk_schema(), name);
    if (const auto value = spec.accept(std::string(without_blanks(text))))
        disk.settings[name] = *value;
    else
        report(source, fmt::format("whose {} is not {}", name, spec.describe_accepted()));
}

// With any other size than before, a host would misread what is on the disk.
bool ImportDraft::set_block_size(Disk &disk, Stanza &store, const Stanza *size) {
    const Spec &spec = *find_spec(disk_schema(), "block_size");
    const auto value = spec.accept(
        std::to_string(size == nullptr ? 512 : parse_c_number(size->value).value_or(0)));
    if (value)
        disk.settings[spec.name] = *value;
    else
        leave_out(store, "whose block size is not " + spec.describe_accepted());
    return value.has_value();
}

void ImportDraft::set_write_cache(Disk &disk, bool write_back) {
    if (disk.type == DiskType::File && write_back)
        disk.options.insert("write_back");
    if (disk.type == DiskType::Block && !write_back)
        remark("a block disk that showed no write cache now shows its device's, if that has one, "
               "and hosts then flush it");
}

void ImportDraft::set_thin(Disk &disk) {
    disk.settings["emulate_tpu"] = "1";
    disk.settings["emulate_tpws"] = "1";
}

std::string ImportDraft::unused_serial(const std::string &serial) {
    std::string result = serial;
    for (std::size_t count = serials_.size(); !serials_.insert(result).second; count++)
        result = fmt::format("{:.200}-{}", serial, count);
    return result;
}

void ImportDraft::identify(Disk &disk, const OldIdentity &old, const Stanza &source) {
    const bool keeps = old.designator.starts_with("naa.6") && !wwns_.contains(old.designator);
    disk.serial = is_serial(old.serial) ? old.serial : "";
    if (keeps)
        disk.company = parse_unsigned(old.designator.substr(5, 6), 16);
    if (keeps && disk.wwn() != old.designator)
        disk.serial = old.designator.substr(11);
    const std::string wanted = disk.serial.empty() ? std::to_string(source.order) : disk.serial;
    disk.serial = unused_serial(wanted);
    // A suffix must come after all the digits that count.
    if (keeps && disk.wwn() != old.designator)
        disk.serial = unused_serial(old.designator.substr(11));

    const bool shared = wwns_.contains(old.designator);
    // Hosts would take two disks with one WWN for two paths to one disk.
    for (std::uint64_t next = wwns_.size(); !wwns_.insert(disk.wwn()).second; next++)
        disk.company = next;
    if (!keeps)
        report(source, fmt::format("whose identifier {} becomes {}, since {}: a host takes it for "
                                   "another disk, so multipath names change and a VMFS datastore "
                                   "must be resignatured",
                                   old.designator, disk.wwn(),
                                   shared ? "another disk has it" : "LIO shows only NAA type 6"));
    if (disk.serial != old.serial)
        remark(source,
               fmt::format("{}, but its serial number changes {}to '{}'",
                           keeps ? "keeps " + old.designator : "is converted",
                           old.serial.empty() ? "" : "from '" + old.serial + "' ", disk.serial));
    if (keeps)
        remark("hosts go by a disk's NAA identifier; any other that it showed besides, such as a "
               "T10 vendor ID, changes or goes");
}

bool ImportDraft::add_disk(const std::string &name, Disk disk, const OldIdentity &old,
                           Stanza &source) {
    if (config.disks.size() == kMostImportedDisks)
        throw Error("{}: a configuration can have {} disks", source.where, kMostImportedDisks);
    std::string objection;
    if (!is_disk_name(name) || config.disks.contains(name))
        objection = "whose name cannot be a disk's, or is another's";
    else if (disk.has_path() && !is_disk_path(disk.path))
        objection = "whose path is missing, is not absolute, is too long, or has a comma";
    else if (disk.has_path() && !paths_.insert(disk.path).second)
        objection = "whose path another disk has, while LIO makes only one disk of a path";
    if (!objection.empty()) {
        leave_out(source, objection);
        return false;
    }
    if (disk.type != DiskType::Pscsi)
        identify(disk, old, source);
    disk.origin = source.where;
    config.disks[name] = std::move(disk);
    return true;
}

} // namespace strait
