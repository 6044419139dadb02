// SPDX-License-Identifier: GPL-2.0
// What holds a disk's data, and how to know it again when its path has changed or has been reused.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

struct Medium {
    std::string path;
    std::string id;   // "" if the kernel has none for it
    std::string boot; // the one for which the id holds, or "" if it holds for good
    std::uint64_t bytes = 0;
};

Medium medium_of(const Machine &machine, const std::string &name, const Disk &disk);
// Both are false where it cannot be told.
bool is_same_medium(const Medium &a, const Medium &b);
bool is_other_medium(const Medium &a, const Medium &b);

std::string read_boot_id(const Machine &machine);
// "major:minor", if the path is a block device.
std::optional<std::string> device_number(const fs::path &path);
// "0:0:1:0" for any node of a SCSI device, such as /dev/sg1 or /dev/st0; or else "".
std::string scsi_address_of(const Machine &machine, const fs::path &path);
// Allocates what it adds to a file that exists, and leaves a longer one as it is.
void extend_file(const fs::path &path, std::uint64_t bytes);
bool is_same_storage(const fs::path &a, const fs::path &b);
std::optional<std::string> disk_at(const Config &config, const std::string &path);
// By its name, or else as disk_at().
std::optional<std::string> disk_called(const Config &config, const std::string &given);
// A path to the same device that will not pass to another at the next boot, if there is one.
std::optional<std::string> lasting_path(const fs::path &path);

} // namespace strait
