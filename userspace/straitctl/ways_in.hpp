// SPDX-License-Identifier: GPL-2.0
// The arguments of `straitctl connect` that reach a target, one string for each way in.
#pragma once

#include "straitctl/commands.hpp"
#include "straitctl/config.hpp"

namespace strait {

Words ways_into(const Machine &machine, const Config &config, const Target &target,
                const ExportOptions &options);

} // namespace strait
