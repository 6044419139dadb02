// SPDX-License-Identifier: GPL-2.0
// The block layer's queues of the disks that fio uses, which are given by names such as "sdb".
#pragma once

#include "bench/agent/undo.hpp"

namespace strait::bench {

// The name of a block device, or of the disk that it is a part of. "" for any other file.
std::string disk_name(const fs::path &device);
// So that each of fio's I/Os reaches the target as it was made, whatever the protocol.
void stop_merging(const Words &disks, Undo &undo);
// How many commands `jobs` can keep under way on the shallowest. 0 if nothing limits them.
unsigned queue_depth(const Words &disks, unsigned jobs);

} // namespace strait::bench
