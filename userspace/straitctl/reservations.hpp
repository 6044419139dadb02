// SPDX-License-Identifier: GPL-2.0
// A disk's reservations. LIO saves those that are to outlast a reboot in its database folder, and
// leaves it to whoever makes the disk to bring them back.
#pragma once

#include <set>

#include "common/files.hpp"

namespace strait {

// The one that targetcli would choose. LIO takes it only while there is no disk.
void choose_database(const fs::path &lio);
// For a disk that has its serial number, and is not exported yet.
void restore_reservations(const fs::path &disk);
// The initiators that have a registration on a running disk, or hold its RESERVE.
std::set<std::string> read_registrants(const fs::path &disk);

} // namespace strait
