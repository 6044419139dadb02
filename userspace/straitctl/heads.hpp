// SPDX-License-Identifier: GPL-2.0
// One file for several machines that serve the same disks.
#pragma once

#include "common/machine.hpp"
#include "straitctl/config.hpp"

namespace strait {

// Both a head's ID and the place of a target in its list go into a relative port ID.
constexpr unsigned kHighestHeadId = 255;
constexpr unsigned kMostTargetsOfHead = 255;

// The one that has this machine's name, or the first part of it.
std::string own_head(const Machine &machine, const Config &config);
// Drops the other heads and their targets, and puts every LUN into this head's ALUA group, on
// standby. A configuration without heads stays as it is.
void narrow_to_own_head(const Machine &machine, Config &config);

} // namespace strait
