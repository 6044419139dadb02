// SPDX-License-Identifier: GPL-2.0
// Changes a configuration file as text, so that the order and the comments of its author survive.
// What cannot be done to the file as it is written gives a text that parse_config() refuses.
#pragma once

#include <functional>

#include "straitctl/config.hpp"

namespace strait {

// Targets, initiators, hosts and groups in a path may be in any spelling.
using KeyPath = Words;

bool has_key(std::string_view text, const KeyPath &path);
std::string without_tables(const std::string &text, const std::vector<KeyPath> &paths);

// `value` is in TOML. A key that is not there is added to its table, and so is that to the file.
std::string with_value(const std::string &text, const KeyPath &path, const std::string &value);
std::string with_values(const std::string &text, const std::vector<KeyPath> &paths,
                        const std::string &value);
std::string with_item(const std::string &text, const KeyPath &list, const std::string &item);

using ItemTest = std::function<bool(const std::string &item)>;
std::string without_items(const std::string &text, const KeyPath &list, const ItemTest &goes);

// Takes entries out of the disks' `allow` lists. They go by the disk, the target, and who it is.
using PermissionTest =
    std::function<bool(const std::string &disk, const Target &target, const std::string &who)>;
std::string without_permissions(const std::string &text, const PermissionTest &goes);

} // namespace strait
