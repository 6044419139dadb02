// SPDX-License-Identifier: GPL-2.0
// What an apply has done, as text or as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "common/output.hpp"
#include "straitctl/apply.hpp"

namespace strait {

Json to_json(const Applied &applied, bool dry_run);
void print_applied(const Applied &applied, bool dry_run);

} // namespace strait
