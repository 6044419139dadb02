// SPDX-License-Identifier: GPL-2.0
// Reads the running target from configfs, and its limits from sysfs.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

struct Running {
    Config config; // without settings, which are many and are read when they are needed
    // Targets that a configuration cannot describe, and the disks that they have as LUNs.
    Words foreign_targets;
    std::map<std::string, std::string> foreign_users;
};

Running read_running(const Machine &machine);
// Some of LIO's files do not read as they are written.
std::optional<std::string> read_as_written(const fs::path &file);
std::optional<std::string> read_setting(const fs::path &folder, const Spec &spec);
Settings read_settings(const fs::path &folder, const Schema &schema);

fs::path folder_of(const Machine &machine, const Target &target);
fs::path fabric_settings_folder(const Machine &machine, Protocol protocol);
std::optional<std::uint64_t> read_service_guid(const Machine &machine);
// The ALUA group that a LUN is in.
std::string group_of_lun(const Machine &machine, const Target &target, unsigned number);
// As the kernel numbers it; "" if there is no such group.
std::string state_of(const Disk &disk, const std::string &group);
// What initiators see, as far as it is known.
std::uint64_t size_of(const Machine &machine, const Disk &running);
// Whether a disk runs with another vendor, product or revision than it is given.
bool has_other_inquiry(const Disk &disk, const Disk &running);
// What LIO calls a disk's product unless it is told otherwise.
std::string usual_product(DiskType type);
// And with emulate_model_alias.
std::string alias_of(const std::string &disk);
// LIO's name for that kind of backstore.
std::string plugin_of(DiskType type);

} // namespace strait
