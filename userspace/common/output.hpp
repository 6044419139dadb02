// SPDX-License-Identifier: GPL-2.0
// Results go to standard output, as text or as JSON, and remarks to standard error.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string_view>

namespace strait {

using Json = nlohmann::ordered_json;

// On one line. Bytes that are not UTF-8 are replaced.
std::string format_json(const Json &value);
// An object, on one line. It gets the version of the format.
void print_json(const Json &object);
void print_text(std::string_view text);
// Behind the program's name.
void remark(std::string_view text);

} // namespace strait
