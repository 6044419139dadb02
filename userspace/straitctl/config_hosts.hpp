// SPDX-License-Identifier: GPL-2.0
// The names that a configuration file gives to hosts, and to groups of them.
#pragma once

#include "common/toml.hpp"
#include "straitctl/config.hpp"

namespace strait {

constexpr const char *kHostNames =
    "the name of a host or a group must have 1 to 63 letters, digits, dots, dashes and "
    "underscores, and must not look like an initiator's";

// In lower case.
bool is_host_name(std::string_view name);
Hosts read_hosts(const TomlValue &file);

} // namespace strait
