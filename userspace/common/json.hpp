// SPDX-License-Identifier: GPL-2.0
// JSON to and from text.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <string_view>

namespace strait {

using Json = nlohmann::ordered_json;

// On one line. Bytes that are not UTF-8 are replaced.
std::string format_json(const Json &value);
// Null if it is nested too deeply to be any file that we know.
Json parse_json(std::string_view text, const std::string &file);
// One of our own files: an object whose "format" is `format`, and whose "version" is `version`.
Json parse_json_file(std::string_view text, const std::string &file, std::string_view format,
                     int version);

} // namespace strait
