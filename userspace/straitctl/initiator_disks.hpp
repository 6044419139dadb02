// SPDX-License-Identifier: GPL-2.0
// The disks of one session, on the initiator.
#pragma once

#include <functional>

#include "straitctl/connect.hpp"

namespace strait {

struct InitiatorDisk {
    fs::path node;
    std::uint64_t lun = 0;
    std::uint64_t bytes = 0;
    std::string wwid;
    fs::path folder; // of its SCSI device, in sysfs
};

// Fails with "<failure> after <seconds> s".
void await(const std::function<bool()> &condition, unsigned seconds, const std::string &failure);
// As the kernel has them, without asking the target.
std::vector<InitiatorDisk> list_disks(const Machine &machine, const Connection &connection);
// Scans, and returns those that the target still has, as what they are now. One that cannot be used
// goes into `failures` instead, by its LUN.
std::vector<InitiatorDisk> await_disks(const Machine &machine, const Connection &connection,
                                       unsigned seconds,
                                       std::map<std::uint64_t, std::string> &failures);
// If the kernel asks and gets no answer, it takes the disk for empty.
bool tells_its_size(const InitiatorDisk &disk, unsigned seconds);
// One that is mounted, or part of another device.
std::optional<fs::path> disk_in_use(const Machine &machine, const Connection &connection);
// What a Device Identification page calls the logical unit, as bytes; "" if nothing.
std::string unit_designator(std::string_view page);

} // namespace strait
