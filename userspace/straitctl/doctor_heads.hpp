// SPDX-License-Identifier: GPL-2.0
// Looks for set-ups that need more to be shared between heads than their disks.
#pragma once

#include "straitctl/config.hpp"
#include "straitctl/doctor.hpp"

namespace strait {

std::vector<Finding> examine_heads(const Machine &machine, const Config &file,
                                   const Config &running);
// Of disks whose ALUA groups tell of another machine, whoever has made those.
std::vector<Finding> find_unshared_state(const Machine &machine, const Config &running);

} // namespace strait
