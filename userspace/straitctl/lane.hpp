// SPDX-License-Identifier: GPL-2.0
// Why a LUN's reads and writes do not take the express lane, in words.
#pragma once

#include "straitctl/lun_counts.hpp"

namespace strait {

struct OffLane {
    std::string reason; // as the kernel calls it
    std::string why;
    std::string remedy;
};

// By how the LUN is set up now.
std::optional<OffLane> kept_off_lane(const Machine &machine, const Disk &running,
                                     const std::string &state);
// By the commonest reason, if more than a tenth of reads and writes have gone through LIO.
std::optional<OffLane> mostly_off_lane(const Machine &machine, const LunCounts &counts);
// For a lane that is shut.
std::string how_to_open_lane(const Machine &machine);

} // namespace strait
