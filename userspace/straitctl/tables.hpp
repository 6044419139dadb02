// SPDX-License-Identifier: GPL-2.0
// Tables for people, made from the JSON that scripts get, so that the two say the same.
#pragma once

#include <nlohmann/json.hpp>

#include "common/json.hpp"
#include "common/text.hpp"

namespace strait {

Json text_or_null(const std::string &text);

// Each gives "-" for nothing.
std::string cell(const Json &value);
std::string figure(const Json &number, int decimals);
Words cells(const Json &object, std::initializer_list<const char *> keys);

// Nothing if it has only its heading.
std::string table(const std::vector<Words> &rows, std::string_view indent = "  ");

} // namespace strait
