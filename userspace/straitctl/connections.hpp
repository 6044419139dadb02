// SPDX-License-Identifier: GPL-2.0
// What status and doctor say on an initiator. It is all from sysfs, so no dead path can hang it.
#pragma once

#include "common/json.hpp"
#include "straitctl/doctor.hpp"

namespace strait {

// Its sessions, and the saved connections that have none.
Json describe_connections(const Machine &machine);
std::string format_connections(const Json &connections);
std::vector<Finding> examine_connections(const Machine &machine);

} // namespace strait
