// SPDX-License-Identifier: GPL-2.0
// Results go to standard output, as text or as JSON, and remarks to standard error.
#pragma once

#include "common/json.hpp"

namespace strait {

// An object, on one line. It gets the version of the format.
void print_json(const Json &object);
void print_text(std::string_view text);
// Behind the program's name.
void remark(std::string_view text);

} // namespace strait
