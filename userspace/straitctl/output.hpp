// SPDX-License-Identifier: GPL-2.0
// Results go to standard output, as text or as JSON, and remarks to standard error.
#pragma once

#include <nlohmann/json.hpp>

#include "straitctl/apply.hpp"

namespace strait {

using Json = nlohmann::ordered_json;

// An object, on one line. It gets the version of the format.
void print_json(const Json &object);
void print_text(std::string_view text);
void remark(std::string_view text);

Json to_json(const Applied &applied, bool dry_run);
void print_applied(const Applied &applied, bool dry_run);

} // namespace strait
