// SPDX-License-Identifier: GPL-2.0
// What an apply has done, as text or as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "common/output.hpp"
#include "straitctl/apply.hpp"

namespace strait {

// Prints it, with the fields of `more` if as JSON. Returns the exit status.
int report(const Applied &applied, const Request &request, bool json,
           const Json &more = Json::object());

} // namespace strait
