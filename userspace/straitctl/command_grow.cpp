// SPDX-License-Identifier: GPL-2.0
// grow.
#include "straitctl/config_edit.hpp"
#include "straitctl/edit.hpp"
#include "straitctl/medium.hpp"
#include "straitctl/output.hpp"

namespace strait {
namespace {

std::uint64_t new_size(const std::string &name, const Disk &disk, const std::string &given) {
    if (given.empty() && disk.type == DiskType::User)
        throw Error("give the new --size of {}, once its handler's storage has grown", name);
    const bool more = given.starts_with('+');
    const auto size =
        given.empty() ? fs::file_size(disk.path) : parse_size(given.substr(more ? 1 : 0));
    if (!size || *size > INT64_MAX - disk.size)
        throw Error(R"(--size must be like "200G", or like "+10G" for so much more, not '{}')",
                    given);
    if (!more && *size < disk.size)
        throw Error("the disk {} has {} bytes, and would lose data with {}", name, disk.size,
                    *size);
    return more ? disk.size + *size : *size;
}

} // namespace

int run_grow(const Context &context, const ExportOptions &options) {
    Edit edit(context, options.guards);
    const Config running = read_running(context.machine).config;
    const auto name = disk_called(edit.before, options.device);
    if (!name || !running.disks.contains(*name))
        throw Error("{} has no disk '{}' that is running", context.file, options.device);
    const Disk &disk = running.disks.at(*name);
    if (disk.type == DiskType::Ramdisk)
        throw Error("LIO cannot grow a ramdisk");

    std::uint64_t size = size_of(context.machine, disk);
    if (disk.type == DiskType::User || (disk.type == DiskType::File && !device_number(disk.path))) {
        size = new_size(*name, disk, options.size);
        if (size != disk.size)
            edit.text = with_value(edit.text, {"disks", *name, "size"}, std::to_string(size));
    } else if (!options.size.empty()) {
        throw Error("{} is a device, so grow it with its own tool, such as lvextend. Its hosts are "
                    "then told without another command",
                    disk.path);
    }

    edit.request.disk = *name;
    const int status =
        report(edit.carry_out(), edit.request, context.json, {{"disk", *name}, {"bytes", size}});
    if (status == 0 && !context.json && !options.guards.dry_run)
        remark(fmt::format("{} has {}; 'straitctl rescan' on each host takes that up", *name,
                           rounded_size(size)));
    return status;
}

} // namespace strait
