// SPDX-License-Identifier: GPL-2.0
// Who has claimed a block device.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

// For a busy one, such as "it is mounted at /srv" or "its partition sdb1 is part of vg0-root".
std::string describe_holder(const Machine &machine, const fs::path &device, const Config &lio = {});
// The name of the multipath device that it is a path of, or "".
std::string multipath_map_of(const Machine &machine, const fs::path &device);

} // namespace strait
