// SPDX-License-Identifier: GPL-2.0
// TOML, with errors that say where.
#pragma once

#include <toml++/toml.h>

#include <string>

namespace strait {

toml::table parse_toml(std::string_view text, const std::string &file);

} // namespace strait
