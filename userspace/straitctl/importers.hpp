// SPDX-License-Identifier: GPL-2.0
// Other targets' configurations. What cannot be converted is listed in `left_out`, and the result
// is one that parse_config() accepts once it has been written.
#pragma once

#include <functional>

#include "straitctl/config.hpp"

namespace strait {

enum class ImportFormat : std::uint8_t { Targetcli, Scst, Tgt };

// The names and texts of the files that an `include` matches, in the order to read them in.
using IncludedFiles = std::vector<std::pair<std::string, std::string>>;
using Includes =
    std::function<IncludedFiles(const std::string &pattern, const std::string &including_file)>;

std::optional<ImportFormat> guess_import_format(std::string_view text);

Config parse_saveconfig(std::string_view text, const std::string &file, Words &left_out);
Config parse_scst_conf(std::string_view text, const std::string &file, Words &left_out);
Config parse_targets_conf(std::string_view text, const std::string &file, Words &left_out,
                          const Includes &includes);

} // namespace strait
