// SPDX-License-Identifier: GPL-2.0
// What status and top say of each LUN that a session uses.
#pragma once

#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "straitctl/lane.hpp"

namespace strait {

// Null if there is none.
Json describe_off_lane(const std::optional<OffLane> &off_lane);
// With `seconds`, the counts are those of that time, and rates are added.
Json describe_lun_use(const Machine &machine, const Config &running, const Hosts &hosts,
                      const LunUse &use, std::optional<double> seconds = std::nullopt);
std::string format_lun_uses(const Json &uses, std::string_view indent);
// For entries with "disk" and "off_lane".
std::string format_off_lane(const Json &entries);

} // namespace strait
