// SPDX-License-Identifier: GPL-2.0
#include "straitctl/tables.hpp"

#include <fmt/core.h>

namespace strait {

Json text_or_null(const std::string &text) {
    return text.empty() ? Json() : Json(text);
}

std::string cell(const Json &value) {
    if (value.is_null() || (value.is_string() && value.get<std::string>().empty()))
        return "-";
    return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string figure(const Json &number, int decimals) {
    return number.is_null() ? "-" : fmt::format("{:.{}f}", number.get<double>(), decimals);
}

Words cells(const Json &object, std::initializer_list<const char *> keys) {
    Words row;
    for (const char *key : keys)
        row.push_back(cell(object.at(key)));
    return row;
}

std::string table(const std::vector<Words> &rows, std::string_view indent) {
    return rows.size() > 1 ? format_table(rows, indent) : "";
}

} // namespace strait
